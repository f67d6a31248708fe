package state

import (
	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
)

// A Step is a call of a plan. Plan fills in all but the first two fields.
type Step struct {
	Call  *events.Call
	Input evaluator.Input

	Decision events.DecisionMade
	Advice   func() []evaluator.Advice // needs no State
}

// Plan decides each step as if those before it had been made, and then takes it all back. It fails
// as Decide does.
func (s *State) Plan(steps []Step, now events.Time) (ok bool) {
	defer s.Rollback(s.Mark())
	for i := range steps {
		step := &steps[i]
		if step.Decision, ok = s.Decide(step.Call, &step.Input, now); !ok {
			return false
		}
		d := &step.Decision
		step.Advice = s.set.Advise(&step.Input, s.context(step.Call, now), s.memory, d)
		s.count(&events.Record{Call: *step.Call, Seq: s.Size(), Time: s.Steady(now), Decision: d.Decision, WentAhead: d.WentAhead, Findings: d.Findings, Annex: d.Annex})
		if d.Approval != nil && d.Decision != events.Block {
			_ = s.changeEscalation(d.Approval.EscalationID, Approved, s.Steady(now), func(e *Escalation) { e.Status = Used }) // Decide has just found it so
		}
	}
	return true
}
