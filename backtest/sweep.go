package backtest

import (
	"cmp"
	"errors"
	"slices"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
)

// Sweep returns the report that Run would give with each of these lists in place of the options' drafts. The
// lists differ only in numbers. History is read, and each call prepared, once. The counters follow each
// list's own verdicts, so every list has its own.
func Sweep(o Options, variants [][]*evaluator.Policy, history History) ([]*Report, error) {
	if len(variants) == 0 {
		return nil, errors.New("a sweep needs at least one variant")
	}
	var replays []*replay
	var sets []*evaluator.Set
	var starts []events.Time
	defer func() {
		for _, r := range replays {
			r.cases.close()
		}
	}()
	for _, drafts := range variants {
		if err := evaluator.Clash(drafts...); err != nil {
			return nil, err
		}
		o.Drafts = drafts
		r := newReplay(o)
		replays, sets, starts = append(replays, r), append(sets, r.set), append(starts, o.Start())
	}
	together, err := evaluator.NewVariants(sets...)
	if err != nil {
		return nil, err
	}

	uses := make([]func(*prepared), len(replays))
	for i, r := range replays {
		pick := together.Picker(i)
		uses[i] = func(c *prepared) {
			if c.Time < starts[i] {
				return
			}
			recorded := c.Record
			r.take(&c.Record, pick(&c.input))
			// The next variant gets the call as it was recorded, and with its payload parsed if it now is.
			recorded.Call = c.Call
			c.Record = recorded
		}
	}
	err = prepareAhead(history(slices.Min(starts), o.To), together.Preparer, o.From, uses...)
	reports := make([]*Report, len(replays))
	for i, r := range replays {
		reports[i], err = r.tally.finish(), cmp.Or(err, r.cases.err)
	}
	if err != nil {
		return nil, err
	}
	return reports, nil
}
