package study_test

import (
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"testing"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/evaluator/internal/charter"
	"github.com/writ-ledger/writ/evaluator/internal/study"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/schemas"
)

func TestOnlyASumOfTheSameArgumentClosesASplit(t *testing.T) {
	read, _, err := schemas.Read("tools.yaml", []byte(`[{name: pay, inputSchema: {type: object, required: [amount, fee], properties: {amount: {type: number}, fee: {type: number}}}}]`), "")
	if err != nil {
		t.Fatal(err)
	}
	tools := schemas.Registry{}
	tools.Put(read[0])
	for summed, want := range map[string]bool{"amount": false, "fee": true} {
		p, _, err := evaluator.Compile("p.yaml", []byte(`{id: p, departments: [d], rules: [
			{id: a, type: argument, tool: pay, decision: block, conditions: {field: amount, operator: '>', value: 50}},
			{id: b, type: sequence, decision: block, conditions: {mode: sum, tool: pay, field: `+summed+`, max_sum: 900, period: day, scope: department, department_id: d}}]}`), tools)
		if err != nil {
			t.Fatal(err)
		}
		gaps, _ := p.Probe(tools)
		if got := slices.ContainsFunc(gaps, func(g study.Gap) bool { return g.ID == "split:a" }); got != want {
			t.Errorf("with a sum of %s, a split is found: %v, want %v", summed, got, want)
		}
	}
}

func TestTheSearchOfACharterEndsWithItsWork(t *testing.T) {
	form := charter.Form{DSL: "0.1", Agents: []charter.Agent{{ID: "a", ActorSource: "branch_id"}}}
	for i := range 50 {
		folder := fmt.Sprintf("/%d/", i)
		form.Agents[0].Tools = append(form.Agents[0].Tools, fmt.Sprint("t", i))
		form.Registry = append(form.Registry, charter.Entry{Category: "path_prefix", Value: folder, Scope: "tenant", ScopeID: "x"})
		form.Permissions.Deny = append(form.Permissions.Deny, charter.Permission{Action: charter.ToolCall, Resources: []string{folder + "a", folder + "b"}})
	}
	normal, _ := json.Marshal(form)
	c, err := charter.Load(normal, nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	engine := study.Engine{Work: 1000, Seat: func(study.Policy) study.Judge {
		return func([]study.Step) iter.Seq[*events.DecisionMade] { return func(func(*events.DecisionMade) bool) {} }
	}}
	allocations := testing.AllocsPerRun(1, func() {
		if _, complete := study.New(study.Policy{Policy: c.Policy, Charter: c, Normal: normal}, nil, engine).Probe(); complete {
			t.Error("the probes are complete")
		}
	})
	if allocations > 10_000 {
		t.Errorf("%d units of work took %.0f allocations", engine.Work, allocations)
	}
}
