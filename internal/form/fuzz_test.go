package form_test

import (
	"net/url"
	"slices"
	"testing"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/form"
	"github.com/writ-ledger/writ/internal/source"
)

func FuzzList(f *testing.F) {
	for _, seed := range []string{"a, b; c\nd", `"a, b", "say ""hi""", ""`, `" a", b"c`, "\"a\nb\""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, items := range [][]string{form.Split(text), {text, "a", text}} {
			if again := form.Split(form.Join(items)); !slices.Equal(again, items) {
				t.Fatalf("%q reads back as %q", items, again)
			}
		}
	})
}

var fuzzedRules = []string{
	`type: argument, tool: pay, conditions: {operator: OR, rules: [{field: amount, operator: between, value: [1, 2.5], currency: EUR}, {field: tags, operator: contains_any, value: [a, "b, c"]}]}`,
	`type: sequence, conditions: {mode: sum, tool: pay, field: amount, max_sum: 9, window_seconds: 3600, scope: department}`,
	`type: sequence, conditions: {mode: ordered, steps: [read, [pay, "send_*"]], window_seconds: 60}`,
	`type: temporal, reason: Closed., blocked_days: [sunday], blocked_hours: [22], timezone: Europe/Berlin`,
	`type: content_pattern, patterns: ['drop\s+table']`,
	`type: metadata, conditions: {field: risk, operator: in, value: [1, "2"]}`,
	`type: semantic, semantic_rule: Be kind., min_confidence: 0.5`,
	`type: action_type, id: "null", action_types: ["a;b", " c", '"d"'], reason: " #: \u2028\u0085\ufeff"`,
	`type: argument, tool: pay, conditions: {field: memo, operator: in, value: ["", "1.500", "true", "a\nb"]}`,
	`type: metadata, conditions: {field: 'a\.b', operator: "==", value: 1.500}`,
}

func mandateOf(rule string) string {
	return "{id: m, agents: [a], rules: [{decision: block, " + rule + "}]}"
}

// Opening a mandate in the editor and saving it must change nothing.
func FuzzLoad(f *testing.F) {
	for _, rule := range fuzzedRules {
		f.Add(mandateOf(rule))
	}
	f.Add("id: m,\x7f")
	tools := registry(f)
	f.Fuzz(func(t *testing.T, mandate string) {
		if _, _, err := (evaluator.Packs{}).Compile("", []byte(mandate), tools); err == nil {
			roundTrip(t, mandate, tools)
		}
	})
}

// Whatever a browser sends, a finished form is YAML.
func FuzzFields(f *testing.F) {
	tools := registry(f)
	for i, rule := range fuzzedRules {
		p, _, err := evaluator.Packs{}.Compile("", []byte(mandateOf(rule)), tools)
		if err != nil {
			f.Fatal(err)
		}
		values, _ := form.Load(p.Source(), nil, tools)
		f.Add(values.Encode(), []string{"nest:r.1.c", "add:limit", "drop:r.1", `rule:{"type":"action_type"}`}[i%4])
	}
	f.Fuzz(func(t *testing.T, query, command string) {
		values, _ := url.ParseQuery(query)
		_, _ = form.Edit(values, command, tools)
		built, err := form.Build(values, tools)
		if err != nil {
			if code := fault.Of(err); code != fault.Malformed && code != fault.TooLarge {
				t.Fatalf("the refusal has the code %s: %v", code, err)
			}
			return
		}
		if report := new(source.Report); built.Complete() && source.Parse("m.yaml", []byte(built.YAML), report) == nil {
			t.Fatalf("%v in\n%s", report.Errors, built.YAML)
		}
	})
}
