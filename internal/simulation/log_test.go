package simulation

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/ledger"
)

var errStorage = errors.New("the storage failed")

// A faultyLog is a process's way to the log. It keeps the promises of ledger.Log, and no more.
type faultyLog struct {
	ledger.Log
	p      *process
	strand *strand // of those who read through it, unless they are requests
}

// A flight is a batch on its way to the log, which its writer no longer waits for.
type flight struct {
	events.Batch
	writer *process
}

// appendTries is how often a gate sends one batch.
const appendTries = 6

func (l faultyLog) Append(_ context.Context, b events.Batch) error {
	err := l.p.park(l.strand, nil, func() error { return l.p.w.append(l.p, b) })
	if errors.Is(err, errDead) {
		return ledger.ErrDamaged // the one failure that a gate does not sleep on
	}
	return err
}

func (w *world) append(p *process, b events.Batch) error {
	w.say("%s sends events %d to %d", p.name, b.First, b.End()-1)
	if w.chance(2 * w.weather.crashes) {
		when := pick(w, "before", "during", "after")
		switch when {
		case "during":
			w.inFlight = append(w.inFlight, flight{b, p})
		case "after":
			_, _ = w.store(b) // nobody hears of it
		}
		w.crash(p, when+" an append")
		return errDead
	}
	if p.failures == 0 {
		p.outage = w.chance(w.weather.appends / 3)
	}
	if w.mayBackOff() && (p.outage && w.weather.appends > 0 || w.chance(w.weather.appends)) {
		return w.failAppend(p, b)
	}
	p.failures = 0
	grew, err := w.store(b)
	switch {
	case err != nil:
		w.note(p.name, "append: lost the race")
	case !grew:
		w.note(p.name, "append: sent again, and found")
	case w.chance(w.weather.appends):
		w.inFlight = append(w.inFlight, flight{b, p})
		w.note(p.name, "append: repeated")
	default:
		w.note(p.name, "append: stored")
	}
	return err
}

func (w *world) failAppend(p *process, b events.Batch) error {
	if p.failures == 0 || !p.outage { // an outage fails every try in one way
		p.fate = pick(w, "lost", "late", "stored, and reported as failed")
	}
	switch p.fate {
	case "lost":
	case "late":
		if p.failures == appendTries-1 || !p.outage {
			w.inFlight = append(w.inFlight, flight{b, p})
		}
	default:
		if _, err := w.store(b); err != nil {
			p.fate = "lost"
		}
	}
	w.note(p.name, "append: "+p.fate)
	if p.failures, p.backingOff = p.failures+1, true; p.failures == appendTries {
		p.failures = 0
		w.note(p.name, "append: given up")
	}
	return errStorage
}

func (w *world) store(b events.Batch) (grew bool, err error) {
	if err = w.log.Append(context.Background(), b); err == nil && b.End() > w.size {
		w.size, grew = b.End(), true
	}
	return grew, err
}

// land lets one of the batches in flight reach the log.
func (w *world) land(i int) {
	f := w.inFlight[i]
	w.inFlight = slices.Delete(w.inFlight, i, i+1)
	switch grew, err := w.store(f.Batch); {
	case err != nil:
		w.note(f.writer.name, "late batch: came after another's")
	case !grew:
		w.note(f.writer.name, "late batch: was there already")
	case !f.writer.dead && f.writer.failures == 0:
		w.note(f.writer.name, "late batch: landed after its writer gave up")
	default:
		w.note(f.writer.name, "late batch: landed")
	}
}

func (l faultyLog) Read(ctx context.Context, from int64) iter.Seq2[events.Batch, error] {
	p, w, s := l.p, l.p.w, l.strand
	if r, ok := ctx.(*request); ok {
		s = &r.strand
	}
	return func(yield func(events.Batch, error) bool) {
		var batches []events.Batch
		err := p.park(s, nil, func() error {
			if w.chance(w.weather.crashes / 2) {
				w.crash(p, "reading")
				return errDead
			}
			for b := range w.log.Read(context.Background(), from) {
				batches = append(batches, b)
			}
			if !w.chance(w.weather.reads) {
				if w.say("%s reads from event %d", p.name, from); s == &p.filler {
					w.count("read: to fill a counter")
				}
				return nil
			}
			if batches = batches[:w.dice.IntN(len(batches)+1)]; len(batches) > 0 {
				w.note(p.name, "read: broke off")
			} else {
				w.note(p.name, "read: failed")
			}
			return errStorage
		})
		for _, b := range batches {
			if !yield(b, nil) {
				return
			}
		}
		if err != nil {
			yield(events.Batch{}, err)
		}
	}
}
