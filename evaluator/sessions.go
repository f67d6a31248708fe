package evaluator

import (
	"errors"
	"strings"

	"github.com/writ-ledger/writ/evaluator/internal/session"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/keyed"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

// sessions are the agent sessions that some covenants read.
type sessions struct {
	filled[session.Sessions]
	*covenant
}

func newSessions(c *covenant, h history) *sessions {
	return &sessions{newFilled(h, (*session.Sessions).Continue), c}
}

func (m *Memory) trackSessions(s *Set, before map[string]*sessions, gap int64) {
	m.sessions = map[string]*sessions{}
	for _, c := range s.covenants {
		if c.key == "" || m.sessions[c.key] != nil {
			continue
		}
		if m.sessions[c.key] = before[c.key]; before[c.key] == nil {
			m.sessions[c.key] = newSessions(c, history{gap: gap})
		}
	}
}

// knows reports whether m has all that the covenant would read of an agent's sessions.
func (m *Memory) knows(c *covenant, agent string) bool {
	return !c.tracks(agent) || m.sessions[c.key] != nil && m.sessions[c.key].gap == 0
}

func (m *Memory) changed(undo func()) {
	if m.onChange != nil {
		m.onChange(undo)
	}
}

func (m *Memory) observeSessions(r *events.Record) (counted bool) {
	if len(m.sessions)+m.cases.Len() == 0 {
		return false
	}
	key := keyed.KeyOf(r.AgentID, r.SessionID)
	if put, found := m.cases.At(key, r.Time); found {
		put.Last, counted = r.Time, true
		m.changed(m.cases.Put(key, put))
	}
	for _, t := range m.sessions {
		if !t.tracks(r.AgentID) || t.filling && r.Seq >= t.gap {
			continue
		}
		var step *session.Step
		if t.takes(r, t.shadow, false) {
			step = m.stepOf(&r.Call, t.covenant)
		}
		undo := t.table.Observe(key, r.Time, step, t.gap != 0 && !t.filling)
		if counted = counted || undo != nil; t.filling {
			t.table.Sweep(t.table.Idle(r.Time))
		} else if undo != nil {
			t.changed(m, undo)
		}
	}
	return counted
}

// stepOf spares the call that was just decided a second reading.
func (m *Memory) stepOf(call *events.Call, c *covenant) *session.Step {
	tree, err := call.Tree()
	if err != nil {
		return &session.Step{Calls: 1}
	}
	known, action := m.lastSeen, value.Fold(call.ActionType)
	if known.tree != tree {
		known = views{tree: tree}
	}
	_, step := known.read(action, c.policy.Setting.FamiliesOf(action))
	return step
}

var errSessionsFull = fault.AtCapacity.Errorf("the workspace has reached its limit of %d agent sessions, or of %d MiB for their state; one is forgotten after %.0f idle days",
	limit.SessionsMaxCount, limit.SessionsMaxBytes/limit.MiB, limit.SessionMaxIdle.Hours()/24)

// RoomFor refuses a call that would take the agent sessions, or the roles that actors have held, past their limits, if it
// went ahead at now.
func (m *Memory) RoomFor(call *events.Call, now events.Time) error {
	for _, t := range m.sessions {
		if !t.tracks(call.AgentID) || !t.table.Full(now, true) {
			continue
		}
		s, found := t.table.At(keyed.KeyOf(call.AgentID, call.SessionID), now)
		if step := m.stepOf(call, t.covenant); !found || t.table.Full(now, false) && max(s.Read.Lacks(step.Read), s.Written.Lacks(step.Written)) > 0 {
			return errSessionsFull
		}
	}
	return m.roomForRoles(call)
}

// Case returns what has been put for an agent session, as a JSON object.
func (m *Memory) Case(agent, sessionID string, now events.Time) string {
	if put, found := m.cases.At(keyed.KeyOf(agent, sessionID), now); found {
		return put.Values
	}
	return "{}"
}

// RoomForCase refuses one that would take the cases past their limits.
func (m *Memory) RoomForCase(c *events.Case) error {
	old, found := m.cases.At(keyed.KeyOf(c.AgentID, c.SessionID), c.Time)
	if len(c.Values) > len(old.Values) && m.cases.Full(c.Time, !found) {
		return errSessionsFull
	}
	return nil
}

// PutCase replaces what has been put for an agent session. Cases and calls come in the order of their times.
func (m *Memory) PutCase(c *events.Case) error {
	if values, err := value.Parse([]byte(c.Values), limit.CallMaxLevels); err != nil || !values.Is(value.Object) {
		return errors.New("the case is not a JSON object")
	}
	m.changed(m.cases.Put(keyed.KeyOf(c.AgentID, c.SessionID), session.Case{Last: c.Time, Values: strings.Clone(c.Values)}))
	return nil
}
