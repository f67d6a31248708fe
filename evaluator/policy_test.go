package evaluator_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/evaluator"
)

// Ratified policies are known by the hash of this form, so it must never change.
const normalForm = `{"agents":["a","b"],"description":"Small payments.","id":"p","rules":[` +
	`{"conditions":{"operator":"AND","rules":[{"field":"amount","operator":">","value":500}]},"decision":"block","id":"argument-1","tool":"pay","type":"argument"},` +
	`{"conditions":{"match_action_types":["pay"],"max_count":2,"mode":"velocity","window_seconds":60},"decision":"escalate","id":"burst","type":"sequence"}]}`

var spellings = []string{normalForm, `# A comment.
rules:
  - tool: pay
    type: Argument
    decision: BLOCK
    reason: ""
    on_missing: violation
    conditions:
      rules:
        - {value: 5.0e2, operator: ">", field: amount}
  - id: burst
    type: sequence
    decision: escalate
    conditions: {mode: velocity, match_action_types: pay, max_count: 2, window_seconds: 60, scope: agent, count: went_ahead}
id: p
description: >
  Small
  payments.
agents: [b, a, b]
status: active
mode: enforce
unknown_agent: allow
redact: []
packs: []
`}

func TestSpellingMakesNoDifferenceToTheNormalForm(t *testing.T) {
	want := compile(t, normalForm)
	for _, text := range append(spellings, "\ufeff"+strings.ReplaceAll(spellings[1], "\n", "\r\n")) {
		if p := compile(t, text); string(p.Source()) != normalForm || p.Hash() != want.Hash() {
			t.Errorf("%s\ngives %s", text, p.Source())
		}
	}
	if edited := compile(t, strings.Replace(normalForm, "500", "500.000001", 1)); edited.Hash() == want.Hash() {
		t.Error("another bound has the same hash")
	}
}

func TestAPolicyDescribesItself(t *testing.T) {
	p := compile(t, normalForm)
	want := []evaluator.RuleSummary{
		{RuleID: "argument-1", Summary: "block pay when amount is more than 500"},
		{RuleID: "burst", Summary: "escalate pay past 2 calls in 1 minute for one agent"},
	}
	if !slices.Equal(p.Rules(), want) || !p.Active() || p.Description() != "Small payments." || len(p.Schemas()) != 1 {
		t.Errorf("got %v, %q, %v", p.Rules(), p.Description(), p.Schemas())
	}
}

func TestBareRulesAreAMandateNamedAfterTheFile(t *testing.T) {
	const rule = `{"type": "action_type", "action_types": ["a"], "decision": "block"}`
	want := compile(t, `{"id": "cap.v2", "rules": [`+rule+`]}`).Hash()
	for file, text := range map[string]string{"dir/cap.v2.json": rule, `C:\dir\cap.v2.yaml`: "- " + rule} {
		if p, _, err := evaluator.Compile(file, []byte(text), nil); err != nil || p.Hash() != want {
			t.Errorf("%s: %v, %v", file, p, err)
		}
	}
}

func TestTheLargestNumberLoadsThoughItIsWrittenOut(t *testing.T) {
	p := compile(t, `{type: argument, tool: pay, decision: block, conditions: {field: amount, operator: ">", value: 5e400}}`)
	loaded, err := evaluator.Load(p.Source(), p.Tools())
	if err != nil {
		t.Fatal(err)
	}
	for amount, want := range map[string]bool{"5e400": true, "5.1e400": false} {
		if got := newDesk(loaded).judge(newCall(t, "a", "", "pay", `{"amount":`+amount+`}`)); got.WentAhead != want {
			t.Errorf("%s: %s", amount, got.Reasoning)
		}
	}
}

func TestDiff(t *testing.T) {
	show := func(before, after *evaluator.Policy) string {
		var lines []string
		for _, c := range evaluator.Diff(before, after) {
			lines = append(lines, strings.Join(strings.Fields(fmt.Sprintf("%s %s %s %s %s", c.Kind, c.RuleID, c.Path, c.Before, c.After)), " "))
		}
		return strings.Join(lines, "; ")
	}
	before := compile(t, normalForm)
	for _, c := range [][3]string{
		{"500", "5e2", ""},
		{"500", "600", "changed argument-1 conditions.rules[0].value 500 600"},
		{`"id":"burst"`, `"id":"burst","reason":"r"`, `added burst reason "r"`},
		{`"agents":["a","b"]`, `"status":"off"`, `added status "off"; removed agents ["a","b"]`},
		{`"burst"`, `"swarm"`, "added swarm; removed burst"},
	} {
		if got := show(before, compile(t, strings.Replace(normalForm, c[0], c[1], 1))); got != c[2] {
			t.Errorf("%s to %s:\n got %s\nwant %s", c[0], c[1], got, c[2])
		}
	}

	const a, b = "- {id: a, type: action_type, action_types: x, decision: block}\n", "- {id: b, type: action_type, action_types: x, decision: block}\n"
	tools := registry(t, paySchema+"title: new")
	tools.Get("pay").Version = 2
	for want, got := range map[string]string{
		"added a; added b": show(nil, compile(t, a+b)),
		"removed a":        show(compile(t, a), compile(t, "id: p")),
		`changed order of rules ["a","b"] ["b","a"]`: show(compile(t, a+b), compile(t, b+a)),
		"changed schema version of pay 1 2":          show(before, compileWith(t, tools, normalForm)),
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestDrift(t *testing.T) {
	p := compile(t, normalForm)
	for schema, want := range map[string]string{
		paySchema:                                 "",
		"properties: {amount: {type: number}}":    "",
		"properties: {total: {type: number}}":     `has no argument "amount"`,
		"properties: {amount: {type: string}}":    "> does not fit amount",
		"{properties: {amount: {type: integer}}}": "the type of amount",
	} {
		if got := strings.Join(p.Drift(registry(t, schema)), "; "); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%.40s: got %q, want %q", schema, got, want)
		}
	}
}
