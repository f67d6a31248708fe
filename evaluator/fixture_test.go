package evaluator_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/schemas"
)

const paySchema = `
type: object
properties:
  amount: {type: number, minimum: 0, maximum: 1000}
  count: {type: integer}
  name: {type: [string, "null"]}
  urgent: {type: boolean}
  mixed: {type: [string, number]}
  price: {type: [number, object], properties: {unit: {type: string}}}
  currency: {type: string, enum: [SAR, AED, USD]}
  tags: {type: array, items: {type: string}}
  codes: {type: array, items: {type: integer}}
  roles: {type: array, items: {enum: [read, write]}}
  payee: {type: object, properties: {iban: {type: string}, fee: {type: number}}}
  items: {type: array, items: {type: object, properties: {amount: {type: number}, currency: {type: string}}}}
`

// registry returns one tool, named pay.
func registry(t testing.TB, schema string) schemas.Registry {
	t.Helper()
	read, _, err := schemas.Read("", []byte(schema), "pay")
	if err != nil {
		t.Fatal(err)
	}
	tools := schemas.Registry{}
	tools.Put(read[0])
	return tools
}

func compileWith(t testing.TB, tools schemas.Registry, text string) *evaluator.Policy {
	t.Helper()
	p, _, err := evaluator.Compile("p.yaml", []byte(text), tools)
	if err != nil {
		t.Fatalf("%s\n%v: %v", text, err, evaluator.Diagnose(err))
	}
	return p
}

func compile(t testing.TB, text string) *evaluator.Policy {
	t.Helper()
	return compileWith(t, registry(t, paySchema), text)
}

func newCall(t testing.TB, agent, session, action, metadata string) *events.Call {
	t.Helper()
	call, err := events.ParseCall(fmt.Appendf(nil, `{"agent_id":%q,"session_id":%q,"action_type":%q,"metadata":%s}`, agent, session, action, metadata))
	if err != nil {
		t.Fatalf("%s: %v", metadata, err)
	}
	return call
}

// A desk decides calls in order, as a workspace would.
type desk struct {
	set    *evaluator.Set
	memory *evaluator.Memory
	at     evaluator.Context
}

var start = events.TimeOf(time.Date(2026, 1, 5, 0, 0, 0, 0, time.UTC))

func newDesk(policies ...*evaluator.Policy) *desk {
	set := evaluator.NewSet(policies...)
	return &desk{set, evaluator.NewMemory(set, nil), evaluator.Context{Workspace: "w", Time: start, Roster: new(evaluator.Roster)}}
}

func (d *desk) judge(call *events.Call) events.DecisionMade {
	input := d.set.Prepare(call)
	return d.set.Decide(&input, d.at, d.memory)
}

func (d *desk) decide(call *events.Call) events.DecisionMade {
	decision := d.judge(call)
	d.memory.Observe(&events.Record{Call: *call, Time: d.at.Time, Decision: decision.Decision, WentAhead: decision.WentAhead, Findings: decision.Findings, Annex: decision.Annex})
	return decision
}

// fired writes a decision as its verdict, and then the policy and rule of each finding.
func fired(d events.DecisionMade) string {
	words := []string{d.Decision.String()}
	for _, f := range d.Findings {
		words = append(words, f.PolicyID+"/"+f.RuleID)
	}
	return strings.Join(words, " ")
}
