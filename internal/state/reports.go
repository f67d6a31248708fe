package state

import (
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/keyed"
)

// HasOutcome reports whether a decision's outcome is remembered at the event time now.
func (s *State) HasOutcome(decisionID string, now events.Time) bool {
	_, ok := s.outcomes.find(keyed.KeyOf("", decisionID), s.Steady(now))
	return ok
}

func (s *State) applyOutcome(e *events.Event, b *events.OutcomeRecorded) {
	if b.Evidence != nil {
		s.noteInTask(b.Evidence.CharterID, b.Evidence.TaskID, e)
	}
	s.onRollback(s.outcomes.add(keyed.KeyOf("", b.DecisionID), e.Seq, s.Steady(e.Time)))
}

// Sent returns the event from which a webhook's endpoint has yet to be told, or 0 for a new one.
func (s *State) Sent(endpoint string) int64 { return s.sent[endpoint] }
