// Package scenario runs scenario files: dry runs with their own tools, agents, policies and clock.
// A run touches no workspace.
package scenario

import (
	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
)

// A Result is how the steps of one file went.
type Result struct {
	Passed   int                    `json:"passed"`
	Failed   int                    `json:"failed"`
	Steps    []Step                 `json:"steps"`
	Warnings []evaluator.Diagnostic `json:"warnings"`

	Policies []*evaluator.Policy `json:"-"`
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
	policies []*evaluator.Policy
	agents   map[string][]string // those that an admin has set, with their departments
	steps    []step
}

// Run reads a scenario and plays it. files holds the files that References names, and the packs
// of its Mandates. If the scenario or one of those is invalid, the error wraps every diagnostic.
func Run(name string, text []byte, files map[string]string) (*Result, error) {
	s, warnings, err := read(name, text, files)
	if err != nil {
		return nil, err
	}
	return s.play(name, warnings)
}

// Try plays a scenario that names no tools and no policies against one that has been compiled.
func Try(name string, text []byte, policy *evaluator.Policy) (*Result, error) {
	r := &reader{Report: &source.Report{File: name}, scenario: scenario{policies: []*evaluator.Policy{policy}, agents: map[string][]string{}}}
	if document := source.Parse(name, text, r.Report); r.Expect(document, value.Object, "a file of fixtures") {
		r.Keys(document, "a file of fixtures", "description", "start", "agents", "steps")
		r.readAgents(document.Get("agents"))
		r.readSteps(r.Need(document, "a file of fixtures", "steps"), r.readStart(document.Get("start")), true)
	}
	if err := r.Err(fault.Invalid); err != nil {
		return nil, err
	}
	return r.play(name, r.Warnings)
}

func (s *scenario) play(name string, warnings []evaluator.Diagnostic) (*Result, error) {
	result := &Result{Warnings: warnings, Policies: s.policies}
	set := evaluator.NewSet(s.policies...)
	var now *stage
	for i := range s.steps {
		step := &s.steps[i]
		if i == 0 || step.reset {
			now = &stage{scenario: s, set: set, memory: evaluator.NewMemory(set, nil), grants: grants{}, registered: map[string]bool{}}
		}
		d, failure, err := now.play(step)
		if err != nil {
			return nil, fault.Invalid.Errorf("%s:%d: %w", name, step.line, err)
		}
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
