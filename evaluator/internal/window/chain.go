package window

import "sort"

// A link is the calls of one cohort for one step.
type link struct {
	cohort *cohort
	step   int
}

// track tells change of each list of places that call i of the queue belongs in.
func (c *Counter) track(i int, change func([]int64) []int64) {
	if c.shape.Steps == 0 {
		return
	}
	g := &c.groups[c.owners[i]]
	if g.places = change(g.places); c.links != nil && c.linked != c.roster.version {
		c.links = nil
	}
	if c.links != nil {
		at := link{c.roster.agents[g.key.Agent], g.key.Step}
		c.links[at] = change(c.links[at])
	}
}

// lists returns the places of a step's calls by these groups.
func (c *Counter) lists(who Who, step int) (lists [][]int64) {
	if who.Circle == nil {
		if i, ok := c.index[Key{who.Key.Agent, who.Key.Session, step}]; ok {
			lists = append(lists, c.groups[i].places)
		}
		return lists
	}
	if r := who.Circle.roster; c.links == nil || c.roster != r || c.linked != r.version {
		c.roster, c.linked, c.links = r, r.version, map[link][]int64{}
		for i, owner := range c.owners {
			key := c.groups[owner].key
			at := link{r.agents[key.Agent], key.Step}
			c.links[at] = append(c.links[at], c.base+int64(i))
		}
	}
	for _, members := range who.Circle.cohorts {
		lists = append(lists, c.links[link{members, step}])
	}
	return lists
}

// Chain looks in the window for a call of each step, in their order, and returns the latest time at
// which such a chain begins. unsure says that a call which could not be held might complete one.
func (c *Counter) Chain(who Who, now int64) (began int64, found, unsure bool) {
	c.seek(now)
	unsure = max(c.lostCall, c.lostGroup) > c.edge(now)
	before := c.base + int64(len(c.times))
	for step := c.shape.Steps - 1; step >= 0; step-- {
		latest := int64(-1)
		for _, places := range c.lists(who, step) {
			if n := sort.Search(len(places), func(i int) bool { return places[i] >= before }); n > 0 {
				latest = max(latest, places[n-1])
			}
		}
		if before = latest; latest < c.base+int64(c.cursor) {
			return 0, false, unsure
		}
	}
	return c.times[before-c.base], true, unsure
}
