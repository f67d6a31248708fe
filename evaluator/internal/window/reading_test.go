package window

import (
	"testing"

	"github.com/writ-ledger/writ/internal/value"
)

func TestAReadingIsFullWhenATotalIs(t *testing.T) {
	roster := new(Roster)
	roster.Set("a", []string{"x"})
	c := New(Shape{Width: 10, MaxCalls: 3, MaxGroups: 1})
	for now, agent := range []string{"a", "b", "a", "a", "a"} {
		c.Add(Key{Agent: agent}, int64(now), value.Decimal{})
		_, full := c.Total(Key{Agent: "a"}, int64(now))
		_, circlesFull := c.TotalOf(CircleOf(roster, "a", ""), int64(now))
		if r := c.Read(int64(now)); r.Full != full || r.CirclesFull != circlesFull || full != (now >= 3) || circlesFull != (now >= 1) {
			t.Errorf("at %d got %+v, where a call finds %t and %t", now, r, full, circlesFull)
		}
	}
}
