package state

import (
	"fmt"
	"slices"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
)

// A Grant is break-glass whose end has not been sealed: a request until Opened is set.
type Grant struct {
	ID string
	events.BreakGlassRequested
	RequestedAt events.Time

	Opened   events.BreakGlassOpened
	OpenedAt events.Time
	Deadline events.Time // steady
}

func grantKey(agent, task string) string { return agent + "\n" + task }

// Grants returns all of them, by agent and task. Some may be past their deadlines.
func (s *State) Grants() []*Grant { return slices.Collect(inOrder(s.grants)) }

// GrantFor returns that of an agent and a task, or nil.
func (s *State) GrantFor(agent, task string) *Grant { return s.grants[grantKey(agent, task)] }

// Grant returns the one with that id, or nil.
func (s *State) Grant(id string) *Grant {
	for _, g := range s.grants {
		if g.ID == id {
			return g
		}
	}
	return nil
}

// Overdue returns those that have expired by the event time now.
func (s *State) Overdue(now events.Time) []*Grant {
	if now = s.Steady(now); len(s.grants) == 0 || now < s.NextDeadline {
		return nil
	}
	return slices.DeleteFunc(s.Grants(), func(g *Grant) bool { return now < g.Deadline })
}

// RoomForGrant refuses a request past the limit.
func (s *State) RoomForGrant(agent string) error {
	own := 0
	for _, g := range s.grants {
		if g.AgentID == agent {
			own++
		}
	}
	if len(s.grants) >= limit.BreakGlassMaxCount || own >= limit.AgentMaxGrants {
		return fault.AtCapacity.Errorf("no more break-glass can be asked for until some has ended: the limit is %d, and %d for one agent", limit.BreakGlassMaxCount, limit.AgentMaxGrants)
	}
	return nil
}

// lent returns what a call may use at the steady time now, or nil.
func (s *State) lent(agent, task string, now events.Time) *evaluator.Grant {
	if g := s.GrantFor(agent, task); g != nil && g.OpenedAt != 0 && now < g.Deadline {
		return &evaluator.Grant{ID: g.ID, CharterID: g.CharterID, Tools: g.Opened.Tools}
	}
	return nil
}

func (s *State) applyBreakGlass(e *events.Event, body events.Body) error {
	now := s.Steady(e.Time)
	switch b := body.(type) {
	case *events.BreakGlassRequested:
		put(s, s.grants, grantKey(b.AgentID, b.TaskID), &Grant{ID: e.ID, BreakGlassRequested: *b, RequestedAt: e.Time, Deadline: now.Add(limit.BreakGlassOpenWait)})
	case *events.BreakGlassOpened:
		old := s.GrantFor(b.AgentID, b.TaskID)
		if old == nil || old.ID != b.GrantID || old.OpenedAt != 0 {
			return fmt.Errorf("%s is no request that waits", b.GrantID)
		}
		g := *old
		g.Opened, g.OpenedAt, g.Deadline = *b, e.Time, now+events.Time(b.Seconds*1e6)
		put(s, s.grants, grantKey(b.AgentID, b.TaskID), &g)
		s.noteInTask(b.CharterID, b.TaskID, e)
	case *events.BreakGlassClosed:
		if old := s.GrantFor(b.AgentID, b.TaskID); old == nil || old.ID != b.GrantID {
			return fmt.Errorf("%s has ended already", b.GrantID)
		}
		remove(s, s.grants, grantKey(b.AgentID, b.TaskID))
	}
	s.NextDeadline = 0
	for _, g := range s.grants {
		if s.NextDeadline == 0 || g.Deadline < s.NextDeadline {
			s.NextDeadline = g.Deadline
		}
	}
	return nil
}
