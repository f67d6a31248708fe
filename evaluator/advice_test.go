package evaluator_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
)

func (d *desk) advise(call *events.Call) []evaluator.Advice {
	input := d.set.Prepare(call)
	decision := d.set.Decide(&input, d.at, d.memory)
	return d.set.Advise(&input, d.at, d.memory, &decision, 1000)()
}

// meets reads a requirement as the manual does, by the model's comparisons.
func meets(arguments object, r evaluator.Requirement) bool {
	c, negated := condition{Operator: r.Operator}, false
	if !slices.Contains(strings.Fields(forScalars+forNumbers+forStrings+forLists), r.Operator) {
		c.Operator, negated = strings.CutPrefix(r.Operator, "not_")
	}
	decoder := json.NewDecoder(bytes.NewReader(r.Value))
	decoder.UseNumber()
	_ = decoder.Decode(&c.Value) // some have none
	kind, typed := fieldTypes[r.Field]
	if !typed {
		kind = "string" // a currency
	}
	if kind == "mixed" && !strings.Contains(forScalars, c.Operator+" ") {
		kind = map[bool]string{true: "number", false: "string"}[strings.Contains(forNumbers, c.Operator+" ")]
	}
	return !slices.ContainsFunc(places(place{value: arguments}, strings.Split(strings.ReplaceAll(r.Field, "[]", ".[]"), ".")), func(at place) bool {
		if c.Operator == "exists" || c.Operator == "not_exists" {
			return at.miscased || (at.value != nil) != (c.Operator == "exists")
		}
		return at.miscased || !hasType(at.value, kind) || c.compare(at.value) == negated
	})
}

// change gives a field some value of its type, or none, and leaves all else as it is.
func (d dice) change(v any, path []string, field string) any {
	switch holder, _ := v.(object); {
	case len(path) == 0 && strings.HasSuffix(field, "currency"):
		return pick(d, "SAR", "SAR", "USD")
	case len(path) == 0:
		return pick(d, d.value(fieldTypes[field]), d.value(fieldTypes[field]), nil)
	case path[0] == "[]":
		list, _ := v.([]any)
		list = append([]any{}, list...)
		for i := range list {
			list[i] = d.change(list[i], path[1:], field)
		}
		return list
	default:
		changed := object{}
		maps.Copy(changed, holder)
		maps.DeleteFunc(changed, func(key string, _ any) bool { return strings.EqualFold(key, path[0]) })
		changed[path[0]] = d.change(holder[path[0]], path[1:], field)
		return changed
	}
}

func TestFollowingTheAdviceOnArgumentsClearsTheFinding(t *testing.T) {
	d, tools := dice{rand.New(rand.NewPCG(2, 2))}, registry(t, paySchema)
	followed := map[string]int{}
	for range 1500 {
		rule := asJSON(t, object{"type": "argument", "tool": "pay", "decision": "block", "conditions": d.condition(d.IntN(3))})
		desk, arguments := newDesk(compileWith(t, tools, rule)), d.arguments()
		for _, advice := range desk.advise(newCall(t, "a", "", "pay", asJSON(t, arguments))) {
			if len(advice.Options) == 0 {
				t.Fatalf("%s\nhas no option for %s", rule, asJSON(t, arguments))
			}
			for _, option := range slices.Repeat(advice.Options, 12) {
				changed := arguments
				for _, r := range option.Requirements {
					for try := 0; try < 8 && (try == 0 || !meets(changed, r)); try++ {
						changed, _ = d.change(changed, strings.Split(strings.ReplaceAll(r.Field, "[]", ".[]"), "."), r.Field).(object)
					}
				}
				if slices.ContainsFunc(option.Requirements, func(r evaluator.Requirement) bool { return !meets(changed, r) }) {
					continue
				}
				if got := desk.judge(newCall(t, "a", "", "pay", asJSON(t, changed))); got.Decision != events.Allow {
					t.Fatalf("%s\non %s\nadvises %s\nbut %s\nis %s", rule, asJSON(t, arguments), asJSON(t, option), asJSON(t, changed), got.Reasoning)
				}
				for _, r := range option.Requirements {
					followed[r.Operator]++
				}
			}
		}
	}
	if len(followed) != 22 {
		t.Errorf("advice was followed for only these of the 22 operators: %v", followed)
	}
}

func TestFollowingTheAdviceOnLimitsAndHoursClearsTheFindingAndNoSooner(t *testing.T) {
	d, waits, amounts := dice{rand.New(rand.NewPCG(3, 3))}, 0, 0
	for range 150 {
		limit := func(mode string) string {
			return fmt.Sprintf("type: sequence, conditions: {%s, %s, scope: %s}", mode, pick(d, "window_seconds: 20000", "period: day, timezone: America/Havana"), pick(d, "agent", "session", "department", "workspace"))
		}
		rule := pick(d, limit("mode: velocity, match_action_types: pay, max_count: 3"), limit("mode: sum, tool: pay, field: amount, max_sum: 12.5"),
			limit("mode: ordered, steps: [read, pay, pay]"), "type: temporal, blocked_hours: [0, 1, 2, 3, 12], blocked_days: sunday, timezone: Asia/Kathmandu")
		desk := newDesk(compile(t, "{decision: block, "+rule+"}"))
		desk.at.Roster.Set("a", []string{"x"})
		desk.at.Roster.Set("b", []string{"x", "y"})
		for range 60 {
			desk.at.Time = desk.at.Time.Add(time.Duration(d.IntN(1200)) * time.Second)
			agent, session := pick(d, "a", "b", "c"), pick(d, "1", "2")
			pay := func(amount any) *events.Call {
				return newCall(t, agent, session, "pay", asJSON(t, object{"amount": amount}))
			}
			call := pick(d, pay(d.IntN(7)), pay(d.IntN(7)), pay(pick[any](d, -1, "1", 20)), newCall(t, agent, session, "read", "{}"))
			for _, advice := range desk.advise(call) {
				if len(advice.Options) == 0 {
					t.Fatalf("%s has no option for %s", rule, call.Payload)
				}
				for _, option := range advice.Options {
					later, changed := *desk, call
					later.at.Time = max(desk.at.Time, option.NotBefore)
					var bounds []json.Number
					if len(option.Requirements) > 0 && json.Unmarshal(option.Requirements[0].Value, &bounds) == nil {
						changed, amounts = pay(bounds[1]), amounts+1
					}
					if got := later.judge(changed); got.Decision != events.Allow {
						t.Fatalf("%s advises %s, but then: %s", rule, advice.Text, got.Reasoning)
					}
					if later.at.Time--; changed == call {
						if waits++; later.judge(call).Decision == events.Allow {
							t.Fatalf("%s advises %s, which is later than it need be", rule, advice.Text)
						}
					}
				}
			}
			desk.decide(call)
		}
	}
	if waits < 500 || amounts < 100 {
		t.Errorf("only %d waits and %d amounts were tried", waits, amounts)
	}
}

func TestAdviceInWords(t *testing.T) {
	const typed = "type: argument, tool: pay, decision: block, conditions: "
	for rule, want := range map[string]string{
		typed + `{field: amount, operator: ">", value: 100}`:                "amount at most 100 (number, declared range 0..1000)",
		typed + `{field: amount, operator: ">", value: 100, currency: SAR}`: `amount at most 100 (number, declared range 0..1000) and currency equal to "SAR"`,
		typed + `{rules: [{field: count, operator: ">=", value: 2}, {field: currency, operator: not_in, value: [SAR]}]}`: `count less than 2 (integer); ` +
			`or currency one of "SAR" (string, declared values "SAR", "AED", "USD")`,
		typed + `{operator: OR, rules: [{field: count, operator: ">", value: 2}, {field: count, operator: "<", value: 1}, {field: name, operator: exists}]}`: "count at most 2 (integer) and count at least 1 (integer)",
		typed + `{operator: OR, rules: [{field: payee.fee, operator: not_exists}, {field: payee.fee, operator: ">", value: 1, currency: SAR, currency_field: currency, on_missing: ignore}]}`: `payee.fee given (number) ` +
			`and payee.fee at most 1 (number) and currency equal to "SAR"`,
		"type: action_type, action_types: pay, decision: escalate": "a person's approval",
		"type: action_type, action_types: pay, decision: block":    "a change of the policy: no change to the call clears this rule",
		"type: temporal, blocked_days: Mon, decision: escalate":    "waiting until 2026-01-06T00:00:00.000000Z; or a person's approval",
	} {
		if got := newDesk(compile(t, "{"+rule+"}")).advise(newCall(t, "a", "", "pay", `{"amount":500,"count":3,"currency":"USD"}`)); len(got) != 1 || got[0].Text != want {
			t.Errorf("%s\nadvises %+v\nwant %s", rule, got, want)
		}
	}
}
