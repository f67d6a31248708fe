// Package scenario runs scenario files: dry runs with their own tools, agents, policies and clock.
// A run touches no workspace.
package scenario

import (
	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

// A Result is how the steps of one file went.
type Result struct {
	Passed   int                    `json:"passed"`
	Failed   int                    `json:"failed"`
	Steps    []Step                 `json:"steps"`
	Warnings []evaluator.Diagnostic `json:"warnings"`
}

// A Step is one call, and whether it went as expected.
type Step struct {
	Step       int              `json:"step"` // from 1
	Line       int              `json:"line"`
	Name       string           `json:"name,omitempty"`
	AgentID    string           `json:"agent_id"`
	ActionType string           `json:"action_type"`
	Decision   events.Verdict   `json:"decision"`
	Reasoning  string           `json:"reasoning"`
	Findings   []events.Finding `json:"policies_triggered"`
	Shadow     []events.Finding `json:"shadow_findings,omitempty"`
	Facts      []events.Facts   `json:"facts,omitempty"`
	Permission string           `json:"permission,omitempty"` // the rule of a charter that allowed it
	Failure    string           `json:"failure,omitempty"`    // the expectation that was not met
}

type scenario struct {
	policies   []*evaluator.Policy
	roster     evaluator.Roster
	registered map[string]bool
	steps      []step
}

// Run reads a scenario and plays it. files holds the files that References names, and the packs
// of its Mandates. If the scenario or one of those is invalid, the error wraps every diagnostic.
func Run(name string, text []byte, files map[string]string) (*Result, error) {
	s, warnings, err := read(name, text, files)
	if err != nil {
		return nil, err
	}
	result := &Result{Warnings: warnings}
	set := evaluator.NewSet(s.policies...)
	memory, grants := evaluator.NewMemory(set, nil), grants{}
	for i, step := range s.steps {
		if step.putCase != nil {
			c := &events.Case{Time: step.time, AgentID: step.call.AgentID, SessionID: step.call.SessionID}
			if c.Values, err = value.Patch(memory.Case(c.AgentID, c.SessionID, c.Time), step.putCase, limit.CaseMaxBytes); err == nil {
				err = memory.PutCase(c)
			}
			if err != nil {
				return nil, fault.Invalid.Errorf("%s:%d: the case: %w", name, step.line, err)
			}
		}
		input := set.Prepare(step.call)
		grant, err := grants.at(set, &step, input.Task())
		if err != nil {
			return nil, fault.Invalid.Errorf("%s:%d: %w", name, step.line, err)
		}
		d := set.Decide(&input, evaluator.Context{Grant: grant, Workspace: "scenario", Time: step.time, Roster: &s.roster, Registered: s.registered[step.call.AgentID], OnEscalate: step.call.OnEscalate}, memory)
		if !s.roster.Has(step.call.AgentID) {
			s.roster.Set(step.call.AgentID, nil)
		}
		memory.Observe(&events.Record{Call: *step.call, Seq: int64(i + 1), Time: step.time, Decision: d.Decision, WentAhead: d.WentAhead, Findings: d.Findings, Annex: d.Annex})

		failure := step.judge(&d)
		permission := ""
		if d.Evidence != nil {
			permission = d.Evidence.Permission
		}
		result.Steps = append(result.Steps, Step{i + 1, step.line, step.name, step.call.AgentID, step.call.ActionType, d.Decision, d.Reasoning, d.Findings, d.Shadow, d.Facts, permission, failure})
		if failure != "" {
			result.Failed++
		} else if step.expects() {
			result.Passed++
		}
	}
	return result, nil
}
