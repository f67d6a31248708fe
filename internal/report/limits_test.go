package report

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"unsafe"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
)

func liveBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// crowded passes every limit on rows. Its flood makes calls, each of a new agent, rule and escalation.
func crowded(t testing.TB) (r *rig, flood func(calls int)) {
	r = newRig(t, "")
	for i := range limit.ReportMaxRows + 3 {
		name := strconv.Itoa(i)
		r.ratify("p"+name, 1, `{"rules":[`+strings.Repeat(`{"id":"r","type":"action_type","decision":"block"},`, 40)+`{}]}`, "ada", "")
		r.event("policy.paused", `"policy_id":"p%d"`, i)
		r.resolve(r.call("billing", "refund", opens), "rejected", "person-"+name, "")
		r.event("breakglass.requested", `"agent_id":"coder"`)
		r.event("import.finished", `"calls":1`)
		r.event("clock.reset", ``)
	}
	n := 0
	flood = func(calls int) {
		for range calls {
			n++
			name := strconv.Itoa(n)
			d := events.DecisionMade{Decision: events.Escalate, Annex: events.Annex{EscalationID: name}}
			d.Findings = []events.Finding{{PolicyID: "p", RuleID: name, Decision: events.Escalate}}
			r.Call(&events.Event{Time: r.now + events.Time(n)*second}, &events.ActionProposed{Call: events.Call{AgentID: "a" + name}}, &d)
		}
	}
	flood(limit.ReportMaxCounted + 9)
	r.resolve("1", "approved", "late", "")
	return r, flood
}

func TestPastTheLimitsListsAreCutAndTotalsExact(t *testing.T) {
	r, flood := crowded(t)
	r.says("Calls decided 100,512 by over 100,000 agents", "503 ratifications, 503 pauses", "People approved 1 and rejected 503", "503 clock resets", "Requested 503",
		"leaves out 3 later versions", "no room for this version’s rules", "leaves out 3 later changes", "leaves out 99,800 agents", "Later ones made 10 calls",
		"All other agents 99,810 0 99,810 0", "leaves out 99,975 rules", "Later ones fired 10 times", "leaves out 4 later answers", "others gave 4 answers",
		"1 answer could not be matched", "leaves out 99,959 earlier escalations", "cut after 500 grants", "leaves out 3 later files", "leaves out 3 later events",
		"decisions.csv has a row for every call")
	r.scope.CSV = false
	r.says("!decisions.csv", "an export with CSV has a row for each")

	before := liveBytes()
	flood(200_000)
	if grown := liveBytes() - before; grown > 2*limit.MiB {
		t.Errorf("200,000 more calls hold %d more bytes", grown)
	}
	runtime.KeepAlive(r)
}

func TestRulesAreCutAtTheirSizeAndDepth(t *testing.T) {
	many := func(item string) string { return "[" + strings.Repeat(item+",", 40_000) + item + "]" }
	for _, source := range []string{
		many("1"), many("[]"), `{"rules":` + many("{}") + `}`, `{"packs":` + many("{}") + `}`, `{"x":"` + strings.Repeat(`\u0000`, 50_000) + `"}`,
		`{"rules":[{"type":"argument","conditions":{"rules":` + many(`{"rules":[{},{}]}`) + `}}]}`,
		`{"charter_dsl":"0.1","gate_bindings":[{"contract":{"constraints":` + many("{}") + `}}]}`,
		strings.Repeat("[", 5000) + strings.Repeat("]", 5000),
		`{"rules":[{"type":"argument","conditions":` + strings.Repeat(`{"rules":[`, 2000) + "{}" + strings.Repeat("]}", 2000) + `}]}`,
	} {
		r := newRig(t, "")
		r.ratify("huge", 1, source, "ada", "")
		r.says("huge", "These rules are cut")
		if size := len(r.policies.versions.rows[0].rules); size > 2*limit.ReportPolicyMaxBytes {
			t.Errorf("%.60s takes %d bytes", source, size)
		}
	}
}

func TestLongNamesAreCutAndStayApart(t *testing.T) {
	r, long := newRig(t, ""), strings.Repeat("é", 5000)
	for _, agent := range []string{long + "a", long + "b", long + "a"} {
		r.call(agent, "t", allowed)
	}
	r.says("by 2 agents", "!"+long[:2*limit.ReportNameMaxBytes], "!\uFFFD")
}

func TestNoStringOfACallIsKept(t *testing.T) {
	r, buffer := newRig(t, ""), []byte("borrowed")
	s := unsafe.String(&buffer[0], len(buffer))
	findings := []events.Finding{{PolicyID: s, RuleID: s, Decision: events.Escalate, Reason: s}}
	r.Call(&events.Event{ID: s, Time: r.now}, &events.ActionProposed{Call: events.Call{AgentID: s, ActionType: s}}, &events.DecisionMade{
		Decision: events.Escalate, WentAhead: true, Authorisation: events.Authorisation{Findings: findings},
		Annex: events.Annex{
			EscalationID: s, Shadow: findings, Approval: &events.Approval{EscalationID: s, By: s, Waived: findings},
			Evidence: &events.Evidence{BreakGlass: s, CharterID: s, TaskID: s},
		},
	})
	copy(buffer, "overlaid")
	r.says("borrowed", "!overlaid")
}

func plainCall(agents int) func() {
	r, e, d := New(""), &events.Event{Time: at("2026-06-01 00:00")}, &events.DecisionMade{Decision: events.Allow, WentAhead: true}
	actions := make([]events.ActionProposed, agents)
	for i := range actions {
		actions[i].AgentID = fmt.Sprintf("agent-%d", i)
		r.Call(e, &actions[i], d)
	}
	return func() {
		e.Seq, e.Time = e.Seq+1, e.Time+second/10
		r.Call(e, &actions[e.Seq%int64(agents)], d)
	}
}

func TestAPlainCallAllocatesNothing(t *testing.T) {
	if n := testing.AllocsPerRun(500, plainCall(1)); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func BenchmarkCall(b *testing.B) {
	for _, agents := range []int{100, limit.ReportMaxCounted} {
		b.Run(fmt.Sprint(agents, " agents"), func(b *testing.B) {
			for call := plainCall(agents); b.Loop(); {
				call()
			}
		})
	}
}
