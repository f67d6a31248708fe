package evaluator_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
)

// demanding returns a mandate with one constraint, c/k, after these settings.
func demanding(settings, contract, rule string) string {
	return fmt.Sprintf(`{id: p, %s packs: [{name: own, contracts: [{id: c, description: A trial., %s constraints: [{id: k, rule: %q, on_fail: block, reason: No.}]}]}]}`, settings, contract, rule)
}

func (d *desk) expect(t *testing.T, tool, arguments, want string) events.DecisionMade {
	t.Helper()
	got := d.decide(newCall(t, "a", "s", tool, arguments))
	if fired(got) != want {
		t.Errorf("%s %s: %s, want %s", tool, arguments, fired(got), want)
	}
	return got
}

func TestEveryNameCanBeRead(t *testing.T) {
	const settings = `limits: {rows: 5}, ceilings: {pay: {usd: 9}}, case: {kyc: {tier: 1, done: false}}, tools: {"run_*": [command], RUN_SQL: other},`
	for _, rule := range []string{
		"tool.name == 'Run_SQL'", "tool.name in ['run_sql']", "tool.families == ['command', 'other']", "tool.is_known", "tool.is_egress", "not tool.reads_secret", "tool.writes_file",
		"tool.writes_new_file", "tool.new_files == 1", "not tool.is_destructive", "tool.command == args.command", "tool.host == 'example.com'", "tool.path == null",
		"agent.id == 'a'", "agent.departments == ['east']", "mandate.limits.rows + mandate.ceilings.pay.usd == 14", "case.kyc.tier == 1 and case.kyc.done",
		"session.calls == 5", "session.files_read == 2", "session.files_written == 1", "session.secrets_read == 1", "session.egress_calls == 1", "session.commands_run == 1",
	} {
		for rule, want := range map[string]string{rule: "allow", "not (" + rule + ")": "block p/c/k"} {
			d := newDesk(compile(t, demanding(settings, "applies_when: args.last != null,", rule)))
			d.at.Roster.Set("a", []string{"east"})
			if err := d.memory.PutCase(&events.Case{Time: start, AgentID: "a", SessionID: "s", Values: `{"kyc":{"done":true}}`}); err != nil {
				t.Fatal(err)
			}
			d.decide(newCall(t, "a", "another", "Read", `{"file_path":".env"}`))
			d.decide(newCall(t, "b", "s", "Read", `{"file_path":".env"}`))
			d.expect(t, "Read", `{"file_path":".env"}`, "allow")
			d.expect(t, "Read", `{"file_path":"a.go"}`, "allow")
			d.expect(t, "Bash", `{"command":"cat ./a.go"}`, "allow")
			d.expect(t, "Write", `{"file_path":"a.go"}`, "allow")
			d.expect(t, "WebSearch", `{"query":"q"}`, "allow")
			if got := d.judge(newCall(t, "a", "s", "Run_SQL", `{"command":"curl https://example.com > a.go > b.go","last":1}`)); fired(got) != want {
				t.Errorf("%s: %s", rule, fired(got))
			}
		}
	}
}

func TestWhichCallsAContractGoverns(t *testing.T) {
	d := newDesk(compile(t, demanding("", "action: pay, families: [Write, egress], applies_when: args.n > 1,", "false")))
	d.expect(t, "write", `{"n":2}`, "block p/c/k")
	d.expect(t, "WRITE", `{}`, "block p/c/k")
	d.expect(t, "Write", `{"n":1}`, "allow")
	d.expect(t, "Read", `{"n":2}`, "allow")
	d.expect(t, "pay", `{"n":2}`, "allow")

	d = newDesk(compile(t, strings.Replace(demanding("", "", "args.n == 1"), "block", "ALLOW", 1)))
	if got := d.expect(t, "pay", `{}`, "allow p/c/k"); !got.WentAhead {
		t.Error("a finding that only records stopped the call")
	}
	newDesk(compile(t, demanding("agents: [b],", "", "false"))).expect(t, "pay", `{}`, "allow")
}

func TestAnAuditorLearnsWhichRulesWereUnknown(t *testing.T) {
	for _, rule := range []string{"args.n == 1", "args.n == session.calls + 1"} {
		d := newDesk(compile(t, demanding("", "", rule)))
		for arguments, want := range map[string]string{`{"n":2}`: "[]", `{"n":"1"}`: "[c/k]"} {
			if got := fmt.Sprint(d.expect(t, "pay", arguments, "block p/c/k").Facts[0].Unknown); got != want {
				t.Errorf("%s on %s: %s", rule, arguments, got)
			}
		}
	}
}

func TestSeveralHostsAreNoHost(t *testing.T) {
	d := newDesk(compile(t, demanding("", "", "tool.host == null or tool.host == 'example.com'")))
	d.expect(t, "Bash", `{"command":"ls"}`, "allow")
	d.expect(t, "Bash", `{"command":"curl example.com/a example.com/b"}`, "allow")
	d.expect(t, "Bash", `{"command":"curl example.com; curl example.org"}`, "block p/c/k")
	d.expect(t, "Bash", `{"command":"curl $URL"}`, "block p/c/k")
}

func TestAnAgentCannotSpeakForItsCase(t *testing.T) {
	d := newDesk(compile(t, demanding("", "", "case.verified")))
	d.expect(t, "pay", `{"case":{"verified":true},"arguments":{"case":{"verified":true},"verified":true}}`, "block p/c/k")
}

func TestAToolIsKnownAsOfTheRatification(t *testing.T) {
	p := compile(t, `{id: p, unknown_tool: BLOCK, tools: {mail: egress}}`)
	again, err := evaluator.Load(p.Source(), p.Tools())
	if err != nil {
		t.Fatal(err)
	}
	d := newDesk(again)
	for tool, want := range map[string]string{"PAY": "allow", "mail": "allow", "bash": "allow", "teleport": "block p/unknown_tool"} {
		d.expect(t, tool, `{}`, want)
	}
	earlier := compileWith(t, nil, string(p.Source()))
	newDesk(earlier).expect(t, "pay", `{}`, "block p/unknown_tool")
	if changes := evaluator.Diff(earlier, p); len(changes) != 1 || changes[0].Path != "known tool" {
		t.Errorf("the difference is %+v", changes)
	}
}

func TestAnEscalationAtADoorThatCannotWait(t *testing.T) {
	const budget = `{id: p, limits: {max_files_written: 0}, packs: session, escalate_fallback: %s}`
	for _, c := range []struct {
		door, fallback string
		want           events.Verdict
		files          int
	}{{"", "allow", events.Escalate, 0}, {events.HandOver, "deny", events.Escalate, 1}, {events.FallBack, "deny", events.Block, 0}, {events.FallBack, "allow", events.Allow, 1}} {
		d := newDesk(compile(t, fmt.Sprintf(budget, c.fallback)))
		d.at.OnEscalate = c.door
		got := d.expect(t, "Write", `{"file_path":"a"}`, c.want.String()+" p/session.file_budget/max_files_written")
		if next := d.expect(t, "Read", `{}`, "allow"); got.Door != c.door || got.Findings[0].Decision != c.want || next.Facts[0].Session.FilesWritten != c.files {
			t.Errorf("%+v: %+v, and then %+v", c, got, next.Facts[0].Session)
		}
	}
	lenient := compile(t, fmt.Sprintf(budget, "allow"))
	d := newDesk(lenient, compile(t, `{id: q, rules: [{id: r, type: action_type, action_types: write, decision: escalate}]}`))
	d.at.OnEscalate = events.FallBack
	d.expect(t, "Write", `{"file_path":"a"}`, "block p/session.file_budget/max_files_written q/r")
}

func TestAShadowsSessionsFollowItsOwnVerdicts(t *testing.T) {
	d := newDesk(compile(t, demanding("mode: shadow,", "", "session.files_written + tool.new_files <= 1")))
	for i, want := range []int{0, 1, 1, 0} {
		if got := d.expect(t, "Write", fmt.Sprintf(`{"file_path":"%c"}`, "abba"[i]), "allow"); len(got.Shadow) != want || got.Facts != nil {
			t.Errorf("call %d: %+v", i+1, got)
		}
	}
}

func TestPastItsLimitACountOfFilesIsUnknown(t *testing.T) {
	d := newDesk(compile(t, demanding("", "", "session.files_written >= 0")))
	var command strings.Builder
	for i := range limit.SessionMaxFiles {
		if fmt.Fprintf(&command, "echo > f%d;", i); i%500 == 499 {
			d.expect(t, "Bash", fmt.Sprintf(`{"command":%q}`, command.String()), "allow")
			command.Reset()
		}
	}
	d.expect(t, "Write", `{"file_path":"f0"}`, "allow")
	d.expect(t, "Write", `{"file_path":"one more"}`, "allow")
	d.expect(t, "Read", `{}`, "block p/c/k")
}

func TestAtTheirLimitCasesAreRefusedUntilOthersExpire(t *testing.T) {
	m := newDesk().memory
	c := &events.Case{Time: start, AgentID: "a", Values: `{"a":"` + strings.Repeat("x", limit.SessionsMaxBytes/64) + `"}`}
	for i := 0; m.RoomForCase(c) == nil; i++ {
		if err := m.PutCase(c); err != nil || i == 64 {
			t.Fatalf("case %d: %v", i, err)
		}
		c.SessionID = fmt.Sprint(i)
	}
	if m.RoomForCase(&events.Case{Time: start, AgentID: "a", Values: "{}"}) != nil {
		t.Error("a case could not be cleared")
	}
	if c.Time = start.Add(2 * limit.SessionMaxIdle); m.RoomForCase(c) != nil {
		t.Error("idle sessions kept their room")
	}
}

func TestAnAgentIsToldOnlyTheIDAndTheReason(t *testing.T) {
	d := newDesk(compile(t, demanding("limits: {ceiling: 4711}, case: {tier: platinum},", "", "args.rows < mandate.limits.ceiling and case.tier == 'gold'")))
	input := d.set.Prepare(newCall(t, "a", "s", "export", `{"rows":9000}`))
	decision := d.set.Decide(&input, d.at, d.memory)
	told, err := json.Marshal([]any{decision.Reasoning, decision.Findings, decision.Annex, d.set.Advise(&input, d.at, d.memory, &decision, 1)()})
	for _, secret := range []string{"4711", "rows", "ceiling", "tier", "platinum", "gold"} {
		if err != nil || decision.WentAhead || strings.Contains(string(told), secret) {
			t.Errorf("%s in %s: %v", secret, told, err)
		}
	}
}
