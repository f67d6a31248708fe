package window

import "sort"

// A Who picks the groups that are counted together.
type Who struct {
	Key    Key
	Circle *Circle // if it is not nil, its members and not Key
}

func (w Who) has(key Key) bool {
	if w.Circle != nil {
		return w.Circle.has(key.Agent)
	}
	return key.Agent == w.Key.Agent && key.Session == w.Key.Session
}

// TotalFor is Total or TotalOf.
func (c *Counter) TotalFor(who Who, now int64) (total Total, full bool) {
	if who.Circle != nil {
		return c.TotalOf(who.Circle, now)
	}
	return c.Total(who.Key, now)
}

// searchMaxCalls bounds the time that advice can keep other calls waiting.
const searchMaxCalls = 100_000

// Relief returns the time of the call by whose leaving enough has left the window. If that is not
// among the oldest calls, it returns now, which is too late but never too soon.
func (c *Counter) Relief(who Who, now int64, enough func(left Total) bool) int64 {
	c.seek(now)
	var left Total
	for i := c.cursor; i < min(len(c.times), c.cursor+searchMaxCalls); i++ {
		if !who.has(c.groups[c.owners[i]].key) {
			continue
		}
		if left.Count++; c.shape.Sums {
			left.Sum = left.Sum.Add(c.amounts[i])
		}
		if enough(left) {
			return c.times[i]
		}
	}
	return now
}

// Chain looks in the window for a call of each step, in their order, and returns the latest time at
// which such a chain begins. unsure says that a call which could not be held might complete one.
func (c *Counter) Chain(who Who, now int64) (began int64, found, unsure bool) {
	c.seek(now)
	unsure = max(c.lostCall, c.lostGroup) > c.edge(now)
	before := c.base + int64(len(c.times))
	for step := c.shape.Steps - 1; step >= 0; step-- {
		latest := int64(-1)
		consider := func(g *group) {
			if n := sort.Search(len(g.places), func(i int) bool { return g.places[i] >= before }); n > 0 {
				latest = max(latest, g.places[n-1])
			}
		}
		if who.Circle != nil {
			for i := range c.groups {
				if g := &c.groups[i]; g.key.Step == step && g.held > 0 && who.has(g.key) {
					consider(g)
				}
			}
		} else if i, ok := c.index[Key{who.Key.Agent, who.Key.Session, step}]; ok {
			consider(&c.groups[i])
		}
		if before = latest; latest < c.base+int64(c.cursor) {
			return 0, false, unsure
		}
	}
	return c.times[before-c.base], true, unsure
}
