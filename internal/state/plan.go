package state

import (
	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
)

// A Step is a call of a plan. Plan fills in all but the first three fields.
type Step struct {
	Call    *events.Call
	Input   evaluator.Input
	Answers []events.GuardAnswer

	Stored   *events.Call
	Decision events.DecisionMade
	Advice   func() []evaluator.Advice // needs no State
}

// Plan decides each step as if those before it had been made, and then takes it all back. It fails
// as Stored and Decide do.
func (s *State) Plan(steps []Step, now events.Time, tagger Tagger) (ok bool, err error) {
	defer s.Rollback(s.Mark())
	for i := range steps {
		step := &steps[i]
		stored, err := s.Stored(step.Call, now, tagger)
		if err != nil {
			return false, err
		}
		step.Stored = stored
		if step.Decision, ok = s.Decide(stored, &step.Input, now, step.Answers...); !ok {
			return false, nil
		}
		d := &step.Decision
		step.Advice = s.set.Advise(&step.Input, s.context(step.Call, now), s.memory, d, limit.PlanMaxSearches/len(steps))
		r := &events.Record{Call: *stored, Seq: s.Size(), Time: s.Steady(now), Decision: d.Decision, WentAhead: d.WentAhead, Findings: d.Findings, Annex: d.Annex}
		s.count(r)
		_ = s.useUp(r) // Decide has just found its approval unused
	}
	return true, nil
}
