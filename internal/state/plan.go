package state

import (
	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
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
		step.Advice = s.set.Advise(&step.Input, s.context(step.Call, now), s.memory, d, limit.PlanMaxSearches/len(steps))
		r := &events.Record{Call: *step.Call, Seq: s.Size(), Time: s.Steady(now), Decision: d.Decision, WentAhead: d.WentAhead, Findings: d.Findings, Annex: d.Annex}
		s.count(r)
		_ = s.useUp(r) // Decide has just found its approval unused
	}
	return true
}
