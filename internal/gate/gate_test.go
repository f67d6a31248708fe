package gate

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/ledgertest"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/vault"
)

// held returns a gate whose appends wait for release, and the outcome of the one that is in flight.
func (r *rig) held() (g *Gate, inFlight <-chan error, release func()) {
	released := make(chan struct{})
	g = r.open(&tap{Log: r.log, onAppend: func(store func() error) error { <-released; return store() }})
	return g, send(r.t.Context(), g, 0, set("first")), func() { close(released) }
}

// send returns once the commands are queued or answered. It needs synctest.
func send(ctx context.Context, g *Gate, bytes int, commands ...Command) <-chan error {
	outcome := make(chan error, 1)
	go func() {
		errs, err := g.DoAll(ctx, bytes, commands...)
		outcome <- errors.Join(append(errs, err)...)
	}()
	synctest.Wait()
	return outcome
}

// sizes returns the number of events in each batch that a gate has appended.
func (r *rig) sizes() (sizes []int) {
	for _, b := range r.log.Batches()[len(r.w.Batches):] {
		sizes = append(sizes, len(b.Entries))
	}
	return sizes
}

func TestAGateBeginsALog(t *testing.T) {
	r := newRig(t, 9)
	g := r.open(ledgertest.NewLog())
	errs := must(g.DoAll(t.Context(), 0, set("too early"), func(tx *Tx) error {
		_, err := tx.Append(&events.LogCreated{LogID: "new", Key: r.w.Signer.Key()})
		return err
	}, set("a")))
	if errs[0] == nil || errs[1] != nil || errs[2] != nil || g.Head().Size != 2 || g.Head().LogID != "new" {
		t.Errorf("%v, at %+v", errs, g.Head())
	}
}

func TestWaitingCommandsShareABatchAndNoneIsAnsweredEarly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, 9)
		g, first, release := r.held()
		gone, leave := context.WithCancel(t.Context())
		left := send(gone, g, 0, set("gone"))
		outcomes := []<-chan error{first, send(t.Context(), g, 0, set("a"), set("b")), send(t.Context(), g, 0, read), send(t.Context(), g, 0, set("c"))}
		if leave(); !errors.Is(<-left, context.Canceled) {
			t.Error("a caller could not leave")
		}
		for i, outcome := range outcomes {
			if len(outcome) > 0 {
				t.Errorf("request %d was answered before the append", i)
			}
		}
		release()
		for _, outcome := range outcomes {
			ledgertest.Must(t, <-outcome)
		}
		if !slices.Equal(r.sizes(), []int{1, 3}) {
			t.Errorf("the batches hold %v events", r.sizes())
		}
	})
}

func TestAFaultyCommandFailsAlone(t *testing.T) {
	for want, fail := range map[string]func(*Tx) error{
		"its own error":  func(*Tx) error { return errors.New("its own error") },
		"internal error": func(*Tx) error { panic("oh") },
		"no policy": func(tx *Tx) error {
			_, _ = tx.Append(&events.PolicyPaused{PolicyID: "absent"})
			return nil
		},
		"must share a batch": func(tx *Tx) error {
			_, err := tx.Append(&events.ActionProposed{Call: events.Call{Payload: []byte("{}")}})
			return err
		},
		"lies before": func(tx *Tx) error {
			tx.Time--
			return set("a")(tx)
		},
	} {
		r := newRig(t, 9)
		var before, dropped, after answer
		errs := must(r.open(r.log).DoAll(t.Context(), 0, payment(&before), func(tx *Tx) error {
			return errors.Join(payment(&dropped)(tx), fail(tx))
		}, payment(&after)))
		if errs[0] != nil || errs[1] == nil || !strings.Contains(errs[1].Error(), want) || errs[2] != nil {
			t.Fatalf("%v, want %q in the middle", errs, want)
		}
		if sealed := r.audit(r.log, 9, []answer{before, after}); sealed != 2 {
			t.Errorf("%s: %d decisions were sealed", want, sealed)
		}
		r.expectCount(r.open(r.log), 3)
	}
}

func TestOverloadPushesBack(t *testing.T) {
	for name, c := range map[string]struct{ calls, bytes int }{"calls": {limit.QueueMaxCalls - 1, 0}, "bytes": {1, limit.QueueMaxBytes}} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				g, first, release := newRig(t, 9).held()
				full := slices.Repeat([]Command{read}, c.calls)
				waiting := send(t.Context(), g, c.bytes, full...)
				if err := <-send(t.Context(), g, 1, read); !errors.Is(err, fault.Overloaded) {
					t.Errorf("past the limit: %v", err)
				}
				other := make(chan error)
				go func() { other <- g.Do(t.Context(), read) }()
				synctest.Wait()
				release()
				ledgertest.Must(t, errors.Join(<-first, <-waiting, <-other))
				ledgertest.Must(t, <-send(t.Context(), g, c.bytes, append(full, read)...))
			})
		})
	}
}

func TestFullBatchesSplit(t *testing.T) {
	t.Parallel()
	r := newRig(t, 9)
	large := func(mebibytes int) Command {
		return func(tx *Tx) error {
			_, _ = tx.Append(&events.ActionProposed{Call: events.Call{Payload: make([]byte, mebibytes*limit.MiB)}})
			_, err := tx.Append(&events.DecisionMade{})
			return err
		}
	}
	errs := must(r.open(r.log).DoAll(t.Context(), 0, large(3), large(3), large(3), large(8), set("a")))
	if !errors.Is(errs[3], fault.TooLarge) || errors.Join(errs[0], errs[1], errs[2], errs[4]) != nil || !slices.Equal(r.sizes(), []int{4, 2, 1}) {
		t.Errorf("%v, in batches of %v events", errs, r.sizes())
	}
}

func TestCloseFinishesTheAppendAndFailsTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, 9)
		g, first, release := r.held()
		waiting := send(t.Context(), g, 0, set("a"), set("b"))
		go func() {
			synctest.Wait()
			release()
		}()
		g.Close()
		ledgertest.Must(t, <-first)
		for _, err := range []error{<-waiting, g.Do(t.Context(), read)} {
			if !errors.Is(err, errClosed) {
				t.Errorf("a command got %v", err)
			}
		}
		if kept := must(vault.OpenCheckpoint(r.shelf.checkpoint, r.w.Signer.Key())); kept.Size != 3 || !slices.Equal(r.sizes(), []int{1}) {
			t.Errorf("the checkpoint has size %d, and the batches hold %v events", kept.Size, r.sizes())
		}
	})
}

func TestAClockBehindStopsWritesUntilItIsReset(t *testing.T) {
	r := newRig(t, 9)
	g := r.open(r.log)
	r.expectCount(g, 1)
	ahead := g.Head().Time

	r.offset.Store(-int64(limit.ClockMaxBehind))
	if r.expectCount(g, 2); g.Head().Time != ahead {
		t.Errorf("time went back to %s", g.Head().Time)
	}
	r.offset.Add(-int64(time.Microsecond))
	if _, err := r.pay(g); !errors.Is(err, fault.Stopped) || !strings.Contains(err.Error(), "writ clock reset") {
		t.Errorf("with the clock behind: %v", err)
	}
	ledgertest.Must(t, g.Do(t.Context(), read))

	ledgertest.Must(t, g.Do(t.Context(), func(tx *Tx) error {
		tx.Rewind()
		_, err := tx.Append(&events.ClockReset{})
		return err
	}))
	if r.expectCount(g, 3); g.Head().Time != ahead.Add(-limit.ClockMaxBehind)-1 {
		t.Errorf("after the reset, the time is %s", g.Head().Time)
	}
	r.expectCount(r.open(r.log), 4)
}
