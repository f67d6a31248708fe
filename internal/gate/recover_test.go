package gate

import (
	"bytes"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/ledgertest"
	"github.com/writ-ledger/writ/ledger"
	"github.com/writ-ledger/writ/vault"
)

// grow seals n more payments, a batch each, and puts all that is sealed in the log.
func (r *rig) grow(n int) {
	for range n {
		r.w.Calls(1)
	}
	r.log.Replace(r.w.Batches)
}

// visit leaves on the shelf what a short-lived process would.
func (r *rig) visit() {
	r.t.Helper()
	g := r.open(r.log)
	ledgertest.Must(r.t, g.Do(r.t.Context(), read))
	g.Close()
}

const snapshotCalls = closingMinEvents / 2

func TestGuardsStopTheGate(t *testing.T) {
	later := func(change func(*events.Batch)) func(*rig) {
		return func(r *rig) {
			b := r.w.Calls(1)
			change(&b)
			r.w.Sign(&b)
			r.log.Replace(append(r.log.Batches(), b))
		}
	}
	edit := func(change func([]events.Batch) []events.Batch) func(*rig) {
		return func(r *rig) { r.log.Replace(change(r.log.Batches())) }
	}
	for name, c := range map[string]struct {
		spoil func(*rig)
		wants []string
	}{
		"another signing key": {func(r *rig) { r.w = ledgertest.NewWriter(r.t) }, []string{"is signed with the key", "--signing-key"}},
		"a later batch":       {later(func(b *events.Batch) { b.Version = 2 }), []string{"format 2", "upgrade Writ"}},
		"a later event": {
			later(func(b *events.Batch) {
				b.Entries[1].Line = bytes.Replace(b.Entries[1].Line, []byte(`"v":1`), []byte(`"v":2`), 1)
			}),
			[]string{"format 2", "upgrade Writ"},
		},
		"a later event type": {func(r *rig) { r.w.Seal(&ledgertest.Future{}); r.grow(0) }, []string{"future.event", "upgrade Writ"}},
		"half a call":        {later(func(b *events.Batch) { b.Entries = b.Entries[:1] }), []string{"must share a batch"}},
		"a stripped payload": {later(func(b *events.Batch) { b.Entries[0].Salt, b.Entries[0].Payload = nil, nil }), []string{"payload is missing"}},
		"a forged batch":     {func(r *rig) { r.w.Calls(1).Signature[0] ^= 1; r.grow(0) }, []string{"not signed", "writ verify"}},
		"a lost beginning":   {edit(func(b []events.Batch) []events.Batch { return b[1:] }), []string{"lost its beginning", "backup"}},
		"a lost end":         {edit(func(b []events.Batch) []events.Batch { return b[:len(b)-1] }), []string{"ends after", "the-checkpoint"}},
		"a lost ledger":      {edit(func([]events.Batch) []events.Batch { return nil }), []string{"ends after 0 events", "the-checkpoint"}},
		"another history": {func(r *rig) {
			r.w = r.w.Again()
			r.w.Calls(2 * snapshotCalls)
			r.grow(0)
		}, []string{"are not those that were signed", "the-checkpoint"}},
		"a damaged checkpoint": {func(r *rig) { r.shelf.checkpoint[0] ^= 1 }, []string{"the-checkpoint cannot be trusted"}},
	} {
		for start, calls := range map[string]int{"from event 0": 1, "from a snapshot": snapshotCalls} {
			t.Run(name+", "+start, func(t *testing.T) {
				r := newRig(t, 9)
				r.w.Calls(calls)
				r.grow(1)
				r.visit()
				c.spoil(r)
				r.expectStopped(r.open(r.log), c.wants...)
			})
		}
	}
}

func TestARunningGateNoticesItsLedgerGoBack(t *testing.T) {
	for want, others := range map[string]int{"no longer ends with event 3": 0, "fails its checks": 2} {
		synctest.Test(t, func(t *testing.T) {
			r := newRig(t, 9)
			g := r.open(r.log)
			r.expectCount(g, 1)
			r.grow(others)
			r.expectStopped(g, want)
		})
	}
}

func TestDamagedStorageStopsTheGate(t *testing.T) {
	for _, log := range []*tap{
		{onRead: func() error { return ledger.ErrDamaged }},
		{onAppend: func(func() error) error { return ledger.ErrDamaged }},
	} {
		r := newRig(t, 9)
		log.Log = r.log
		r.expectStopped(r.open(log), "damaged", "backup")
	}
}

func TestMovingTheCheckpointAwayAcceptsALoss(t *testing.T) {
	r := newRig(t, 999)
	r.grow(snapshotCalls)
	r.visit()
	r.log.Replace(r.w.Batches[:5])
	r.shelf.checkpoint = nil
	r.expectCount(r.open(r.log), 4)
}

// start makes the nth payment at a new gate, and returns how many batches that gate read.
func (r *rig) start(n int64) int {
	r.t.Helper()
	var batches atomic.Int64
	r.expectCount(r.open(&tap{Log: r.log, onRead: func() error { batches.Add(1); return nil }}), n)
	return int(batches.Load())
}

func TestARotationRenewsTheSnapshot(t *testing.T) {
	r := newRig(t, 999)
	r.grow(snapshotCalls)
	r.visit()
	r.w.Rotate()
	r.grow(1)
	r.visit()
	if batches := r.start(snapshotCalls + 2); batches != 2 {
		t.Errorf("%d batches were read", batches)
	}
}

func TestAStartWithASnapshotReadsOnlyItsTail(t *testing.T) {
	r := newRig(t, 999)
	r.grow(snapshotCalls)
	r.visit()
	r.grow(3)
	if batches := r.start(snapshotCalls + 4); batches != 2+3 { // the first batch and the snapshot's last are checked
		t.Errorf("%d batches were read", batches)
	}
}

func TestASnapshotOfNoUseIsPassedOver(t *testing.T) {
	base := newRig(t, 999)
	base.grow(snapshotCalls)
	fork := &rig{t: t, w: base.w.Fork(), log: ledgertest.NewLog(), shelf: new(shelf)}
	fork.grow(1)
	fork.visit()
	base.grow(1)
	base.visit()
	sound := base.shelf.snapshot
	data := must(base.w.Signer.OpenCache(sound))
	base.grow(1)
	base.visit()

	changed := slices.Clone(sound)
	changed[len(changed)/2] ^= 1
	for name, snapshot := range map[string][]byte{
		"torn":              sound[:len(sound)/2],
		"empty":             {},
		"changed":           changed,
		"of another key":    ledgertest.NewWriter(t).Signer.SignCache(slices.Clone(data)),
		"of another format": base.w.Signer.SignCache(append([]byte("later "), data...)),
		"of a fork":         fork.shelf.snapshot,
	} {
		t.Run(name, func(t *testing.T) {
			r := &rig{t: t, w: base.w, log: ledgertest.NewLog(base.w.Batches...), shelf: &shelf{snapshot: snapshot, checkpoint: base.shelf.checkpoint}}
			if batches := r.start(snapshotCalls + 3); batches < len(base.w.Batches) {
				t.Errorf("only %d batches were read", batches)
			}
		})
	}
}

func TestAFailedReadCostsNoSnapshot(t *testing.T) {
	r := newRig(t, 999)
	r.grow(snapshotCalls)
	r.visit()
	reads := 0
	g := r.open(&tap{Log: r.log, onRead: func() error {
		if reads++; reads == 2 {
			return errors.New("a passing fault")
		}
		return nil
	}})
	if _, err := r.pay(g); err == nil || r.shelf.Open() == nil {
		t.Fatalf("the error is %v, and the snapshot has %d bytes", err, len(r.shelf.Open()))
	}
	if r.expectCount(g, snapshotCalls+1); reads > 4 {
		t.Errorf("%d batches were read", reads)
	}
}

func TestADamagedPageGivesNoWrongAnswer(t *testing.T) {
	r := newRig(t, 999)
	r.w.Seal(ledgertest.Call(t, `{"agent":"a","tool":"mail","request_id":"once"}`, events.Allow)...)
	r.grow(snapshotCalls)
	r.visit()
	retry := must(events.ParseCall([]byte(`{"agent":"a","tool":"mail","request_id":"once"}`)))
	recall := func() (batches int) {
		g, remembered := r.open(&tap{Log: r.log, onRead: func() error { batches++; return nil }}), false
		ledgertest.Must(t, g.Do(t.Context(), func(tx *Tx) error {
			_, remembered = tx.State.Request(retry, tx.Time)
			return nil
		}))
		if g.Close(); !remembered {
			t.Error("the request id was forgotten")
		}
		return batches
	}
	sound := recall()
	r.shelf.pages[0] ^= 1
	if damaged, mended := recall(), recall(); sound > 2 || damaged < len(r.w.Batches) || mended != sound {
		t.Errorf("the starts read %d, %d and %d batches of %d", sound, damaged, mended, len(r.w.Batches))
	}
}

func TestAnIdleGateFollowsTheLedgerAndKeepsACheckpoint(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, 9)
		reads := make(chan struct{}, 1)
		g := r.open(&tap{Log: r.log, onRead: func() error {
			select {
			case reads <- struct{}{}:
			default:
			}
			return nil
		}})
		ledgertest.Must(t, g.Do(t.Context(), read))
		<-reads
		r.grow(1)
		<-reads // nobody asked, so only the gate itself can have read
		synctest.Wait()
		if c, err := vault.OpenCheckpoint(must(r.shelf.Checkpoint()), r.w.Signer.Key()); err != nil || !c.Matches(r.w.Head) {
			t.Errorf("the checkpoint is %+v: %v", c, err)
		}
	})
}

func TestTheCheckpointNeverGoesBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, 9)
		behind, ahead := r.open(r.log), r.open(r.log)
		r.expectCount(behind, 1)
		r.expectCount(ahead, 2)
		ahead.Close()
		behind.Close()
		if c := must(vault.OpenCheckpoint(r.shelf.checkpoint, r.w.Signer.Key())); !c.Matches(ahead.Head()) {
			t.Errorf("the checkpoint is %+v", c)
		}
	})
}

func TestDecisionsGoOnWithoutAShelf(t *testing.T) {
	r := newRig(t, 999)
	r.shelf.failure = errors.New("the disk is full")
	r.grow(snapshotCalls)
	r.visit()
	r.expectCount(r.open(r.log), snapshotCalls+1)
}
