package window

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

// Relief returns the time of the call by whose leaving enough has left the window. If that is not
// among the effort oldest calls, it returns now, which is too late but never too soon.
func (c *Counter) Relief(who Who, now int64, effort int, enough func(left Total) bool) int64 {
	c.seek(now)
	var left Total
	for i := c.cursor; i < min(len(c.times), c.cursor+effort); i++ {
		if !who.has(c.groups[c.owners[i]].key) {
			continue
		}
		if left.Count++; c.shape.Sums {
			left.Sum = left.Sum.Add(c.amounts.at(i))
		}
		if enough(left) {
			return c.times[i]
		}
	}
	return now
}
