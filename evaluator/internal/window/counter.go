// Package window keeps exact sliding-window totals in memory.
//
// A Counter is one queue of calls in order of time, with a running total for each group. A cursor
// marks where the window begins, and moving it adjusts the totals, so a reading costs the same
// however many calls and groups there are. The cursor moves back as well as forth, which lets a
// writer that lost a race undo its calls and read an earlier time.
package window

import (
	"math"
	"sort"
	"strings"

	"github.com/writ-ledger/writ/internal/value"
)

// A Key names a group. A counter for a whole workspace has only the zero Key.
type Key struct {
	Agent, Session string
	Step           int // of an ordered sequence
}

// A Total is what a group did within the window.
type Total struct {
	Count int64
	Sum   value.Decimal
}

// A Shape is what never changes about a counter. Times are in any one unit.
type Shape struct {
	Width     int64
	Edge      func(now int64) int64 // unless it is nil, the window is (Edge(now), now], which lies within Width
	Steps     int                   // of an ordered sequence, whose groups know the places of their calls
	Sums      bool
	MaxCalls  int
	MaxGroups int
}

// A Counter is for one goroutine at a time.
type Counter struct {
	shape Shape

	// The queue, as parallel slices: 12 bytes a call, and 8 more for an amount.
	times   []int64
	owners  []uint32
	amounts amounts
	cursor  int   // the calls before it have left the window
	base    int64 // how many have left the queue

	groups []group
	index  map[Key]uint32
	free   []uint32
	active int // groups with a call in the window

	// The times of the last calls that could not be held, for want of room for a call or for a
	// group. Until those leave the window, the totals that they belong to are unknown.
	lostCall, lostGroup int64

	// Totals by cohort, kept once a department has been asked for, and good for one roster version.
	roster   *Roster
	version  int
	byCohort map[*cohort]*Total

	// An ordered sequence keeps places by cohort instead, good for the roster version linked.
	links  map[link][]int64
	linked int
}

type group struct {
	key    Key
	total  Total
	held   int     // its calls in the queue, in the window or not
	cohort *Total  // its share of byCohort
	places []int64 // of its calls, counted from the first that was ever in the queue
}

const never = math.MinInt64

// New returns an empty counter.
func New(shape Shape) *Counter {
	return &Counter{shape: shape, index: map[Key]uint32{}, lostCall: never, lostGroup: never}
}

// edge returns the latest time that is not in the window.
func (c *Counter) edge(now int64) int64 {
	if c.shape.Edge != nil {
		return c.shape.Edge(now)
	}
	return now - c.shape.Width
}

// kept returns the first call that a window ending at now, or later, could hold.
func (c *Counter) kept(now int64) int {
	if c.seek(now); c.shape.Edge == nil {
		return c.cursor
	}
	return sort.Search(c.cursor, func(i int) bool { return c.times[i] > now-c.shape.Width })
}

// seek makes the window end at now.
func (c *Counter) seek(now int64) {
	edge := c.edge(now)
	for ; c.cursor < len(c.times) && c.times[c.cursor] <= edge; c.cursor++ {
		c.count(c.cursor, -1)
	}
	for ; c.cursor > 0 && c.times[c.cursor-1] > edge; c.cursor-- {
		c.count(c.cursor-1, 1)
	}
}

// count adds call i of the queue to its totals, or takes it out of them.
func (c *Counter) count(i int, sign int64) {
	g := &c.groups[c.owners[i]]
	if g.total.Count == 0 || g.total.Count+sign == 0 {
		c.active += int(sign)
	}
	for _, total := range [...]*Total{&g.total, g.cohort} {
		if total == nil {
			continue
		}
		if total.Count += sign; c.shape.Sums && sign > 0 {
			total.Sum = total.Sum.Add(c.amounts.at(i))
		} else if c.shape.Sums {
			total.Sum = total.Sum.Sub(c.amounts.at(i))
		}
	}
}

func (c *Counter) noRoomForCall() bool { return len(c.times)-c.cursor >= c.shape.MaxCalls }

func (c *Counter) noRoomForGroup(now int64) bool {
	return c.active >= c.shape.MaxGroups || c.lostGroup > c.edge(now)
}

// Total returns what one group did in the window that ends at now. full says that the counter has
// no room for this group's next call, or has had to leave out a call that may belong in the total.
func (c *Counter) Total(key Key, now int64) (total Total, full bool) {
	c.seek(now)
	if i, ok := c.index[key]; ok {
		total = c.groups[i].total
	}
	return total, c.noRoomForCall() || c.lostCall > c.edge(now) || total.Count == 0 && c.noRoomForGroup(now)
}

// TotalOf is Total for the members of a circle, in a counter whose groups are agents.
func (c *Counter) TotalOf(circle *Circle, now int64) (total Total, full bool) {
	c.seek(now)
	if c.roster != circle.roster || c.version != c.roster.version {
		c.roster, c.version, c.byCohort = circle.roster, circle.roster.version, map[*cohort]*Total{}
		for _, i := range c.index {
			if g := &c.groups[i]; c.enrol(g) {
				g.cohort.Count, g.cohort.Sum = g.cohort.Count+g.total.Count, g.cohort.Sum.Add(g.total.Sum)
			}
		}
	}
	for _, members := range circle.cohorts {
		if part := c.byCohort[members]; part != nil {
			total = Total{total.Count + part.Count, total.Sum.Add(part.Sum)}
		}
	}
	return total, c.noRoomForCall() || max(c.lostCall, c.lostGroup) > c.edge(now)
}

// enrol points g at the total of its agent's cohort, if it has one.
func (c *Counter) enrol(g *group) bool {
	g.cohort = nil
	if members := c.roster.agents[g.key.Agent]; members != nil {
		if c.byCohort[members] == nil {
			c.byCohort[members] = new(Total)
		}
		g.cohort = c.byCohort[members]
	}
	return g.cohort != nil
}

// A Mark undoes one Add.
type Mark struct {
	held                bool
	lostCall, lostGroup int64
}

// Add counts a call. now is not before the time of any call in the counter.
func (c *Counter) Add(key Key, now int64, amount value.Decimal) Mark {
	mark := Mark{false, c.lostCall, c.lostGroup}
	switch total, _ := c.Total(key, now); {
	case c.noRoomForCall():
		c.lostCall = now
	case total.Count == 0 && c.noRoomForGroup(now):
		c.lostGroup = now
	default:
		c.push(key, now, amount)
		mark.held = true
	}
	return mark
}

func (c *Counter) push(key Key, now int64, amount value.Decimal) {
	i, known := c.index[key]
	if !known {
		if last := len(c.free) - 1; last >= 0 {
			i, c.free = c.free[last], c.free[:last]
		} else {
			i, c.groups = uint32(len(c.groups)), append(c.groups, group{})
		}
		// The key's strings may be parts of a whole call, which must not be kept alive.
		key = Key{strings.Clone(key.Agent), strings.Clone(key.Session), key.Step}
		c.groups[i].key, c.index[key] = key, i
		if c.byCohort != nil {
			c.enrol(&c.groups[i])
		}
	}
	c.groups[i].held++
	c.times, c.owners = append(c.times, now), append(c.owners, i)
	if c.shape.Sums {
		c.amounts.push(amount)
	}
	last := len(c.times) - 1
	c.count(last, 1)
	c.track(last, func(places []int64) []int64 { return append(places, c.base+int64(last)) })
}

// Undo takes back the latest Add that has not been undone.
func (c *Counter) Undo(mark Mark) {
	if !mark.held {
		c.lostCall, c.lostGroup = mark.lostCall, mark.lostGroup
		return
	}
	last := len(c.times) - 1
	if c.cursor <= last {
		c.count(last, -1)
	}
	c.cursor = min(c.cursor, last)
	c.track(last, func(places []int64) []int64 { return places[:len(places)-1] })
	c.release(c.owners[last])
	c.keep(0, last)
}

// Trim frees the calls that no window ending at now or later holds. No earlier Add can be undone after it.
func (c *Counter) Trim(now int64) {
	gone := c.kept(now)
	for i, owner := range c.owners[:gone] {
		c.track(i, func(places []int64) []int64 { return places[1:] })
		c.release(owner)
	}
	c.keep(gone, len(c.times))
	if c.cursor, c.base = c.cursor-gone, c.base+int64(gone); len(c.times) == 0 && len(c.groups) > 0 {
		lostCall, lostGroup := c.lostCall, c.lostGroup
		*c = *New(c.shape) // give back what a burst took
		c.lostCall, c.lostGroup = lostCall, lostGroup
	}
}

func (c *Counter) keep(from, to int) {
	c.times, c.owners = c.times[from:to], c.owners[from:to]
	if c.shape.Sums {
		c.amounts.keep(from, to)
	}
}

func (c *Counter) release(i uint32) {
	g := &c.groups[i]
	if g.held--; g.held == 0 {
		delete(c.index, g.key)
		*g, c.free = group{}, append(c.free, i)
	}
}

// Prepend puts the calls of older, which it uses up, before those of c.
func (c *Counter) Prepend(older *Counter) {
	for i, now := range c.times {
		var amount value.Decimal
		if c.shape.Sums {
			amount = c.amounts.at(i)
		}
		older.push(c.groups[c.owners[i]].key, now, amount)
	}
	older.lostCall, older.lostGroup = max(older.lostCall, c.lostCall), max(older.lostGroup, c.lostGroup)
	older.shape = c.shape
	*c = *older
}
