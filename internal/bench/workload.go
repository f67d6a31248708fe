package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// A workload is tools with five rules each, written in all three languages, and calls to them.
type workload struct{ tools int }

const rulesPerTool = 5

func withRules(rules int) workload { return workload{rules / rulesPerTool} }

func amountCap(tool int) int { return 1000 + 10*tool }

// A rule's condition in each language. {cap} stands for the tool's own bound.
var conditions = [rulesPerTool]struct{ writ, cedar, rego string }{
	{`{field: amount, operator: ">", value: {cap}}`, `context.amount > {cap}`, `a.amount > {cap}`},
	{`{field: currency, operator: not_in, value: [USD, EUR]}`, `!(["USD", "EUR"].contains(context.currency))`, `not a.currency in {"USD", "EUR"}`},
	{`{field: payee.country, operator: in, value: [XA, XB, XC]}`, `["XA", "XB", "XC"].contains(context.payee.country)`, `a.payee.country in {"XA", "XB", "XC"}`},
	{`{field: urgent, operator: "==", value: true}, {field: amount, operator: ">=", value: 900}`, `context.urgent == true && context.amount >= 900`, `a.urgent == true; a.amount >= 900`},
	{`{field: memo, operator: contains, value: gift card}`, `context.memo like "*gift card*"`, `contains(a.memo, "gift card")`},
}

// each writes every rule, and fills in its tool, its id and its bound.
func (w workload) each(head string, rule func(kind int) string) string {
	text := []string{head}
	for tool := range w.tools {
		for kind := range conditions {
			fill := strings.NewReplacer("{tool}", fmt.Sprint("tool_", tool), "{id}", fmt.Sprintf("r%d_%d", tool, kind), "{cap}", fmt.Sprint(amountCap(tool)))
			text = append(text, fill.Replace(rule(kind)))
		}
	}
	return strings.Join(text, "\n") + "\n"
}

func (w workload) mandate() string {
	return w.each("id: bench\nrules:", func(kind int) string {
		return "  - {id: {id}, type: argument, tool: {tool}, decision: block, conditions: {operator: AND, rules: [" + conditions[kind].writ + "]}}"
	})
}

func (w workload) cedar() string {
	return w.each("permit (principal, action, resource);", func(kind int) string {
		return `forbid (principal, action == Action::"{tool}", resource) when { ` + conditions[kind].cedar + " };"
	})
}

// rego tests the tool by equality, which OPA's rule index can use.
func (w workload) rego() string {
	const head = `package gate
default decision := "allow"
decision := "block" if count(fired) > 0
answer := {"decision": decision, "fired": fired}`
	return w.each(head, func(kind int) string {
		return `fired contains "{id}" if { input.action_type == "{tool}"; ` + strings.ReplaceAll(conditions[kind].rego, "a.", "input.metadata.arguments.") + " }"
	})
}

func (w workload) schemas() string {
	var tools []string
	for tool := range w.tools {
		tools = append(tools, fmt.Sprintf(`{"name":"tool_%d","inputSchema":{"type":"object","properties":{"amount":{"type":"number"},"currency":{"type":"string"},
			"urgent":{"type":"boolean"},"memo":{"type":"string"},"payee":{"type":"object","properties":{"name":{"type":"string"},"country":{"type":"string"}}}}}}`, tool))
	}
	return `{"tools":[` + strings.Join(tools, ",") + "]}"
}

// A call knows the verdict that it was made to get.
type call struct {
	agent, session, tool, arguments string
	blocked                         bool
}

// fields is the call as JSON, without the braces around it.
func (c call) fields() string {
	return fmt.Sprintf(`"agent_id":%q,"session_id":%q,"action_type":%q,"metadata":{"arguments":%s}`, c.agent, c.session, c.tool, c.arguments)
}

// next returns a call that breaks one of its tool's rules one time in ten.
func (w workload) next(random *rand.Rand) call {
	pick := func(words ...string) string { return words[random.IntN(len(words))] }
	tool := random.IntN(w.tools)
	amount, urgent := 1+random.IntN(899), random.IntN(4) == 0
	currency, country := pick("USD", "EUR"), pick("DE", "FR", "US", "JP", "BR")
	memo := fmt.Sprintf("%s for order %d", pick("refund", "deposit", "late delivery credit", "invoice"), random.IntN(1e6))
	blocked := random.IntN(10) == 0
	if blocked {
		switch random.IntN(rulesPerTool) {
		case 0:
			amount, urgent = amountCap(tool)+1+random.IntN(5000), false
		case 1:
			currency = "GBP"
		case 2:
			country = pick("XA", "XB", "XC")
		case 3:
			amount, urgent = 900+random.IntN(100), true
		case 4:
			memo = "a gift card as " + memo
		}
	}
	arguments := fmt.Sprintf(`{"amount":%d,"currency":%q,"urgent":%t,"memo":%q,"payee":{"name":"payee %d","country":%q}}`, amount, currency, urgent, memo, random.IntN(1e4), country)
	return call{fmt.Sprint("agent-", random.IntN(200)), fmt.Sprint("s", random.IntN(1e5)), fmt.Sprint("tool_", tool), arguments, blocked}
}

func newRandom() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

// calls are too many for a branch predictor to learn.
func (w workload) calls() []call {
	calls, random := make([]call, 4096), newRandom()
	for i := range calls {
		calls[i] = w.next(random)
	}
	return calls
}
