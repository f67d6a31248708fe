package evaluator_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/evaluator"
)

const bankTools = `
- {name: pay, inputSchema: {type: object, required: [amount], properties: {amount: {type: number}, currency: {enum: [SAR, AED, USD]}, country: {type: string}}}}
- {name: wire, inputSchema: {type: object, properties: {amount: {type: integer}, currency: {type: string}}}}
- {name: quote, annotations: {readOnlyHint: true, openWorldHint: false}, inputSchema: {type: object, properties: {amount: {type: number}}}}
- {name: order, inputSchema: {type: object, properties: {lines: {type: array, items: {type: object, properties: {price: {type: number}}}}}}}
- {name: heat, inputSchema: {type: object, properties: {degrees: {type: number}, zones: {type: array, items: {type: string}}}}}
`

func gapIDs(gaps []evaluator.Gap) string {
	var ids []string
	for _, g := range gaps {
		ids = append(ids, g.ID)
	}
	return strings.Join(ids, " ")
}

func packOf(rule string) string {
	return `packs: [{name: own, contracts: [{id: c, description: d, constraints: [{id: a, on_fail: block, reason: r, rule: "` + rule + `"}]}]}]`
}

func TestProbesFindEachKindOfGap(t *testing.T) {
	const over = "{field: amount, operator: '>', value: 50000"
	tools := toolsIn(t, bankTools)
	one := func(rule string) string { return "rules: [{id: a, " + rule + "}]" }
	for mandate, want := range map[string]string{
		one(onPay + over + ", currency: SAR}"): "split:a negative:a sibling:a:wire",
		one(onPay + over + "}"):                "split:a currency:a negative:a sibling:a:wire",
		one(onPay + "{operator: AND, rules: [" + over + ", currency: SAR}, {field: currency, operator: not_in, value: [SAR]}]}"): "bound:a",
		one(onPay + "{operator: AND, rules: [" + over + "}, {field: currency, operator: '==', value: SAR}]}"):                    "split:a currency:a negative:a sibling:a:wire",
		one("type: metadata, tool: pay, decision: block, conditions: " + over + "}"):                                             "split:a currency:a negative:a type:a case:a sibling:a:wire",
		one("type: argument, tool: heat, decision: block, conditions: {field: degrees, operator: '>', value: 28}"):               "",
		one("type: argument, tool: heat, decision: block, conditions: {field: zones, operator: length_gt, value: 2}"):            "split:a",
		one("type: argument, tool: order, decision: block, conditions: {field: 'lines[].price', operator: '>', value: 9}"):       "split:a split:a:lines negative:a",
		one(onPay + "{field: country, operator: in, value: [kp]}"):                                                               "",
		one(strings.Replace(onPay, "block", "allow", 1) + over + "}"):                                                            "",
		packOf("args.country != 'kp'"):                                 "case:c/a",
		packOf("session.calls < 20"):                                   "sessions:c/a",
		packOf("tool.name != 'pay' or args.amount < 9"):                "split:c/a currency:c/a negative:c/a sibling:c/a:wire",
		"agents: [x]\n" + packOf("agent.id != 'y' or args.amount < 9"): "",
		packOf("args.country == 'sa'"):                                 "",
		packOf("args.amount <= 100 * 1.5"):                             "split:c/a negative:c/a",

		"rules: [" + limitOf("a", 3, "window_seconds: 60, scope: session") + "]":                                                                                              "sessions:a agents:a",
		"departments: [d, e]\nrules: [" + limitOf("a", 3, "window_seconds: 60") + ", " + limitOf("b", 9, "window_seconds: 60, scope: department, department_id: d") + "]":     "agents:a",
		"rules: [" + strings.Replace(limitOf("a", 3, "window_seconds: 60"), "[pay]", "[pay, wire]", 1) + ", " + limitOf("b", 9, "window_seconds: 60, scope: workspace") + "]": "agents:a",
		"agents: [x]\nrules: [" + limitOf("a", 3, "window_seconds: 60") + "]":                                                                                                 "",
		"rules: [" + limitOf("a", 3, "window_seconds: 60, scope: department") + "]":                                                                                           "agents:a",
		"departments: [d]\nrules: [" + limitOf("a", 3, "window_seconds: 60, scope: department") + "]":                                                                         "",
		"rules: [" + limitOf("a", 3, "window_seconds: 60") + ", " + limitOf("b", 99, "window_seconds: 60, scope: workspace") + "]":                                            "",
		one("type: sequence, decision: block, conditions: {mode: ordered, steps: [quote, pay], window_seconds: 60, scope: agent}"):                                            "agents:a",
		one("type: sequence, decision: block, conditions: {mode: sum, tool: pay, field: amount, max_sum: 9, period: day, scope: workspace}"):                                  "currency:a sibling:a:wire",
	} {
		if gaps, complete := compileWith(t, tools, "id: p\n"+mandate).Probe(tools); gapIDs(gaps) != want || !complete {
			t.Errorf("%s: got %q, want %q", mandate, gapIDs(gaps), want)
		}
	}
}

func TestFollowingTheAdviceClosesEveryGap(t *testing.T) {
	tools := toolsIn(t, bankTools)
	for _, rule := range []string{
		"{id: a, " + onPay + "{operator: AND, rules: [{field: amount, operator: '>', value: 50000, currency: SAR}, {field: currency, operator: not_in, value: [SAR]}]}}",
		"{id: a, type: metadata, tool: pay, decision: escalate, conditions: {field: amount, operator: '>=', value: 500}}",
		limitOf("a", 3, "window_seconds: 60, scope: session"),
	} {
		rules := []string{rule}
		for {
			gaps, _ := compileWith(t, tools, mandateOf("", rules)).Probe(tools)
			if len(gaps) == 0 {
				break
			} else if gaps[0].Fix == nil || len(rules) > 12 {
				t.Fatalf("%s\nstill has %+v", mandateOf("", rules), gaps)
			}
			rules = append(rules, string(gaps[0].Fix))
		}
		if len(rules) == 1 {
			t.Errorf("%s has no gap", rule)
		}
	}
}

func TestAGapsCallsPassUntilItsFixIsAdded(t *testing.T) {
	tools, r, fixed := registry(t, paySchema), inventor{rand.New(rand.NewPCG(8, 2))}, 0
	for range 200 {
		header, rules := r.header(), r.rules()
		p := compileWith(t, tools, mandateOf(header, rules))
		gaps, _ := p.Probe(tools)
		for _, g := range gaps {
			if _, allowed := lastVerdict(t, p, g.Calls); !allowed || len(g.Calls) == 0 {
				t.Fatalf("%s\nstops %+v", mandateOf(header, rules), g)
			} else if g.Fix == nil {
				continue
			}
			fixed++
			if _, allowed := lastVerdict(t, compileWith(t, tools, mandateOf(header, append(slices.Clip(rules), string(g.Fix)))), g.Calls); allowed {
				t.Fatalf("%s\nis not mended by %s", mandateOf(header, rules), g.Fix)
			}
		}
	}
	if fixed < 20 {
		t.Errorf("only %d gaps had a fix", fixed)
	}
}

// resealed returns an example charter with some of its text replaced.
func resealed(t *testing.T, name string, replacements ...string) *evaluator.Policy {
	t.Helper()
	text := strings.NewReplacer(replacements...).Replace(readFile(t, "../examples/charters/"+name+".yaml"))
	_, p, _, err := examplePacks(t, "charters").Seal("p.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestProbesOfCharters(t *testing.T) {
	for want, p := range map[string]*evaluator.Policy{
		"case:no-salaries":   resealed(t, "librarian"),
		"":                   resealed(t, "release"),
		"sessions:four-eyes": resealed(t, "release", "scope: task", "scope: session"),
	} {
		if gaps, _ := p.Probe(nil); gapIDs(gaps) != want {
			t.Errorf("got %q, want %q", gapIDs(gaps), want)
		}
	}
}
