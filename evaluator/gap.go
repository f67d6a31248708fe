package evaluator

import (
	"math"
	"slices"
	"time"

	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/events"
)

// An agent session may be of any age.
const allHistory time.Duration = math.MaxInt64

// history says which calls a counter, or a table of sessions, is to take.
type history struct {
	// A new one lacks the calls sealed before event gap, until Fill brings them. In the memory that
	// Gaps returns it is the other way round: it takes only those calls.
	gap     int64
	filling bool
}

// takes counts the calls from before a shadow version as they really went.
func (h history) takes(r *events.Record, shadow string, attempts bool) bool {
	switch {
	case h.filling && r.Seq >= h.gap, !h.filling && slices.Contains(r.Spared, shadow):
		return false
	case attempts:
		return true
	case shadow != "" && !h.filling:
		return r.GoesAhead(ShadowVerdict(r, shadow))
	}
	return r.WentAhead
}

// A filled table is one that gets its older calls from Fill.
type filled[T any] struct {
	table *T
	history
	join func(older, later *T)

	// An undo restores an entry as it was, so the older calls wait until nothing can be undone.
	undoable int
	older    *T
}

func newFilled[T any](h history, join func(older, later *T)) filled[T] {
	return filled[T]{table: new(T), history: h, join: join}
}

func (f *filled[T]) changed(m *Memory, undo func()) {
	if m.onChange != nil {
		f.undoable++
		m.onChange(func() { undo(); f.undoable-- })
	}
}

func (f *filled[T]) fill(gathered *filled[T]) {
	if f.gap != 0 && f.gap == gathered.gap {
		f.older, gathered.gap = gathered.table, 0
		f.settle(f.undoable)
	}
}

func (f *filled[T]) settle(undoable int) {
	if f.undoable = undoable; f.older != nil && undoable == 0 {
		f.join(f.older, f.table)
		f.table, f.older, f.gap = f.older, nil, 0
	}
}

func (m *Memory) ready(t *rule.Tally) bool {
	c := m.counters[t.Key]
	return c != nil && c.gap == 0
}

// Ready reports whether all that s would read for this call is filled. If it is not,
// Decide blocks the call.
func (m *Memory) Ready(s *Set, in *Input, roster *Roster) bool {
	if in.set != s {
		*in = s.Prepare(in.call)
	}
	for i := range in.hits {
		if l := in.hits[i].Limit; l != nil && !m.ready(l.Tally) {
			return false
		}
	}
	agent := in.call.AgentID
	if c := s.charterOf[agent]; c != nil && !m.knowsRoles(c) {
		return false
	}
	return !slices.ContainsFunc(s.covenants, func(c *covenant) bool {
		return !m.knows(c, agent) && c.policy.Governs(agent, roster.Departments(agent))
	})
}

// Gaps returns a memory in which to gather the calls that m's new counters and agent sessions lack, or
// nil if none lacks any. It shares nothing with m, so it can be filled while m goes on deciding. The calls that
// matter lie within lookback of now, and before event end.
func (m *Memory) Gaps() (older *Memory, lookback time.Duration, end int64) {
	older = &Memory{tracked: tracked{counters: map[string]*counter{}, sessions: map[string]*sessions{}, roles: map[string]*roles{}}, skew: m.skew}
	for key, t := range m.sessions {
		if t.gap != 0 {
			older.sessions[key] = newSessions(t.covenant, history{t.gap, true})
			lookback, end = allHistory, max(end, t.gap)
		}
	}
	for key, t := range m.roles {
		if t.gap != 0 {
			older.roles[key] = newRoles(t.Charter, history{t.gap, true})
			lookback, end = allHistory, max(end, t.gap)
		}
	}
	for _, c := range m.list {
		if c.gap == 0 {
			continue
		}
		empty := older.newCounter(c.tally, c.gap)
		empty.filling = true
		older.add(empty)
		lookback, end = max(lookback, time.Duration(c.tally.WindowSeconds)*time.Second), max(end, c.gap)
	}
	if end == 0 {
		return nil, 0, 0
	}
	return older, lookback, end
}

// Fill closes the gaps for which older was gathered, and uses it up. What it adds is history, so
// it is never undone. A table with a change that could still be undone is filled by the next Forget.
func (m *Memory) Fill(older *Memory) {
	for key, gathered := range older.sessions {
		if t := m.sessions[key]; t != nil {
			t.fill(&gathered.filled)
		}
	}
	for key, gathered := range older.roles {
		if t := m.roles[key]; t != nil {
			t.fill(&gathered.filled)
		}
	}
	for _, gathered := range older.list {
		if c := m.counters[gathered.tally.Key]; c != nil && c.gap != 0 && c.gap == gathered.gap {
			c.Prepend(gathered.Counter)
			c.gap, gathered.gap = 0, 0
		}
	}
}
