package compare

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/ledger"
	"github.com/writ-ledger/writ/projector"
	"github.com/writ-ledger/writ/vault"
)

// imports says where each import finished, which decides whether calls far before that are shown.
type imports struct {
	finished map[string]int64
	read     int64
}

// learn reads on to size. It checks no signature: the walk does, over the same events.
func (m *imports) learn(ctx context.Context, log ledger.Log, size int64) error {
	if m.read >= size {
		return nil
	}
	if m.finished == nil {
		m.finished = map[string]int64{}
	}
	mark := []byte((*events.ImportFinished)(nil).EventType())
	for b, err := range log.Read(ctx, m.read) {
		if err != nil {
			return err
		}
		for _, entry := range b.Entries {
			if !bytes.Contains(entry.Line, mark) {
				continue
			}
			e, err := events.Parse(entry)
			if err != nil {
				return damaged(err)
			}
			body, _ := e.Body()
			if finished, ok := body.(*events.ImportFinished); ok {
				m.finished[finished.Import] = e.Seq
			}
		}
		if m.read = b.End(); m.read >= size {
			break
		}
	}
	return nil
}

func damaged(err error) error {
	if errors.Is(err, events.ErrUnknown) {
		return err
	}
	return fmt.Errorf("%w: %w", ledger.ErrDamaged, err)
}

// batch compares all rows up to the end of b, and returns the head there.
func (c *comparison) batch(head vault.Head, b events.Batch) (vault.Head, error) {
	head, sealed, err := head.Extend(b)
	if err != nil {
		return head, damaged(err)
	}
	for i := range sealed {
		f := Fact{Event: &sealed[i]}
		if f.Body, err = f.Event.Body(); err != nil {
			return head, damaged(err)
		}
		shownFrom := f.Seq // the event with which the views gain these rows
		if _, decided := f.Body.(*events.DecisionMade); decided {
			f.Action = &sealed[max(i-1, 0)]
			record, err := events.RecordOf(f.Action, f.Event)
			if err != nil {
				return head, damaged(err)
			}
			if f.Call, f.Counted = &record, true; record.Import != "" {
				shownFrom, f.Counted = c.imports.finished[record.Import]
			}
		}
		if err := c.strays(f.Seq - 1); err != nil {
			return head, err
		}
		if err := c.at(f.Seq, &f, shownFrom); err != nil {
			return head, err
		}
	}
	return head, nil
}

// strays reports the rows up to last that no event has claimed.
func (c *comparison) strays(last int64) error {
	for {
		least, found := last, false
		for _, at := range c.cursors {
			if at.row != nil && at.seq <= least {
				least, found = at.seq, true
			}
		}
		if !found {
			return nil
		}
		if err := c.at(least, nil, 0); err != nil {
			return err
		}
	}
}

// at compares the rows of one seq in every relation. f is nil if the ledger gives none.
func (c *comparison) at(seq int64, f *Fact, shownFrom int64) error {
	named := false
	for _, at := range c.cursors {
		var want []Row
		if f != nil {
			want = at.Expect(f)
		}
		if want == nil && (at.row == nil || at.seq != seq) {
			continue
		}
		due := seq < c.due && (at.Private || at.Name == eventsView || shownFrom < c.due)
		if err := at.take(seq, want, due, func(kind string, row Row, columns []string) {
			if at.Private && named {
				return
			}
			id := decisionID(at.cell(row, "decision_id"))
			if id == "" && f != nil && f.Call != nil {
				id = f.ID
			}
			c.add(projector.Difference{View: at.Name, Seq: new(seq), Kind: kind, Columns: columns, DecisionID: id})
			named = named || !at.Private && at.Name != eventsView
		}); err != nil {
			return err
		}
	}
	return nil
}
