package window

import (
	"errors"

	"github.com/writ-ledger/writ/internal/value"
)

// Saved is a counter as plain data. Counters that hold the same calls save to equal values,
// however they came by them.
type Saved struct {
	Keys                []Key
	Gaps                []int64  // between each call's time and the one before, which keeps them short
	Owners              []uint32 // positions in Keys
	Amounts             []string
	LostCall, LostGroup int64
}

// Save returns the calls that Trim would keep.
func (c *Counter) Save(now int64) Saved {
	first := c.kept(now)
	count := len(c.times) - first
	s := Saved{Gaps: make([]int64, 0, count), Owners: make([]uint32, 0, count), LostCall: c.lostCall, LostGroup: c.lostGroup}
	positions := make([]uint32, len(c.groups)) // plus one, so that zero means not yet listed
	var previous int64
	for i := first; i < len(c.times); i++ {
		owner := c.owners[i]
		if positions[owner] == 0 {
			s.Keys = append(s.Keys, c.groups[owner].key)
			positions[owner] = uint32(len(s.Keys))
		}
		s.Gaps, s.Owners, previous = append(s.Gaps, c.times[i]-previous), append(s.Owners, positions[owner]-1), c.times[i]
		if c.shape.Sums {
			s.Amounts = append(s.Amounts, c.amounts.at(i).String())
		}
	}
	return s
}

var errSaved = errors.New("a saved counter does not hold together")

// Restore fills an empty counter.
func (c *Counter) Restore(s Saved) error {
	if len(s.Owners) != len(s.Gaps) || c.shape.Sums && len(s.Amounts) != len(s.Gaps) {
		return errSaved
	}
	c.lostCall, c.lostGroup = s.LostCall, s.LostGroup
	var now int64
	for i, gap := range s.Gaps {
		amount, ok := value.Decimal{}, true
		if c.shape.Sums {
			amount, ok = value.ParseDecimal(s.Amounts[i])
		}
		if !ok || int(s.Owners[i]) >= len(s.Keys) {
			return errSaved
		}
		now += gap
		c.push(s.Keys[s.Owners[i]], now, amount)
	}
	return nil
}
