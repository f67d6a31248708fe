package evaluator_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
)

func codes(diagnostics []evaluator.Diagnostic) string {
	var parts []string
	for _, d := range diagnostics {
		parts = append(parts, fmt.Sprintf("%d:%s", d.Line, d.Code))
	}
	return strings.Join(parts, " ")
}

// refuseAll writes the cases, one to a line, into one file, and wants the code of each on its line.
func refuseAll(t *testing.T, head, format string, cases [][2]string) {
	t.Helper()
	text := head
	for _, c := range cases {
		text += fmt.Sprintf(format, c[0])
	}
	p, _, err := evaluator.Compile("p.yaml", []byte(text), registry(t, paySchema))
	if p != nil || !errors.Is(err, fault.Invalid) {
		t.Fatalf("got %v, %v", p, err)
	}
	all := evaluator.Diagnose(err)
	for i, c := range cases {
		line := strings.Count(head, "\n") + i + 1
		got := slices.DeleteFunc(slices.Clone(all), func(d evaluator.Diagnostic) bool { return d.Line != line })
		code, words, _ := strings.Cut(c[1], " ")
		if len(got) != 1 || got[0].Code != code || !strings.Contains(got[0].Message, words) {
			t.Errorf("%.100s: got %+v, want %s", c[0], got, c[1])
		}
	}
	if len(all) != len(cases) {
		t.Errorf("%d errors for %d cases: %s", len(all), len(cases), codes(all))
	}
}

func TestConditionsAreRefused(t *testing.T) {
	refuseAll(t, "", "- {type: argument, tool: pay, decision: block, conditions: {%s}}\n", [][2]string{
		{`field: amuont, operator: exists`, `unknown_field did you mean "amount"`},
		{`field: iban, operator: exists`, `unknown_field did you mean "payee.iban"`},
		{`field: "items[0]", operator: exists`, "bad_path"},
		{`field: ` + strings.Repeat("a.", limit.PathMaxBytes) + `a, operator: exists`, "too_large"},
		{`operator: exists`, "missing_key field"},
		{`field: amount, operator: "=="`, "missing_key value"},
		{`field: amount, operator: exists, vlaue: 1`, `unknown_key did you mean "value"`},
		{`field: amount, operator: exists, value: false`, "bad_value"},
		{`field: amount, operator: exists, on_missing: skip`, "bad_value"},
		{`field: amount, operator: bet_ween, value: 1`, `unknown_operator did you mean "between"`},
		{`field: name, operator: ">", value: 1`, "operator_type"},
		{`field: amount, operator: matches, value: a`, "operator_type"},
		{`field: name, operator: subset_of, value: [a]`, "operator_type"},
		{`field: payee, operator: "==", value: a`, "operator_type"},
		{`field: amount, operator: ">", value: "100"`, "value_type"},
		{`field: count, operator: "==", value: 1.5`, "value_type"},
		{`field: name, operator: in, value: [a, 1]`, "value_type"},
		{`field: urgent, operator: "==", value: yes`, "value_type"},
		{`field: codes, operator: contains, value: a`, "value_type"},
		{`field: mixed, operator: ">", value: a`, "value_type"},
		{`field: name, operator: in, value: a`, "wrong_type"},
		{`field: name, operator: "==", value: null`, "wrong_type"},
		{`field: name, operator: in, value: []`, "empty_list"},
		{`field: name, operator: length_gt, value: -1`, "bad_value"},
		{`field: amount, operator: ">", value: 1e401`, "too_large"},
		{`field: currency, operator: in, value: [sar, EUR]`, "not_in_enum EUR"},
		{`field: roles, operator: contains_any, value: [wrte]`, `not_in_enum did you mean "write"`},
		{`field: name, operator: matches, value: "(?!a)"`, "bad_pattern"},
		{`field: amount, operator: between, value: [10, 2]`, "bad_range upside down"},
		{`field: amount, operator: between, value: [1]`, "bad_range"},
		{`field: amount, operator: ">", value: 1, currency: EUR`, "not_in_enum"},
		{`field: payee.fee, operator: ">", value: 1, currency: SAR`, "bad_currency payee.currency"},
		{`field: name, operator: "==", value: a, currency: SAR`, "bad_currency"},
		{`field: amount, operator: ">", value: 1, currency_field: name`, "bad_currency"},
		{`field: amount, operator: ">", value: 1, currency: SAR, currency_field: count`, "bad_currency"},
		{`operator: AND, rules: []`, "empty_group"},
		{`operator: OR`, "missing_key rules"},
		{`operator: NOT, rules: [{field: name, operator: exists}]`, "bad_value"},
	})
}

func TestLimitsAreRefused(t *testing.T) {
	const count, sum = "mode: velocity, match_action_types: a, max_count: 1, ", "mode: sum, tool: pay, window_seconds: 1, "
	refuseAll(t, "", "- {type: sequence, decision: block, conditions: {%s}}\n", [][2]string{
		{count, "missing_key window_seconds"},
		{count + "window_seconds: 0", "bad_value"},
		{count + "window_seconds: 7776001", "bad_value 7776000"},
		{count + "window_seconds: 1, scope: team", "bad_value"},
		{count + "window_seconds: 1, department_id: ops", "bad_value"},
		{count + "window_seconds: 1, max_sum: 1", "unknown_key"},
		{count + "period: year", "bad_value day, week, month"},
		{count + "period: day, window_seconds: 1", "bad_value not both"},
		{count + "period: day, timezone: berlin", `bad_value did you mean "Europe/Berlin"`},
		{count + "period: day, timezone: Local", "bad_value no time zone"},
		{count + "window_seconds: 1, timezone: UTC", "bad_value needs a period"},
		{"mode: ordered, steps: [a], window_seconds: 1", "bad_value from 2 to 16"},
		{"mode: ordered, steps: [a, []], window_seconds: 1", "empty_list a step"},
		{"mode: ordered, steps: [a, b], window_seconds: 1, max_count: 1", "unknown_key"},
		{"mode: velocity, max_count: 1, window_seconds: 1", "missing_key match_action_types"},
		{"mode: velocity, match_action_types: a, max_count: 10000001, window_seconds: 1", "bad_value"},
		{sum + "field: name, max_sum: 1", "operator_type"},
		{sum + "field: amount, max_sum: -1", "bad_value"},
		{sum + "max_sum: 1", "missing_key field"},
	})
}

func TestRulesAreRefused(t *testing.T) {
	const good = "type: action_type, action_types: a, decision: block"
	refuseAll(t, "- {id: first, "+good+"}\n", "- %s\n", [][2]string{
		{"text", "wrong_type"},
		{"{id: first, " + good + "}", "duplicate_id line 1"},
		{"{id: paused, " + good + "}", "duplicate_id kill switch"},
		{"{" + good + ", tool: pay}", "unknown_key"},
		{"{" + good + ", reason: " + strings.Repeat("x", limit.ReasonMaxBytes+1) + "}", "too_large"},
		{"{decision: block}", "missing_key type"},
		{"{type: argumnet, decision: block}", `bad_value did you mean "argument"`},
		{"{type: action_type, action_types: a}", "missing_key decision"},
		{"{type: action_type, action_types: a, decision: deny}", "bad_value"},
		{"{type: action_type, action_types: [], decision: block}", "empty_list"},
		{"{type: metadata, decision: block}", "missing_key conditions"},
		{"{type: argument, tool: pya, decision: block, conditions: {field: a, operator: exists}}", `unknown_tool did you mean "pay"`},
		{"{type: content_pattern, patterns: ['(?=a)'], decision: block}", "bad_pattern"},
		{`{type: content_pattern, patterns: ["\bdrop\b"], decision: block}`, "bad_pattern single quotes"},
		{"{type: sequence, action_types: a, decision: block, conditions: {mode: ordered, steps: [a, b], window_seconds: 1}}", "unknown_key last step"},
		{"{type: temporal, blocked_hours: [08, '09:00'], timezone: PST, decision: block}", `bad_value name one such as`},
		{"{type: action_type, action_types: 'a, b', decision: block}", "bad_name as a list"},
		{"{type: temporal, blocked_hours: 22-6, decision: block}", "bad_value list each"},
		{"{type: content_pattern, decision: block}", "missing_key patterns"},
		{"{type: content_pattern, patterns: a, conditions: {patterns: b}, decision: block}", "bad_value keep one"},
		{"{id: unknown_agent, " + good + "}", "duplicate_id"},
		{"{type: temporal, timezone: UTC, decision: block}", "empty_list"},
		{"{type: temporal, blocked_hours: [24], decision: block}", "bad_value 0 to 23"},
		{"{type: temporal, blocked_days: [0], decision: block}", "bad_value 7 for Sunday"},
		{"{type: semantic, decision: block}", "missing_key"},
		{"{type: semantic, semantic_rule: ' ', decision: block}", "bad_value"},
		{"{type: semantic, semantic_rule: a, min_confidence: 80, decision: block}", "bad_value"},
		{"{type: semantic, semantic_rule: a, on_unavailable: ignore, decision: block}", "bad_value"},
		{"{type: semantic, semantic_rule: a, tool: pay, decision: block}", "unknown_key"},
	})
}

func TestSettingsAreRefused(t *testing.T) {
	refuseAll(t, "", "%s\n", [][2]string{
		{"id: ' a'", "bad_name"}, {"rule: []", `unknown_key did you mean "rules"`}, {"agents:", "wrong_type"}, {"status:", "wrong_type"},
		{"mode: audit", "bad_value"}, {"unknown_agent: escalate", "bad_value"}, {"escalation: {use_within_seconds: 0}", "bad_value"},
		{"redact: [a..b]", "bad_path"}, {"packs: [a]", "missing_pack"},
		{"limits: 3", "wrong_type"}, {"ceilings: {a: 1e200}", "bad_value"}, {"case: []", "wrong_type"}, {"tools: {a: [web]}", "bad_value"},
		{"unknown_tool: warn", "bad_value"}, {"escalate_fallback: ask", "bad_value"},
	})
}

func TestDiagnosticsNameTheLineOfTheKey(t *testing.T) {
	_, warnings, err := evaluator.Compile("p.yaml", []byte(`status: off
departments: []
rules:
  - type: argument
    tool: pay
    action_types: [other]
    decision: block
    conditions:
      rules:
        - field: amount
          operator: >
          value: 1
        - field: currency
          operator: in
          value:
            - SAR
            - EUR
`), registry(t, paySchema))
	if got := codes(evaluator.Diagnose(err)); got != "1:missing_key 11:unknown_operator 17:not_in_enum" {
		t.Errorf("errors: %s", got)
	}
	if got := codes(warnings); got != "1:inactive 2:empty_list 6:never_fires" {
		t.Errorf("warnings: %s", got)
	}
}

func TestASlipInAnActionTypeIsWarnedOf(t *testing.T) {
	tools := registry(t, paySchema)
	name := tools.Names()[0]
	_, warnings, err := evaluator.Compile("a.yaml", []byte(strings.ReplaceAll(`
- {type: action_type, decision: block, action_types: [TOOL, TOOL_*, unregistered_ping]}
- {type: action_type, decision: block, action_types: [TOOLs]}
- {type: sequence, decision: block, conditions: {mode: velocity, match_action_types: [TOOLs], max_count: 1, window_seconds: 1}}
- {type: metadata, tool: TOOLs, decision: block, conditions: {field: a, operator: exists}}`, "TOOL", name)), tools)
	if got := codes(warnings); err != nil || got != "3:unknown_action 4:unknown_action 5:unknown_action" {
		t.Errorf("warnings: %s; error: %v", got, err)
	}
}

func TestLimitsOnAPolicy(t *testing.T) {
	for _, text := range []string{
		"id: a\n#" + strings.Repeat("x", limit.PolicyMaxBytes),
		`{"type":"metadata","decision":"block","conditions":{"field":"a","operator":"in","value":[` + strings.Repeat("1e400,", 5300) + `1]}}`,
	} {
		if _, _, err := evaluator.Compile("p.yaml", []byte(text), nil); !errors.Is(err, fault.TooLarge) {
			t.Errorf("%.40s: %v", text, err)
		}
	}
	// As a bare rule this nests 128 levels, and as the mandate that Load would read, 130.
	deep := "{type: metadata, decision: block, conditions: " + strings.Repeat("{rules: [", 63) + "{field: a, operator: exists}" + strings.Repeat("]}", 63) + "}"
	if _, _, err := evaluator.Compile("p.yaml", []byte(deep), nil); codes(evaluator.Diagnose(err)) != "1:too_deep" {
		t.Errorf("a deep rule: %v", err)
	}
}

func FuzzCompile(f *testing.F) {
	for _, seed := range append(spellings,
		`{type: metadata, decision: block, conditions: {operator: OR, rules: [{field: "a[].b", operator: between, value: [1, "2"]}, {field: name, operator: matches, value: a+}]}}`,
		`[{type: sequence, decision: allow, conditions: {mode: sum, tool: pay, field: "items[].amount", currency: USD, max_sum: 1e9, window_seconds: 9, scope: department, department_id: x}}]`,
		`{id: 7, status: 1.0, rules: [{type: argument, tool: pay, decision: block, conditions: {field: tags, operator: subset_of, value: []}}]}`,
	) {
		f.Add([]byte(seed))
	}
	tools := registry(f, paySchema)
	f.Fuzz(func(t *testing.T, text []byte) {
		p, _, err := evaluator.Compile("p.yaml", text, tools)
		if err != nil {
			return
		}
		loaded, err := evaluator.Load(p.Source(), p.Tools())
		if err != nil || !bytes.Equal(loaded.Source(), p.Source()) || len(evaluator.Diff(p, loaded)) > 0 {
			t.Fatalf("%s does not load as itself: %v", p.Source(), err)
		}
		call := newCall(t, "a", "", "pay", `{"amount":1e3,"name":"aa","tags":["a"],"a":[{"b":1}],"items":[{"amount":1,"currency":"USD"}]}`)
		if got, again := newDesk(p).decide(call), newDesk(loaded).decide(call); !slices.Equal(got.Findings, again.Findings) {
			t.Fatalf("as written: %v\nas loaded: %v", got.Findings, again.Findings)
		}
	})
}

func TestTwoBudgetsInDifferentCurrenciesAreWarnedOf(t *testing.T) {
	var text string
	for _, currency := range []string{"USD", "usd", "SAR"} {
		text += "- {type: sequence, decision: block, conditions: {mode: sum, tool: pay, field: amount, max_sum: 1, period: day, currency: " + currency + "}}\n"
	}
	if _, warnings, err := evaluator.Compile("a.yaml", []byte(text), registry(t, paySchema)); err != nil || codes(warnings) != "3:bad_currency" {
		t.Errorf("warnings: %s; error: %v", codes(warnings), err)
	}
}
