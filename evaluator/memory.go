package evaluator

import (
	"time"

	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/evaluator/internal/session"
	"github.com/writ-ledger/writ/evaluator/internal/window"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

// A Memory holds the counters of a set's limits, and the agent sessions that its contracts read. It
// is for one goroutine at a time.
type Memory struct {
	tracked
	onChange func(undo func())
	skew     events.Time
	cases    session.Table[session.Case]
	lastSeen views // by Decide
}

type tracked struct {
	counters map[string]*counter // by the key of what they count
	list     []*counter
	index    rule.Index
	sessions map[string]*sessions // likewise
	roles    map[string]*roles
}

type counter struct {
	*window.Counter
	tally  *rule.Tally
	period func(now events.Time) (start, end events.Time) // by the calendar, if the tally goes by that
	history
}

// NewMemory returns a memory with no history for the limits of s. If onChange is not nil, it is
// handed the undoing of each later change, to be run in reverse order.
func NewMemory(s *Set, onChange func(undo func())) *Memory {
	m := new(Memory)
	m.Track(s, 0)
	m.onChange = onChange
	return m
}

// Track makes m keep the counters that s needs and no others. A counter that it did not have is
// taken to lack the calls before event gap; 0 means that there were none.
func (m *Memory) Track(s *Set, gap int64) {
	before := m.tracked
	m.tracked = tracked{counters: map[string]*counter{}}
	for _, e := range s.entries {
		if e.Limit == nil || m.counters[e.Limit.Tally.Key] != nil {
			continue
		}
		c := before.counters[e.Limit.Tally.Key]
		if c == nil {
			c = m.newCounter(e.Limit.Tally, gap)
		}
		m.add(c)
	}
	m.trackSessions(s, before.sessions, gap)
	m.trackRoles(s, before.roles, gap)
	m.changed(func() { m.tracked = before })
}

// Skew says that from now on the times that m is given are this far ahead of the calendar's.
func (m *Memory) Skew(by events.Time) {
	before := m.skew
	m.skew = by
	m.changed(func() { m.skew = before })
}

func (m *Memory) newCounter(t *rule.Tally, gap int64) *counter {
	width := (time.Duration(t.WindowSeconds) * time.Second).Microseconds()
	shape := window.Shape{Width: width, Steps: len(t.Steps), Sums: t.Amount != nil, MaxCalls: limit.CounterMaxCalls, MaxGroups: limit.CounterMaxSessions}
	c := &counter{tally: t, history: history{gap: gap}}
	if t.Period != nil {
		var start, end events.Time
		c.period = func(now events.Time) (events.Time, events.Time) {
			if now -= m.skew; now < start || now >= end {
				start, end = t.Period.Around(now)
			}
			return start, end
		}
		shape.Edge = func(now int64) int64 {
			start, _ := c.period(events.Time(now))
			return int64(start+m.skew) - 1
		}
	}
	c.Counter = window.New(shape)
	return c
}

func (t *tracked) add(c *counter) {
	t.index.Add(c.tally.Actions, len(t.list))
	t.counters[c.tally.Key], t.list = c, append(t.list, c)
}

func (c *counter) key(call *events.Call) window.Key {
	switch c.tally.By {
	case rule.Session:
		return window.Key{Agent: call.AgentID, Session: call.SessionID}
	case rule.Workspace:
		return window.Key{}
	default:
		return window.Key{Agent: call.AgentID}
	}
}

// Observe counts a call, whoever made it and whichever policies govern it. Calls come in the order
// of their times. It reports whether anything took the call.
func (m *Memory) Observe(r *events.Record) (counted bool) {
	counted = m.observeSessions(r)
	if counted = m.observeRoles(r) || counted; len(m.list) == 0 {
		return counted
	}
	var reader *rule.Reader
	action := value.Fold(r.ActionType)
	for _, i := range m.index.Find(action, new(rule.Scratch)) {
		c := m.list[i]
		if !c.takes(r, c.tally.Shadow, c.tally.Attempts) {
			continue
		}
		var amount value.Decimal
		if c.tally.Amount != nil {
			if reader == nil {
				reader = newReader(&r.Call)
			}
			if reader != nil {
				amount, _ = c.tally.Measure(reader)
			}
			if amount.Sign() == 0 {
				continue
			}
		}
		// A call that fits several steps is added for the last first, so that it cannot follow itself.
		for key, step := c.key(&r.Call), max(len(c.tally.Steps), 1)-1; step >= 0; step-- {
			if key.Step = step; c.tally.Steps != nil && !c.tally.Steps[step].Match(action) {
				continue
			}
			mark := c.Add(key, int64(r.Time), amount)
			if counted = true; m.onChange != nil {
				m.onChange(func() { c.Undo(mark) })
			}
		}
	}
	if reader != nil {
		reader.Release()
	}
	return counted
}

// Forget frees the calls that no decision at now or later can rest on. No earlier change can be
// undone after it.
func (m *Memory) Forget(now events.Time) {
	for _, c := range m.list {
		c.Trim(int64(now))
	}
	for _, t := range m.sessions {
		t.settle(0)
		t.table.Sweep(t.table.Idle(now))
	}
	for _, t := range m.roles {
		t.settle(0)
		t.table.Sweep(nil)
	}
	m.cases.Sweep(m.cases.Idle(now))
}
