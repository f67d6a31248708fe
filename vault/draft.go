package vault

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/writ-ledger/writ/events"
)

// A Draft is a batch in the making.
type Draft struct {
	base   Head
	events []*events.Event
}

// NewDraft begins a batch that extends base.
func NewDraft(base Head) *Draft { return &Draft{base: base} }

// Len returns the number of events in the draft.
func (d *Draft) Len() int { return len(d.events) }

// Truncate keeps the first n events.
func (d *Draft) Truncate(n int) { d.events = d.events[:n] }

// Last returns the size that the log would have, and the hash and the time of its last event.
func (d *Draft) Last() (int64, events.Hash, events.Time) {
	if len(d.events) == 0 {
		return d.base.Size, d.base.Hash, d.base.Time
	}
	last := d.events[len(d.events)-1]
	return last.Seq + 1, last.Hash, last.Time
}

// Add seals the next event, unless the log could not take it there.
func (d *Draft) Add(at events.Time, body events.Body) (*events.Event, error) {
	seq, prev, after := d.Last()
	e, err := events.New(d.base.Workspace, seq, prev, at, body)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(fits(&e, d.base.Workspace, after), whole(&e)); err != nil {
		return nil, fmt.Errorf("sealing event %d: %w", seq, err)
	}
	d.events = append(d.events, &e)
	return &e, nil
}

// Sign returns the batch, and the head that the log has if the batch counts. It puts the events
// through the same checks as Extend, so a writer never appends what its readers would refuse.
func (d *Draft) Sign(signer *Signer, writer string) (events.Batch, Head, error) {
	b := events.Batch{Version: events.Version, First: d.base.Size, Writer: writer, Entries: make([]events.Entry, len(d.events))}
	hashes := make([]events.Hash, len(d.events))
	next := d.base
	next.Peaks = slices.Clone(next.Peaks)
	for i, e := range d.events {
		b.Entries[i], hashes[i] = e.Entry, e.Hash
		bare := *e
		bare.Salt, bare.Payload = nil, nil // events.New has just hashed them
		if err := next.accept(&bare); err != nil {
			return b, d.base, fmt.Errorf("sealing event %d: %w", e.Seq, err)
		}
	}
	if len(d.events) == 0 {
		return b, d.base, errEmpty
	}
	var err error
	key, _ := next.keysAt(b.First)
	if b.Signature, err = signer.sign(key, batchMessage(&b, hashes)); err != nil {
		return b, d.base, fmt.Errorf("sealing a batch: %w", err)
	}
	return b, next, nil
}

func batchMessage(b *events.Batch, hashes []events.Hash) []byte {
	message := []byte("writ batch\x00")
	for _, n := range []int64{int64(b.Version), b.First, int64(len(b.Writer))} {
		message = binary.BigEndian.AppendUint64(message, uint64(n))
	}
	sum := sha256.New()
	for i := range hashes {
		sum.Write(hashes[i][:])
	}
	return sum.Sum(append(message, b.Writer...))
}
