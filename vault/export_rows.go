package vault

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/sheaf"
)

// writeLines also finds what a window must cite.
func (w *exporter) writeLines(file io.Writer) (err error) {
	m, earlier := w.manifest, map[int64]bool{}
	cite := func(seq int64) {
		if seq < w.Window.First {
			earlier[seq] = true
		}
	}
	cited := newCitations(func(ref events.SchemaRef) error { cite(w.Schema(ref)); return nil })
	for _, seq := range slices.Sorted(slices.Values(w.Standing)) {
		e, err := w.event(seq)
		if err == nil {
			err = cited.add(e)
		}
		if cite(seq); err != nil {
			return err
		}
	}
	var last events.Event
	var flaw error
	m.Summary, err = w.walk(func(e *events.Event) error {
		if last = *e; m.windowed() && !m.leadsOut(e) {
			if err := cited.add(e); err != nil && flaw == nil {
				flaw = &BadEvent{e.Seq, err}
			}
			if opener, ok := openerOf(e); ok {
				cite(opener)
			}
		}
		_, _ = file.Write(e.Line) // the writer keeps its first error
		_, err := file.Write([]byte{'\n'})
		return err
	})
	if err = cmp.Or(err, flaw); err != nil || !m.windowed() {
		return err
	}
	m.Cited = slices.Sorted(maps.Keys(earlier))
	w.proof, err = w.prove(&last)
	return err
}

// openerOf returns the action whose escalation e resolves.
func openerOf(e *events.Event) (seq int64, ok bool) {
	body, _ := e.Body()
	if resolved, ok := body.(*events.EscalationResolved); ok {
		return events.SeqOf(resolved.EscalationID)
	}
	return 0, false
}

func (w *exporter) event(seq int64) (*events.Event, error) {
	for entry, err := range w.entries(seq, seq+1) {
		if err != nil {
			return nil, err
		}
		l := line{Event: events.Event{Entry: events.Entry{Line: entry.Line}}}
		if l.parse(true); l.flaw == nil && l.Seq == seq {
			return &l.Event, nil
		}
	}
	return nil, &BadEvent{seq, errors.New("it is missing, or cannot be read")}
}

func (w *exporter) prove(e *events.Event) (string, error) {
	proof, err := w.signer.Prove(w.Head, e, w.Tree)
	if err != nil {
		return "", fmt.Errorf("%w: %w", ErrTree, err)
	}
	return proof, nil
}

func (w *exporter) writeCited(file io.Writer) error {
	for _, seq := range w.manifest.Cited {
		e, err := w.event(seq)
		if err != nil {
			return err
		}
		row := sheaf.Citation{Line: string(e.Line)}
		if row.Proof, err = w.prove(e); err == nil {
			err = row.Write(file)
		}
		if w.told.cite(e); err != nil {
			return err
		}
	}
	return nil
}

// writePayloads also gathers the report.
func (w *exporter) writePayloads(file io.Writer) error {
	m := w.manifest
	own := map[int64]uint64{} // a bit for each of the agent's decisions, to know its outcomes by
	var row []byte
	_, err := w.walk(func(e *events.Event) (err error) {
		wanted, may := m.holds(e)
		switch body, _ := e.Body(); b := body.(type) {
		case *events.ActionProposed:
			if m.AgentID != "" && wanted {
				own[(e.Seq+1)/64] |= 1 << ((e.Seq + 1) % 64)
			}
		case *events.OutcomeRecorded:
			seq, _ := events.SeqOf(b.DecisionID)
			wanted = wanted || may && own[seq/64]>>(seq%64)&1 == 1
		}
		if wanted {
			if row, err = sheaf.AppendPayload(row[:0], e); err == nil {
				_, err = file.Write(row)
			}
		} else if e.Payload != nil && !m.Window.bounds(e) {
			m.Payloads, m.PayloadsLeftOut = m.Payloads-1, m.PayloadsLeftOut+1
		}
		return cmp.Or(err, w.told.add(e))
	})
	return err
}

func (w *exporter) retell(told account) error {
	err := told.begin()
	if err == nil {
		_, err = w.walk(told.add)
	}
	return err
}
