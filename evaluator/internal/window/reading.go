package window

import (
	"maps"

	"github.com/writ-ledger/writ/internal/value"
)

// A Reading is a copy of a counter's totals. Any goroutine may read it while the counter goes on.
type Reading struct {
	Uses []Use // of the groups with a call in the window

	// What Total says of those groups, and TotalOf of any circle.
	Full, CirclesFull bool
}

// A Use is one group's sum or, if the counter has none, its count.
type Use struct {
	Agent, Session string
	Used           value.Decimal
}

// Read copies the totals of the window that ends at now.
func (c *Counter) Read(now int64) *Reading {
	c.seek(now)
	r := &Reading{Uses: make([]Use, 0, c.active), Full: c.noRoomForCall() || c.lostCall > c.edge(now)}
	r.CirclesFull = r.Full || c.lostGroup > c.edge(now)
	for i := range c.groups {
		if g := &c.groups[i]; g.total.Count > 0 && c.shape.Sums {
			r.Uses = append(r.Uses, Use{g.key.Agent, g.key.Session, g.total.Sum})
		} else if g.total.Count > 0 {
			r.Uses = append(r.Uses, Use{g.key.Agent, g.key.Session, value.DecimalOf(g.total.Count)})
		}
	}
	return r
}

// Size is how many groups Read has to look at.
func (c *Counter) Size() int { return len(c.groups) }

// A Census is a copy of a roster. Any goroutine may read it while the roster goes on.
type Census struct {
	agents map[string]*cohort // of which only the departments and the key never change
}

// CensusOf copies r.
func CensusOf(r *Roster) *Census { return &Census{maps.Clone(r.all())} }

// Departments is the roster's. A nil census has nobody in any.
func (c *Census) Departments(agent string) []string {
	if c == nil || c.agents[agent] == nil {
		return nil
	}
	return c.agents[agent].departments
}
