package state

import (
	"bytes"
	"context"
	"errors"
	"iter"
	"testing"
	"time"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/ledgertest"
	"github.com/writ-ledger/writ/ledger"
)

// before returns a world that made n calls of 1.5, ten seconds apart, and then ratified a limit.
// Call i is batch i+1.
func before(t *testing.T, n int, conditions string) *world {
	w := newWorld(t)
	for range n {
		w.pay(1.5)
		w.pass(10 * time.Second)
	}
	w.ratify("p", conditions)
	w.commit()
	return w
}

func TestALimitCountsTheCallsFromBeforeIt(t *testing.T) {
	for _, c := range []struct{ conditions, want string }{
		{countOf("agent", 10, 3), "allow 1"},
		{countOf("agent", 11, 3), "allow 2"},
		{countOf("workspace", 40, 3), "block 4"},
		{countOf("workspace", 9999, 3), "block 9"},
		{sumOf("agent", 41, 7), "allow 7"},
		{sumOf("department", 51, 7), "block 8.5"},
	} {
		w := before(t, 8, c.conditions)
		w.expect(1, "unfilled")
		if w.fill(w.State); w.Gap() != nil || !w.Filled() {
			t.Errorf("%s is not filled", c.conditions)
		}
		w.expect(1, c.want)
	}
}

func TestCallsDuringAFillAreCountedOnce(t *testing.T) {
	w := before(t, 2, countOf("workspace", 60, 9))
	gap := w.Gap()
	w.add(ledgertest.Call(t, `{"agent":"of another process","tool":"pay"}`, events.Allow)...)
	w.commit()
	late := w.Gap()
	for _, g := range []*Gap{gap, late} {
		ledgertest.Must(t, g.Read(t.Context(), w.log))
		rollback := w.mark()
		w.add(ledgertest.Call(t, `{"agent":"never committed","tool":"pay"}`, events.Allow)...)
		w.Fill(g)
		rollback()
	}
	w.expect(1, "allow 4")
}

func TestOnlyLiveCallsThatWentAheadAreCounted(t *testing.T) {
	w := newWorld(t)
	w.pay(1)
	w.add(w.importCall("f", "a")...)
	w.add(ledgertest.Call(t, `{"agent":"a","tool":"pay"}`, events.Block)...)
	w.ratify("p", countOf("workspace", 60, 9))
	w.add(w.importCall("f", "a")...)
	w.commit()
	w.fill(w.State)
	w.expect(1, "allow 2")
}

func TestAChangedThresholdKeepsItsCounter(t *testing.T) {
	w := before(t, 0, countOf("agent", 60, 1))
	w.expect(1, "allow 1")
	w.expect(1, "block 2")
	w.ratify("p", countOf("agent", 60, 5))
	w.expect(1, "allow 2")

	w.add(&events.PolicyRetired{PolicyID: "p"})
	w.expect(1, "allow")
	w.ratify("p", countOf("agent", 60, 5))
	w.expect(1, "unfilled")
	w.fill(w.State)
	w.expect(1, "allow 4")
}

type countingLog struct {
	ledger.Log
	batches int
}

func (l *countingLog) Read(ctx context.Context, from int64) iter.Seq2[events.Batch, error] {
	return func(yield func(events.Batch, error) bool) {
		for b, err := range l.Log.Read(ctx, from) {
			if l.batches++; !yield(b, err) {
				return
			}
		}
	}
}

func TestAFillReadsLittleMoreThanItsWindow(t *testing.T) {
	w := before(t, 200, countOf("agent", 60, 9))
	log := &countingLog{Log: w.log}
	if err := w.Gap().Read(t.Context(), log); err != nil || log.batches > 20 {
		t.Errorf("%d batches were read: %v", log.batches, err)
	}
}

func TestAFillCountsOnlyWhatWasSealed(t *testing.T) {
	backdate := func(batches []events.Batch) {
		for _, b := range batches {
			for i := range b.Entries {
				b.Entries[i].Line = bytes.Replace(b.Entries[i].Line, []byte(`"time":"2026`), []byte(`"time":"2025`), 1)
			}
		}
	}
	for name, damage := range map[string]func(b []events.Batch) []events.Batch{
		"a changed payload": func(b []events.Batch) []events.Batch { b[2].Entries[0].Payload = []byte("{}"); return b },
		"a stripped payload": func(b []events.Batch) []events.Batch {
			b[2].Entries[0] = events.Entry{Line: b[2].Entries[0].Line}
			return b
		},
		"a missing batch":      func(b []events.Batch) []events.Batch { return append(b[:2], b[3:]...) },
		"a missing end":        func(b []events.Batch) []events.Batch { return b[:5] },
		"a broken line":        func(b []events.Batch) []events.Batch { b[3].Entries[0].Line[0] = 'x'; return b },
		"some calls backdated": func(b []events.Batch) []events.Batch { backdate(b[1:3]); return b },
		"all calls backdated":  func(b []events.Batch) []events.Batch { backdate(b[1:5]); return b },
	} {
		w := before(t, 4, sumOf("agent", 60, 9))
		w.log.Replace(damage(w.log.Batches()))
		if err := w.Gap().Read(t.Context(), w.log); !errors.Is(err, ledger.ErrDamaged) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
