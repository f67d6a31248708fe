package form_test

import (
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/form"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/schemas"
)

const toolsFile = `{"tools":[{"name":"pay","inputSchema":{"type":"object","properties":{
	"amount":{"type":"number"},"currency":{"type":"string","enum":["EUR","USD"]},"urgent":{"type":"boolean"},"memo":{"type":"string"},
	"tags":{"type":"array","items":{"type":"string"}},"payee":{"type":"object","properties":{"country":{"type":"string"}}}}}}]}`

func registry(t testing.TB, files ...[]byte) schemas.Registry {
	t.Helper()
	r := schemas.Registry{}
	for _, file := range append(files, []byte(toolsFile)) {
		tools, _, err := schemas.Read("tools.json", file, "")
		if err != nil {
			t.Fatal(err)
		}
		for _, tool := range tools {
			r.Put(tool)
		}
	}
	return r
}

func build(t *testing.T, values url.Values, tools schemas.Registry) *form.Form {
	t.Helper()
	f, err := form.Build(values, tools)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func controls(f *form.Form) []*form.Control {
	all := append(slices.Clone(f.Head), f.Rest)
	var within func(*form.Condition)
	within = func(c *form.Condition) {
		all = append(all, c.Controls...)
		for _, member := range c.Members {
			within(member)
		}
	}
	for _, card := range f.Cards {
		if all = slices.Concat(all, card.Lead, card.Controls); card.Conditions != nil {
			within(card.Conditions)
		}
	}
	return all
}

// resend returns what a browser would send of a form that it had not touched.
func resend(f *form.Form, before url.Values) url.Values {
	sent := url.Values{}
	for name, values := range before {
		if strings.HasSuffix(name, ".members") || strings.HasSuffix(name, ".kind") {
			sent[name] = values
		}
	}
	for _, c := range controls(f) {
		if c.Type != form.Checks {
			sent.Set(c.Name, strings.ReplaceAll(c.Value, "\n", "\r\n"))
			continue
		}
		for _, o := range c.Options {
			if o.Chosen {
				sent.Add(c.Name, o.Value)
			}
		}
	}
	return sent
}

func roundTrip(t *testing.T, mandate string, tools schemas.Registry) *form.Form {
	t.Helper()
	before, _, err := evaluator.Packs{}.Compile("", []byte(mandate), tools)
	if err != nil {
		t.Fatal(err)
	}
	values, err := form.Load(before.Source(), nil, tools)
	if err != nil {
		t.Fatal(err)
	}
	f := build(t, resend(build(t, values, tools), values), tools)
	if after, _, err := (evaluator.Packs{}).Compile("", []byte(f.YAML), tools); err != nil || after.Hash() != before.Hash() || !f.Complete() {
		t.Fatalf("%s\ncame back as\n%s%v", mandate, f.YAML, err)
	}
	return f
}

func TestEveryRuleComesBackAsItWas(t *testing.T) {
	typed := func(conditions string) string { return "type: argument, tool: pay, conditions: " + conditions }
	for rule, kind := range map[string]string{
		typed(`{field: amount, operator: ">", value: 0.5, currency: EUR}`):                         "typed",
		typed(`{field: amount, operator: between, value: [1, 2]}`):                                 "typed",
		typed(`{field: amount, operator: in, value: [1, 500]}`):                                    "typed",
		typed(`{field: currency, operator: not_in, value: [EUR, USD]}`):                            "typed",
		typed(`{field: urgent, operator: "==", value: false}`):                                     "typed",
		typed(`{field: memo, operator: "==", value: "007"}`):                                       "typed",
		typed(`{field: memo, operator: in, value: ["a, b", "say \"no\"", " c", "true", "#", ""]}`): "typed",
		typed(`{field: memo, operator: contains, value: "a\u0085b"}`):                              "yaml",
		typed(`{field: tags, operator: contains, value: x}`):                                       "typed",
		typed(`{operator: OR, rules: [{field: memo, operator: exists}, {operator: AND, rules: [{field: payee.country, operator: "!=", value: DE}, {field: "tags[]", operator: "==", value: x}]}]}`): "typed",
		typed(`{field: memo, operator: contains, value: " padded "}`):                                                                                        "yaml",
		typed(`{field: memo, operator: contains, value: "two\nlines"}`):                                                                                      "yaml",
		`type: sequence, conditions: {mode: velocity, match_action_types: ["a*", b], max_count: 3, window_seconds: 90, scope: department, department_id: d}`: "limit",
		`type: sequence, conditions: {mode: sum, tool: pay, field: amount, currency: EUR, max_sum: 9.5, period: month, timezone: Europe/Berlin}`:             "limit",
		`type: sequence, conditions: {mode: ordered, steps: [[a, b], c], window_seconds: 7200, scope: session}`:                                              "sequence",
		`type: action_type, action_types: ["delete_*"]`:                                                                                                      "tools",
		`type: temporal, conditions: {blocked_days: [6, 7], blocked_hours: [22, 23, 0]}`:                                                                     "hours",
		`type: content_pattern, conditions: {patterns: ['drop\s+table', 'a{1,2}']}`:                                                                          "pattern",
		`type: metadata, conditions: {field: risk, operator: ">=", value: 0.8}`:                                                                              "metadata",
		`type: metadata, conditions: {field: code, operator: "==", value: "7"}`:                                                                              "yaml",
		`type: semantic, conditions: {semantic_rule: Be kind., on_unavailable: block}`:                                                                       "guard",
	} {
		t.Run(rule, func(t *testing.T) {
			if f := roundTrip(t, "id: m\nagents: [a]\nrules: [{id: r, decision: block, reason: 'No: #1', "+rule+"}]", registry(t)); f.Cards[0].Kind.Name != kind {
				t.Errorf("its card is %s, not %s", f.Cards[0].Kind.Name, kind)
			}
		})
	}
}

func TestTheExamplesComeBackAsTheyWere(t *testing.T) {
	for _, name := range []string{"airport", "refunds"} {
		folder := filepath.Join("../../examples", name)
		tools, _ := os.ReadFile(filepath.Join(folder, "tools.json"))
		mandate, _ := os.ReadFile(filepath.Join(folder, name+".yaml"))
		roundTrip(t, string(mandate), registry(t, tools))
	}
	roundTrip(t, "id: m\ndescription: \"two\\nlines\"\npacks: [baseline, session]", registry(t))
}

func condition(pairs ...string) url.Values {
	values := url.Values{"id": {"m"}, "r.members": {"1"}, "r.1.kind": {"typed"}, "r.1.id": {"r"}, "r.1.tool": {"pay"}, "r.1.c.members": {"1"}}
	for pair := range slices.Chunk(pairs, 2) {
		values.Set("r.1.c.1."+pair[0], pair[1])
	}
	return values
}

func offered(c *form.Control) (values []string) {
	for _, o := range c.Options {
		values = append(values, o.Value)
	}
	return values
}

func TestAConditionOffersOnlyWhatFits(t *testing.T) {
	lay := func(pairs ...string) []*form.Control {
		return build(t, condition(pairs...), registry(t)).Cards[0].Conditions.Members[0].Controls
	}
	for field, want := range map[string][2]string{"amount": {">", "contains"}, "memo": {"contains", ">"}, "urgent": {"==", "between"}} {
		if got := offered(lay("field", field)[1]); !slices.Contains(got, want[0]) || slices.Contains(got, want[1]) {
			t.Errorf("%s has the operators %q", field, got)
		}
	}
	if got := offered(lay("field", "currency", "operator", "==")[2]); !slices.Equal(got, []string{"", "EUR", "USD"}) {
		t.Errorf("an enum has the values %q", got)
	}
	if got := lay()[0]; got.Value != "" || !slices.Contains(offered(got), "payee.country") {
		t.Errorf("the field is %q, of %q", got.Value, offered(got))
	}
}

func TestAnErrorFindsItsField(t *testing.T) {
	for _, values := range []url.Values{
		condition("field", "memo", "operator", "matches", "value", "("),
		condition("field", "amount", "operator", ">", "value", "1.000,50"),
		condition("field", "amount", "operator", "in", "value", "1,500"),
		condition("field", "amount", "operator", "between", "value", "x", "high", "2"),
	} {
		f := build(t, values, registry(t))
		_, warnings, err := evaluator.Packs{}.Compile("", []byte(f.YAML), registry(t))
		others := f.Mark(source.ErrorsIn(err), warnings)
		if faulty := f.Faulty(); others != nil || len(faulty) != 1 || faulty[0].Name != "r.1.c.1.value" || !f.Unfinished(f.Cards[0]) {
			t.Errorf("%sgives %v and %q", f.YAML, faulty, others)
		}
	}
}

func TestEditsKeepTheOthersNames(t *testing.T) {
	values := condition("field", "amount", "operator", ">", "value", "1")
	for _, command := range []string{"more:r.1.c", "nest:r.1.c", "drop:r.1.c.2", "add:limit", "add:limit", "drop:r.2"} {
		if _, err := form.Edit(values, command, registry(t)); err != nil {
			t.Fatal(err)
		}
	}
	f := build(t, values, registry(t))
	if members := f.Cards[0].Conditions.Members; len(f.Cards) != 2 || f.Cards[1].Name != "r.3" || len(members) != 2 || len(members[1].Members) != 2 || !strings.Contains(f.YAML, "id: limit-2") {
		t.Errorf("the draft is\n%s", f.YAML)
	}
	var err error
	for group := "r.1.c"; err == nil && len(group) < 100; {
		group, err = form.Edit(values, "nest:"+group, nil)
	}
	if err == nil {
		t.Error("groups nest without end")
	}
}

func TestWhatNoLongerFitsIsKept(t *testing.T) {
	for want, values := range map[string]url.Values{
		"field: gone":        condition("field", "gone", "operator", "exists"),
		`operator: ">"`:      condition("field", "memo", "operator", ">", "value", "5"),
		"value: GBP":         condition("field", "currency", "operator", "==", "value", "GBP"),
		"value: [GBP]":       condition("field", "currency", "operator", "in", "value[]", "GBP"),
		"currency: GBP":      condition("field", "amount", "operator", ">", "value", "5", "currency", "GBP"),
		"currency_field: cc": condition("field", "amount", "operator", ">", "value", "5", "currency", "EUR", "currency_field", "cc"),
	} {
		if f := build(t, resend(build(t, values, registry(t)), values), registry(t)); !strings.Contains(f.YAML, want) {
			t.Errorf("%q is gone from\n%s", want, f.YAML)
		}
	}
	values := condition()
	values.Set("r.1.action_types", "")
	if !resend(build(t, values, registry(t)), values).Has("r.1.action_types") {
		t.Error("a rare field went away when it was emptied")
	}
}

func TestAFormHasOnlySoManyFields(t *testing.T) {
	values := url.Values{}
	for range 100 {
		name, _ := form.Edit(values, "add:typed", nil)
		for range 20 {
			_, _ = form.Edit(values, "more:"+name+".c", nil)
		}
	}
	if _, err := form.Build(values, registry(t)); !errors.Is(err, fault.TooLarge) {
		t.Errorf("got %v", err)
	}
}

func TestARuleThatLacksAnOperatorIsKeptAsYAML(t *testing.T) {
	values := url.Values{}
	name, err := form.Edit(values, `rule:{"type":"argument","conditions":{"rules":[{"value":[1,2]}]}}`, registry(t))
	if err != nil || !strings.Contains(values.Get(name+".yaml"), "value: [1, 2]") {
		t.Errorf("%v, with the fields %v", err, values)
	}
}
