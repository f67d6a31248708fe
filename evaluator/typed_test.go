package evaluator_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
)

type dice struct{ *rand.Rand }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d dice) value(kind string) any {
	switch kind {
	case "number":
		return pick[json.Number](d, "-1", "0", "0.1", "1", "1.0", "1.5", "15e-1", "9007199254740992", "9007199254740993")
	case "integer":
		return pick[json.Number](d, "0", "1", "1.0", "2", "1e30")
	case "string":
		return pick(d, "", "a", " A ", "ab", "Éb", "éB", "ba", "1", "true")
	case "boolean":
		return d.IntN(2) == 0
	case "mixed":
		return d.value(pick(d, "string", "number"))
	}
	return d.list(0, func() any { return d.value(kind[len("[]"):]) })
}

func (d dice) list(least int, element func() any) []any {
	list := make([]any, least+d.IntN(3))
	for i := range list {
		list[i] = element()
	}
	return list
}

const (
	forScalars = "== != in not_in exists not_exists "
	forNumbers = "> >= < <= between not_between "
	forStrings = "matches starts_with ends_with contains not_contains length_gt length_lt "
	forLists   = "contains not_contains contains_any contains_all subset_of length_gt length_lt exists not_exists "
)

var operatorsFor = map[string]string{
	"number": forScalars + forNumbers, "integer": forScalars + forNumbers, "string": forScalars + forStrings,
	"boolean": forScalars, "mixed": forScalars + forNumbers + forStrings, "[]string": forLists, "[]integer": forLists,
}

func (d dice) condition(levels int) condition {
	c := condition{OnMissing: pick(d, "", "", "ignore", "violation")}
	if d.IntN(3) < levels {
		c.Operator = pick(d, "AND", "OR")
		for range 1 + d.IntN(3) {
			c.Rules = append(c.Rules, d.condition(levels-1))
		}
		return c
	}
	c.Field = pick(d, slices.Sorted(maps.Keys(fieldTypes))...)
	kind := fieldTypes[c.Field]
	c.Operator = pick(d, strings.Fields(operatorsFor[kind])...)
	one := func() any { return d.value(strings.TrimPrefix(kind, "[]")) }
	switch c.Operator {
	case "exists", "not_exists":
		return c
	case "==", "!=":
		c.Value = one()
	case "in", "not_in", "contains_any", "contains_all", "subset_of":
		c.Value = d.list(1, one)
	case ">", ">=", "<", "<=":
		c.Value = d.value("number")
	case "between", "not_between":
		c.Value = slices.SortedFunc(slices.Values([]any{d.value("number"), d.value("number")}), func(a, b any) int { return number(a).Cmp(number(b)) })
	case "length_gt", "length_lt":
		c.Value = pick[json.Number](d, "0", "1", "2")
	case "matches":
		c.Value = pick(d, "^a", "B$", "é.", "^$", "1|u")
	default:
		if c.Value = d.value("string"); kind == "[]integer" {
			c.Value = one()
		}
	}
	if kind == "number" && d.IntN(2) == 0 {
		c.Currency, c.CurrencyField = "SAR", pick(d, "", "currency")
	}
	return c
}

// spoil mostly returns v, and sometimes null or a value of any type.
func (d dice) spoil(v any) any {
	if d.IntN(10) > 0 {
		return v
	}
	return pick(d, nil, nil, d.value("mixed"), any(true), any([]any{}), any([]any{nil}), d.value("[]number"), any(object{}))
}

// object mostly keeps the members, and sometimes drops one or spells it in another case.
func (d dice) object(members object) object {
	for _, key := range slices.Sorted(maps.Keys(members)) {
		members[key] = d.spoil(members[key])
		roll := d.IntN(30)
		if roll < 2 {
			members[strings.ToUpper(key[:1])+key[1:]] = members[key]
		}
		if roll > 0 && roll < 5 {
			delete(members, key)
		}
	}
	return members
}

func (d dice) arguments() object {
	currency := func() any { return pick(d, "SAR", "SAR", " sar", "USD") }
	return d.object(object{
		"amount": d.value("number"), "count": d.value("integer"), "name": d.value("string"), "urgent": d.value("boolean"),
		"mixed": d.value("mixed"), "tags": d.value("[]string"), "codes": d.value("[]integer"), "currency": currency(),
		"payee": d.object(object{"iban": d.value("string")}),
		"items": d.list(0, func() any { return d.spoil(d.object(object{"amount": d.value("number"), "currency": currency()})) }),
	})
}

func asJSON(t testing.TB, v any) string {
	t.Helper()
	data, err := json.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestTypedRulesAgreeWithTheModel(t *testing.T) {
	d, tools := dice{rand.New(rand.NewPCG(1, 1))}, registry(t, paySchema)
	outcomes := map[string]bool{}
	for range 60 {
		rules, conditions := make([]object, 40), make([]condition, 40)
		for i := range rules {
			conditions[i] = d.condition(d.IntN(3))
			rules[i] = object{
				"id": fmt.Sprint(i), "type": "argument", "tool": "pay", "decision": "block",
				"conditions": conditions[i], "on_missing": pick(d, "violation", "ignore"),
			}
		}
		policy := compileWith(t, tools, asJSON(t, rules))
		loaded, err := evaluator.Load(policy.Source(), tools)
		if err != nil {
			t.Fatal(err)
		}
		written, ratified := newDesk(policy), newDesk(loaded)
		ratified.set = evaluator.Unscreened(loaded)
		for range 40 {
			arguments := d.arguments()
			call := newCall(t, "a", "", "pay", asJSON(t, pick(d, arguments, object{"arguments": arguments})))
			got := written.judge(call)
			if again := ratified.judge(call); !slices.Equal(got.Findings, again.Findings) {
				t.Fatalf("as written: %v\nas loaded, and without a screen: %v", got.Findings, again.Findings)
			}
			for i, c := range conditions {
				want := c.matches(arguments, rules[i]["on_missing"] == "ignore")
				if slices.ContainsFunc(got.Findings, func(f events.Finding) bool { return f.RuleID == rules[i]["id"] }) != want {
					t.Fatalf("%s\non %s\nshould match: %t", asJSON(t, rules[i]), call.Payload, want)
				}
				outcomes[fmt.Sprint(c.Operator, want)] = true
			}
		}
	}
	if want := 2 * (22 + 2); len(outcomes) != want {
		t.Errorf("only %d of the %d outcomes of operators and groups were tried", len(outcomes), want)
	}
}

func TestTypedReasons(t *testing.T) {
	const over = `{field: amount, operator: ">", value: 5e1, currency: SAR}`
	const capAndCurrency = `{operator: AND, rules: [{field: amount, operator: ">", value: 50000, currency: SAR}, {field: currency, operator: not_in, value: [SAR]}]}`
	for _, c := range [][3]string{
		{over, `{"amount":50,"currency":"SAR"}`, ""},
		{over, `{"amount":7777,"currency":"sar"}`, "amount is more than 50 SAR"},
		{over, `{"currency":"SAR"}`, "amount is missing"},
		{over, `{"amount":"7777","currency":"SAR"}`, "amount is not a number"},
		{over, `{"amount":1,"AMOUNT":7777,"currency":"SAR"}`, "a key of amount is spelt in another letter case"},
		{over, `{"amount":1,"currency":"XYZ"}`, "amount is in another currency than SAR"},
		{over, `{"amount":1}`, "amount must be in SAR, and currency is missing, misspelt or no string"},
		{over, `{"amount":-7777e401,"currency":"SAR"}`, "amount holds a number past the limit of 100 digits and an exponent of 400"},
		{capAndCurrency, `{"amount":60000,"currency":"SAR"}`, ""},
		{capAndCurrency, `{"amount":100,"currency":"USD"}`, `amount is in another currency than SAR and currency is none of "SAR"`},
		{`{field: price, operator: ">", value: 5, currency: SAR, currency_field: price.unit}`, `{"price":1}`, "price must be in SAR, and price.unit is missing, misspelt or no string"},
		{`{field: currency, operator: "==", value: USD}`, `{"currency":"XYZ"}`, ""},
		{`{field: count, operator: "<", value: 0}`, `{"count":1.5}`, "count is not an integer"},
		{`{field: payee.iban, operator: starts_with, value: SA}`, `{"payee":"XYZ"}`, "something on the path to payee.iban has the wrong type"},
		{`{field: tags, operator: contains, value: a}`, `{"tags":["XYZ",7777]}`, "an element of tags is not a string"},
		{`{field: codes, operator: contains, value: 1}`, `{"codes":[1e401]}`, "codes holds a number past the limit of 100 digits and an exponent of 400"},
		{`{field: mixed, operator: ">", value: 1}`, `{"mixed":"XYZ"}`, "mixed has a type that this rule cannot compare"},
		{`{field: name, operator: "==", value: STRASSE}`, `{"name":"straße"}`, `name is "STRASSE"`},
		{`{field: items, operator: exists}`, `{"itemſ":[]}`, "a key of items is spelt in another letter case"},
	} {
		d := newDesk(compile(t, "{type: argument, tool: PAY, decision: BLOCK, conditions: "+c[0]+"}")).judge(newCall(t, "a", "", " Pay", c[1]))
		got := ""
		for _, f := range d.Findings {
			got += f.Reason
		}
		if got != c[2] {
			t.Errorf("%s on %s:\n got %q\nwant %q", c[0], c[1], got, c[2])
		}
	}
}

func TestNoDecisionQuotesAnArgument(t *testing.T) {
	d, tools := dice{rand.New(rand.NewPCG(2, 2))}, registry(t, paySchema)
	rules := []object{{"type": "sequence", "decision": "block", "conditions": object{"mode": "sum", "tool": "pay", "field": "amount", "max_sum": 1, "window_seconds": 1}}}
	for range 200 {
		rules = append(rules, object{"type": pick(d, "argument", "metadata"), "tool": "pay", "decision": "block", "conditions": d.condition(d.IntN(2))})
	}
	judge := newDesk(compileWith(t, tools, asJSON(t, rules))).judge
	for _, secret := range []string{`"xyzzy"`, `7777`, `7777.5`, `7777e999`, `["xyzzy",7777]`, `{"iban":"xyzzy","xyzzy":1}`, `[{"amount":7777,"currency":"xyzzy"}]`} {
		arguments := object{}
		for _, key := range strings.Fields("amount count name urgent mixed tags codes currency payee items") {
			arguments[key] = json.RawMessage(secret)
		}
		decision := judge(newCall(t, "a", "", "pay", asJSON(t, arguments)))
		words := fmt.Sprint(decision.Reasoning, decision.Findings)
		if len(decision.Findings) < 50 || strings.Contains(words, "xyzzy") || strings.Contains(words, "7777") {
			t.Errorf("%s: %s", secret, words)
		}
	}
}
