package state

import (
	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
)

// Budgets is the set's, at the event time now.
func (s *State) Budgets(now events.Time, from int) (budgets func() []evaluator.Budget, next int) {
	return s.set.Budgets(s.memory, evaluator.Context{Workspace: s.workspace, Time: s.Steady(now), Roster: &s.roster}, from)
}

// Counts say how much a workspace holds.
type Counts struct {
	Agents, Tools int
	Policies      int // that have not been retired
	Escalations   int // that are pending
}

// Counts returns them at the event time now.
func (s *State) Counts(now events.Time) Counts {
	n := Counts{Agents: len(s.agents), Tools: len(s.tools)}
	for _, p := range s.policies {
		if !p.Retired {
			n.Policies++
		}
	}
	now = s.Steady(now)
	for _, e := range s.escalations.open {
		if e.StatusAt(now) == Pending {
			n.Escalations++
		}
	}
	return n
}
