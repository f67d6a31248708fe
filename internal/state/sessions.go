package state

import "github.com/writ-ledger/writ/events"

// RoomForSession refuses a call that would take the agent sessions past their limits.
func (s *State) RoomForSession(call *events.Call, now events.Time) error {
	return s.memory.RoomFor(call, s.Steady(now))
}

// Case returns what admins have put for an agent session, as a JSON object.
func (s *State) Case(agent, session string, now events.Time) string {
	return s.memory.Case(agent, session, s.Steady(now))
}

// RoomForCase refuses one that would take the cases past their limits.
func (s *State) RoomForCase(b *events.CaseSet, now events.Time) error {
	return s.memory.RoomForCase(s.caseOf(b, now))
}

func (s *State) applyCase(e *events.Event, b *events.CaseSet) error {
	return s.memory.PutCase(s.caseOf(b, e.Time))
}

func (s *State) caseOf(b *events.CaseSet, now events.Time) *events.Case {
	return &events.Case{Time: s.Steady(now), AgentID: b.AgentID, SessionID: b.SessionID, Values: string(b.Payload)}
}
