package session

import (
	"time"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/keyed"
	"github.com/writ-ledger/writ/internal/limit"
)

type entry[V any] interface {
	keyed.Entry[V]
	last() events.Time
}

// A Table has something for each agent session, until that has been idle for too long.
type Table[V entry[V]] struct {
	keyed.Table[V]
	swept events.Time
}

// Idle returns the test for an entry that no call at now or later will find.
func (*Table[V]) Idle(now events.Time) func(V) bool {
	return func(v V) bool { return v.last() <= now.Add(-limit.SessionMaxIdle) }
}

// At returns the entry that a call at now finds.
func (t *Table[V]) At(key keyed.Key, now events.Time) (v V, found bool) {
	if v, found = t.Get(key); !found || t.Idle(now)(v) {
		return *new(V), false
	}
	return v, true
}

// Full reports whether the table must refuse a new entry or, if that is not what is asked for, a larger one.
func (t *Table[V]) Full(now events.Time, isNew bool) bool {
	full := func() bool { return t.Bytes() >= limit.SessionsMaxBytes || isNew && t.Len() >= limit.SessionsMaxCount }
	if full() && now > t.swept.Add(time.Minute) {
		// Another writer may yet win with an earlier time, so the sweep stays well behind now.
		t.swept = now
		t.SweepAll(t.Idle(now.Add(-2 * limit.ClockMaxBehind)))
	}
	return full()
}

// Sessions is a table of counts.
type Sessions struct{ Table[Session] }

// Observe takes a call, whose step is nil if it did not go ahead. The undo is nil if nothing changed.
//
// While the table lacks earlier calls it must be told so with partial: it then notes even a call
// that was stopped, which may be what keeps an earlier session alive.
func (t *Sessions) Observe(key keyed.Key, now events.Time, step *Step, partial bool) (undo func()) {
	s, found := t.At(key, now)
	if !found && partial {
		s.First = now
	} else if !found && step == nil {
		return nil
	}
	if step != nil {
		s = s.plus(step)
	}
	s.Last = now
	return t.Put(key, s)
}

// Continue adds the calls that later has seen, all of which came after t's.
func (t *Sessions) Continue(later *Sessions) {
	for key, next := range later.All() {
		if s, found := t.At(key, next.First); found {
			t.Put(key, s.plus(&next))
		} else if next.First = 0; next.Calls > 0 {
			t.Put(key, next)
		}
	}
}
