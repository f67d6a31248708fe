package workspace

import (
	"cmp"
	"context"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/gate"
	"github.com/writ-ledger/writ/internal/state"
)

// A Preflight is how a plan would go now. It reserves nothing.
type Preflight struct {
	Decision events.Verdict `json:"decision" jsonschema:"The strictest of the steps'"`
	Steps    []PlannedStep  `json:"steps"`
}

// A PlannedStep is the answer that a call would get after those before it.
type PlannedStep struct {
	AgentID    string              `json:"agent_id"`
	ActionType string              `json:"action_type"`
	Decision   events.Verdict      `json:"decision"`
	Reasoning  string              `json:"reasoning"`
	Findings   []events.Finding    `json:"policies_triggered"`
	Limits     []events.LimitState `json:"collective_limits"`
	events.Annex
	Advice []evaluator.Advice `json:"what_it_would_take"`
}

// Preflight decides a plan, and writes nothing.
func (w *Workspace) Preflight(ctx context.Context, c *Caller, calls []*events.Call) (*Preflight, error) {
	steps, set, bytes := make([]state.Step, len(calls)), w.hint(), 0
	for i, call := range calls {
		if err := c.mayActAs(call.AgentID); err != nil {
			return nil, err
		}
		steps[i], bytes = state.Step{Call: call, Input: set.Prepare(call)}, bytes+len(call.Payload)
	}
	inquiries := make([]inquiry, len(steps))
	for fills, planned := 0, false; ; {
		errs, err := w.gate.DoAll(ctx, bytes, func(tx *gate.Tx) (err error) {
			if err := w.admit(tx, c); err != nil {
				return err
			}
			set = tx.State.Set()
			w.set.Store(set)
			planned, err = tx.State.Plan(steps, tx.Time, w.taggerFor(c))
			return cmp.Or(err, tx.CheckClock())
		})
		if err == nil {
			err = errs[0]
		}
		if err == nil && planned {
			open := openSteps(set, steps, inquiries)
			if open == nil {
				break
			}
			err = w.inquire(ctx, open)
			for i := range steps {
				steps[i].Answers = inquiries[i].answers
			}
		} else if err == nil {
			err, fills = w.fill(ctx, fills), fills+1
		}
		if err != nil {
			return nil, err
		}
	}
	result := &Preflight{Decision: events.Allow}
	for _, step := range steps {
		d := &step.Decision
		if c.Role == Agent {
			d.Annex = untold(d.Annex)
		}
		result.Decision = min(result.Decision, d.Decision)
		result.Steps = append(result.Steps, PlannedStep{step.Call.AgentID, step.Call.ActionType, d.Decision, d.Reasoning, d.Findings, d.Limits, d.Annex, step.Advice()})
	}
	return result, nil
}
