package evaluator_test

import (
	"reflect"
	"testing"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
)

func TestMetadataRules(t *testing.T) {
	for condition, cases := range map[string]map[string]bool{
		`operator: ">", value: 100`: {
			`{"n":101}`: true, `{"n":" 1e3"}`: true, `{"n":"99"}`: false, `{"n":"abc"}`: true, `{"n":"0x"}`: false, `{"n":"-1e999"}`: true,
			`{}`: false, `{"n":null}`: false, `{"N":101}`: false,
			`{"arguments":{"n":1},"n":101}`: false, `{"arguments":{},"n":101}`: true,
		},
		`operator: ">", value: 100, currency: SAR`:     {`{"n":1,"currency":"USD"}`: false, `{"n":101,"currency":"USD"}`: true},
		`operator: "==", value: "1.0"`:                 {`{"n":1}`: true, `{"n":"01"}`: true, `{"n":true}`: false, `{}`: false},
		`operator: "==", value: true`:                  {`{"n":true}`: true, `{"n":"TRUE "}`: true, `{"n":1}`: false},
		`operator: "==", value: "12e45678"`:            {`{"n":"12E45678"}`: true, `{"n":0}`: false, `{"n":"99e45678"}`: false},
		`operator: "!=", value: a`:                     {`{}`: true, `{"n":" A"}`: false, `{"n":[1]}`: true},
		`operator: "!=", value: a, on_missing: ignore`: {`{}`: false, `{"n":"b"}`: true},
		`operator: not_in, value: [a, 5]`:              {`{}`: true, `{"n":"5.0"}`: false, `{"n":6}`: true},
		`operator: contains, value: 23`:                {`{"n":1234}`: true, `{"n":["23"]}`: true, `{"n":[1234]}`: false, `{"n":{"k":23}}`: true},
		`operator: not_contains, value: a`:             {`{}`: false, `{"n":"b"}`: true},
		`operator: matches, value: 5e1`:                {`{"n":"x50"}`: true, `{"n":"5e1"}`: false},
		`operator: between, value: [2, 10]`:            {`{"n":"9"}`: true, `{"n":11}`: false},
		`operator: not_exists`:                         {`{}`: true, `{"n":0}`: false, `{"arguments":{},"n":0}`: false},
	} {
		d := newDesk(compileWith(t, nil, "{type: metadata, decision: block, conditions: {field: n, "+condition+"}}"))
		for metadata, want := range cases {
			if got := d.judge(newCall(t, "a", "", "anything", metadata)); got.WentAhead == want {
				t.Errorf("%s on %s: %s", condition, metadata, got.Reasoning)
			}
		}
	}
}

func TestWhichCallsARuleSelects(t *testing.T) {
	const always = "conditions: {field: n, operator: not_exists}"
	for rule, cases := range map[string]map[string]bool{
		"type: action_type, action_types: [' Drop', 'drop*', '*_db']": {"drop": true, "DROP_db": true, "x_db": true, "xdrop": false},
		"type: action_type, action_types: 'ab*b*ba'":                  {"abbba": true, "ab-b-ba": true, "abba": false, "aba": false},
		"type: action_type, action_types: ['a?', 'a.[b]']":            {"a?": true, "a.[b]": true, "ab": false, "a.b": false},
		"type: metadata, action_types: [a], " + always:                {"a": true, "b": false},
		"type: metadata, tool: 'a*', action_types: '*z', " + always:   {"az": true, "a": false, "z": false},
	} {
		d := newDesk(compileWith(t, nil, "{id: r, decision: escalate, "+rule+"}"))
		for action, fires := range cases {
			want := map[bool]string{true: "escalate p/r", false: "allow"}[fires]
			if got := fired(d.judge(newCall(t, "a", "", action, "{}"))); got != want {
				t.Errorf("%s on %q: got %s, want %s", rule, action, got, want)
			}
		}
	}
}

func TestWhoIsGoverned(t *testing.T) {
	const rules = ", rules: [{id: r, type: action_type, action_types: '*', decision: escalate}]}"
	d := newDesk(compile(t, "{id: all"+rules), compile(t, "{id: named, agents: [ann]"+rules), compile(t, "{id: both, agents: bob, departments: [ops]"+rules))
	d.at.Roster.Set("cat", []string{"sales", "ops"})
	d.at.Roster.Set("dan", []string{"sales"})
	for agent, want := range map[string]string{"ann": " named/r", "bob": " both/r", "cat": " both/r", "dan": "", "ops": ""} {
		if got := fired(d.judge(newCall(t, agent, "", "x", "{}"))); got != "escalate all/r"+want {
			t.Errorf("%s: %s", agent, got)
		}
	}
}

func TestKillSwitch(t *testing.T) {
	const rules = ", rules: [{id: r, type: sequence, decision: escalate, conditions: {mode: velocity, match_action_types: x, max_count: 0, window_seconds: 1}}]}"
	d := newDesk(compile(t, "{id: a, status: Active"+rules), compile(t, "{id: b, agents: [bob], status: false"+rules), compile(t, "{id: c, agents: [cat, bob]"+rules))
	d.at.Paused = []string{"gone", "c"}
	for _, c := range [][3]string{
		{"ann", "x", "escalate a/r"}, {"ann", "y", "allow"},
		{"cat", "x", "block a/r c/paused"}, {"bob", "y", "block b/status c/paused"}, {"bob", "x", "block a/r b/status c/paused"},
	} {
		if got := d.judge(newCall(t, c[0], "", c[1], "{}")); fired(got) != c[2] || len(got.Limits) > 1 {
			t.Errorf("%v: got %s with the limits %v", c, fired(got), got.Limits)
		}
	}
}

func TestTheStrictestFindingWinsAndTheOrderIsFixed(t *testing.T) {
	a := compile(t, `{id: a, rules: [
		{id: z, type: action_type, action_types: "p*", decision: allow},
		{id: y, type: action_type, action_types: [pay, "*y"], decision: escalate},
		{id: x, type: action_type, action_types: "*", decision: allow}]}`)
	b := compile(t, `{id: b, rules: [{type: argument, tool: pay, decision: block, reason: Too much., conditions: {field: amount, operator: ">", value: 1}}]}`)
	for _, c := range [][4]string{
		{"other", `{}`, "allow a/x", "Allowed by a/x: the rule applies to any call."},
		{"pay", `{"amount":1}`, "escalate a/z a/y a/x", "Escalated by a/y (and 2 more): the rule applies to pay, *y."},
		{"pay", `{"amount":2}`, "block a/z a/y a/x b/argument-1", "Blocked by b/argument-1 (and 3 more): Too much."},
		{"pay", `{}`, "block a/z a/y a/x b/argument-1", "Blocked by b/argument-1 (and 3 more): Too much (amount is missing)."},
	} {
		call := newCall(t, "a", "", c[0], c[1])
		got := newDesk(a, b).judge(call)
		if fired(got) != c[2] || got.Reasoning != c[3] || !reflect.DeepEqual(got, newDesk(b, a).judge(call)) {
			t.Errorf("%v: got %s: %s", c, fired(got), got.Reasoning)
		}
	}
	if got := newDesk().judge(newCall(t, "a", "", "pay", "{}")); !got.WentAhead || got.Semantics != evaluator.Semantics || got.Reasoning == "" {
		t.Errorf("with no policy: %+v", got)
	}
}

func TestAnUnreadableCallIsBlocked(t *testing.T) {
	d := newDesk(compile(t, "{id: r, type: metadata, decision: allow, conditions: {field: n, operator: exists}}"))
	if got := fired(d.judge(&events.Call{AgentID: "a", ActionType: "x", Payload: []byte("{")})); got != "block p/r" {
		t.Error(got)
	}
}

func TestAnInputOfAnotherSetIsPreparedAgain(t *testing.T) {
	d := newDesk(compile(t, "{id: r, type: action_type, action_types: x, decision: block}"))
	stale := evaluator.NewSet().Prepare(newCall(t, "a", "", "x", "{}"))
	if got := fired(d.set.Decide(&stale, d.at, d.memory)); got != "block p/r" {
		t.Error(got)
	}
}

func TestTheHashOfASetCoversItsSchemas(t *testing.T) {
	const rule = "{type: argument, tool: pay, decision: block, conditions: {field: amount, operator: exists}}"
	call := newCall(t, "a", "", "x", "{}")
	before, after := newDesk(compile(t, rule)), newDesk(compileWith(t, registry(t, paySchema+"title: new"), rule))
	if hash := before.judge(call).PolicySet; hash == after.judge(call).PolicySet {
		t.Errorf("both are %s", hash)
	}
}

func TestANilRosterIsEmpty(t *testing.T) {
	p := compile(t, `{id: p, agents: [a], departments: [east], redact: [name], packs: session, rules: [`+
		limitOf("all", 1, "window_seconds: 60, scope: workspace")+","+limitOf("team", 1, "window_seconds: 60, scope: department")+"]}")
	var told [2]string
	for i, roster := range []*evaluator.Roster{new(evaluator.Roster), nil} {
		d, call := newDesk(p), newCall(t, "a", "s", "pay", `{"name":"n"}`)
		d.at.Roster = roster
		d.decide(call)
		budgets, _ := d.budgets()
		_, lost, err := d.set.Redact(call, roster)
		got := d.judge(call)
		if told[i] = asJSON(t, []any{got, d.advise(call), budgets, lost}); err != nil || fired(got) != "block p/all p/team" {
			t.Errorf("%s: %v", fired(got), err)
		}
	}
	if told[0] != told[1] {
		t.Errorf("got %s\nwant %s", told[1], told[0])
	}
}
