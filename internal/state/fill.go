package state

import (
	"context"
	"errors"
	"fmt"
	"sort"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/ledger"
	"github.com/writ-ledger/writ/vault"
)

// A Gap is the history that new counters lack. A new counter counts from its ratification on like
// any other, so what it lacks is committed and never changes. That is read here, apart from the
// State, while other calls go on being decided.
type Gap struct {
	at    position
	older *evaluator.Memory
	after events.Time // steady: no call up to then is in any window
	end   int64
}

// Gap returns what is to be read, or nil if every counter is filled.
func (s *State) Gap() *Gap {
	older, lookback, end := s.memory.Gaps()
	if older == nil {
		return nil
	}
	return &Gap{s.position, older, s.Steady(s.Time).Add(-lookback), end}
}

// Fill gives the counters what g has read. It is not undone by Rollback.
func (s *State) Fill(g *Gap) {
	s.memory.Fill(g.older)
	s.filled = true
}

// Read gathers the calls. The State must have committed the events that it had when it gave out g.
// Read follows the chain all the way to that State's head, so it counts only what was sealed.
func (g *Gap) Read(ctx context.Context, log ledger.Reader) error {
	start, err := g.findStart(ctx, log)
	if err != nil {
		return err
	}
	var previous events.Event
	for b, err := range log.Read(ctx, start) {
		if err != nil {
			return err
		}
		for _, entry := range b.Entries {
			e, err := events.Parse(entry)
			if previous.Line == nil {
				previous.Seq, previous.Hash = b.First-1, e.Prev
			}
			if err == nil {
				err = vault.Follows(&e, previous.Seq+1, previous.Hash)
			}
			if err == nil && e.Seq < g.end && e.Type == (*events.DecisionMade)(nil).EventType() {
				err = g.observe(&previous, &e)
			}
			if err != nil {
				return fmt.Errorf("%w: event %d: %w", ledger.ErrDamaged, previous.Seq+1, err)
			}
			if e.Hash == g.at.Hash {
				return nil
			}
			previous = e
		}
	}
	return fmt.Errorf("%w: its chain does not lead to event %d", ledger.ErrDamaged, g.at.Size-1)
}

func (g *Gap) observe(action, decision *events.Event) error {
	record, err := events.RecordOf(action, decision)
	switch {
	case err != nil || record.Import != "":
		return err
	case record.Payload == nil:
		return errors.New("the payload of its action is missing")
	}
	record.Time = g.at.Skews.steady(record.Seq, record.Time)
	g.older.Observe(&record)
	return nil
}

// findStart returns the last event that lies before every window, or else the first call. The search
// goes by times that nothing has checked, so Read must take that event in: once the chain vouches
// for it, no call before it can matter.
func (g *Gap) findStart(ctx context.Context, log ledger.Reader) (start int64, err error) {
	found := sort.Search(int(g.end-g.at.FirstCall), func(i int) bool {
		var entries []events.Entry
		var e events.Event
		if err == nil {
			entries, err = ledger.At(ctx, log, g.at.FirstCall+int64(i))
		}
		if err == nil {
			if e, err = events.Parse(entries[0]); err != nil {
				err = fmt.Errorf("%w: event %d: %w", ledger.ErrDamaged, g.at.FirstCall+int64(i), err)
			}
		}
		return err != nil || g.at.Skews.steady(e.Seq, e.Time) > g.after
	})
	return g.at.FirstCall + int64(max(found-1, 0)), err
}
