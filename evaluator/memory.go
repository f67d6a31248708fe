package evaluator

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/evaluator/internal/window"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

// A Memory holds the counters of a set's limits. It is for one goroutine at a time.
type Memory struct {
	tracked
	onChange func(undo func())
	skew     events.Time
}

type tracked struct {
	counters map[string]*counter // by the key of what they count
	list     []*counter
	index    rule.Index
}

type counter struct {
	*window.Counter
	tally  *rule.Tally
	period func(now events.Time) (start, end events.Time) // by the calendar, if the tally goes by that

	// A new counter lacks the calls sealed before event gap, until Fill brings them. In the memory
	// that Gaps returns it is the other way round: the counter takes only those calls.
	gap     int64
	filling bool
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
	if m.onChange != nil {
		m.onChange(func() { m.tracked = before })
	}
}

// Skew says that from now on the times that m is given are this far ahead of the calendar's.
func (m *Memory) Skew(by events.Time) {
	before := m.skew
	if m.skew = by; m.onChange != nil {
		m.onChange(func() { m.skew = before })
	}
}

func (m *Memory) newCounter(t *rule.Tally, gap int64) *counter {
	width := (time.Duration(t.WindowSeconds) * time.Second).Microseconds()
	shape := window.Shape{Width: width, Steps: len(t.Steps), Sums: t.Amount != nil, MaxCalls: limit.CounterMaxCalls, MaxGroups: limit.CounterMaxSessions}
	c := &counter{tally: t, gap: gap}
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

// takes counts the calls from before a shadow version as they really went.
func (c *counter) takes(r *events.Record) bool {
	switch {
	case c.filling && r.Seq >= c.gap, !c.filling && slices.Contains(r.Spared, c.tally.Shadow):
		return false
	case c.tally.Attempts:
		return true
	case c.tally.Shadow != "" && !c.filling:
		return r.GoesAhead(ShadowVerdict(r, c.tally.Shadow))
	}
	return r.WentAhead
}

// Observe counts a call, whoever made it and whichever policies govern it. Calls come in the order
// of their times. It reports whether any counter took the call.
func (m *Memory) Observe(r *events.Record) (counted bool) {
	if len(m.list) == 0 {
		return false
	}
	var reader *rule.Reader
	action := value.Fold(r.ActionType)
	for _, i := range m.index.Find(action, new(rule.Scratch)) {
		c := m.list[i]
		if !c.takes(r) {
			continue
		}
		var amount value.Decimal
		if c.tally.Amount != nil {
			if reader == nil {
				reader = newReader(&r.Call, nil)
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
}

func (m *Memory) ready(t *rule.Tally) bool {
	c := m.counters[t.Key]
	return c != nil && c.gap == 0
}

// Ready reports whether every counter that s would read for this call is filled. If one is not,
// Decide blocks the call.
func (m *Memory) Ready(s *Set, in *Input) bool {
	if in.set != s {
		*in = s.Prepare(in.call)
	}
	for i := range in.hits {
		if l := in.hits[i].Limit; l != nil && !m.ready(l.Tally) {
			return false
		}
	}
	return true
}

// Gaps returns a memory in which to gather the calls that m's new counters lack, or nil if none
// lacks any. It shares nothing with m, so it can be filled while m goes on deciding. The calls that
// matter lie within lookback of now, and before event end.
func (m *Memory) Gaps() (older *Memory, lookback time.Duration, end int64) {
	for _, c := range m.list {
		if c.gap == 0 {
			continue
		}
		if older == nil {
			older = &Memory{tracked: tracked{counters: map[string]*counter{}}, skew: m.skew}
		}
		empty := older.newCounter(c.tally, c.gap)
		empty.filling = true
		older.add(empty)
		lookback, end = max(lookback, time.Duration(c.tally.WindowSeconds)*time.Second), max(end, c.gap)
	}
	return older, lookback, end
}

// Fill closes the gaps for which older was gathered, and uses it up. What it adds is history, so
// it is never undone.
func (m *Memory) Fill(older *Memory) {
	for _, gathered := range older.list {
		if c := m.counters[gathered.tally.Key]; c != nil && c.gap != 0 && c.gap == gathered.gap {
			c.Prepend(gathered.Counter)
			c.gap, gathered.gap = 0, 0
		}
	}
}

type savedCounter struct {
	Key string
	Gap int64
	window.Saved
}

// Save returns the counters as they stand at now, for Restore in the same build. It is a cache,
// not a format.
func (m *Memory) Save(now events.Time) ([]byte, error) {
	saved := make([]savedCounter, len(m.list))
	for i, c := range m.list {
		saved[i] = savedCounter{c.tally.Key, c.gap, c.Save(int64(now))}
	}
	var data bytes.Buffer
	err := gob.NewEncoder(&data).Encode(saved)
	return data.Bytes(), err
}

// Restore fills a new memory with what one for the same set saved.
func (m *Memory) Restore(data []byte) error {
	var saved []savedCounter
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&saved); err != nil {
		return fmt.Errorf("reading saved counters: %w", err)
	}
	if len(saved) != len(m.list) {
		return errOtherSet
	}
	for i, c := range m.list {
		if saved[i].Key != c.tally.Key {
			return errOtherSet
		}
		c.gap = saved[i].Gap
		if err := c.Restore(saved[i].Saved); err != nil {
			return err
		}
	}
	return nil
}

var errOtherSet = errors.New("the counters were saved for other policies")
