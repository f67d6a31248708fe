package projector_test

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/ledgertest"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/projector"
	"github.com/writ-ledger/writ/vault"
)

// A store keeps the numbers of its events. The tests here run on synctest's clock, where pauses
// and stalls take no time; the conformance suite runs the projector on real stores.
type store struct {
	projector.Store
	around func(write func() error) error // may be nil

	mu     sync.Mutex
	head   vault.Head
	seqs   []int64
	writes int
}

func (*store) Shared() bool { return false }

func (s *store) Watermark(context.Context) (vault.Head, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.head, nil
}

func (s *store) Write(_ context.Context, from int64, rows *projector.Rows, next vault.Head) error {
	write := func() error {
		s.mu.Lock()
		defer s.mu.Unlock()
		if from != s.head.Size {
			return projector.ErrMoved
		}
		for _, e := range rows.Events {
			s.seqs = append(s.seqs, e.Seq)
		}
		s.head, s.writes = next, s.writes+1
		return nil
	}
	if s.around == nil {
		return write()
	}
	return s.around(write)
}

func start(t *testing.T, log *ledgertest.Log, s *store) *projector.Projector {
	p, err := projector.Start(ledgertest.Workspace, log, s, slog.New(slog.DiscardHandler))
	ledgertest.Must(t, err)
	t.Cleanup(func() { ledgertest.Must(t, p.Close()) })
	return p
}

func TestFailedWritesAreRetriedAndNothingIsSkipped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, tries := ledgertest.NewWriter(t), 0
		s := &store{around: func(write func() error) error {
			switch tries++; tries % 3 {
			case 1:
				return errors.New("lost")
			case 2:
				panic("a faulty driver")
			}
			return errors.Join(write(), errors.New("stored, but reported as failed"))
		}}
		log := ledgertest.NewLog(w.Batches...)
		p := start(t, log, s)
		for range 3 {
			ledgertest.Must(t, log.Append(t.Context(), w.Calls(1)))
			ledgertest.Must(t, p.Reach(t.Context(), w.Head.Size, nil))
		}
		if !slices.Equal(s.seqs, []int64{0, 1, 2, 3, 4, 5, 6}) {
			t.Errorf("the store holds %v", s.seqs)
		}
	})
}

func TestALongLedgerIsProjectedInBoundedRuns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, s := ledgertest.NewWriter(t), new(store)
		for range 5 {
			w.Seal(&events.ActionProposed{Call: events.Call{Payload: make([]byte, 4*limit.MiB)}}, &events.DecisionMade{})
		}
		var told []int64
		err := start(t, ledgertest.NewLog(w.Batches...), s).Reach(t.Context(), w.Head.Size, func(size int64) { told = append(told, size) })
		if err != nil || s.writes != 3 || !slices.IsSorted(told) {
			t.Errorf("%d writes, with the progress %v: %v", s.writes, told, err)
		}
	})
}

func TestReachSaysWhyItGaveUp(t *testing.T) {
	for _, c := range []struct {
		want    string
		code    fault.Code
		prepare func(*ledgertest.Writer, *store)
	}{
		{"behind, at event 3 of 4", fault.ProjectionBehind, func(*ledgertest.Writer, *store) {}},
		{"stuck at event 0 of 4: the disk is full", fault.ProjectionBehind, func(_ *ledgertest.Writer, s *store) {
			s.around = func(func() error) error { return errors.New("the disk is full") }
		}},
		{"writ verify", fault.Stopped, func(w *ledgertest.Writer, _ *store) { w.Calls(1).Signature[0] ^= 1 }},
		{"writ verify", fault.Stopped, func(w *ledgertest.Writer, _ *store) { w.Seal(&events.DecisionMade{}) }},
		{"upgrade Writ", fault.Stopped, func(w *ledgertest.Writer, _ *store) { w.Seal(&ledgertest.Future{}) }},
		{"upgrade Writ", fault.Stopped, func(w *ledgertest.Writer, _ *store) {
			w.Calls(1)
			w.Batches[2].Version = 2
			w.Sign(&w.Batches[2])
		}},
	} {
		synctest.Test(t, func(t *testing.T) {
			w, s := ledgertest.NewWriter(t), new(store)
			w.Calls(1)
			c.prepare(w, s)
			err := start(t, ledgertest.NewLog(w.Batches...), s).Reach(t.Context(), 4, nil)
			if !errors.Is(err, c.code) || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%v, want %q", err, c.want)
			}
			if head, _ := s.Watermark(t.Context()); head.Size > 3 {
				t.Errorf("%s: the watermark passed the flaw", c.want)
			}
		})
	}
}

func TestReachWaitsForASlowWriteButNotForEver(t *testing.T) {
	for took, want := range map[time.Duration]error{limit.ProjectionMaxWrite - time.Second: nil, 2 * limit.ProjectionMaxWrite: fault.ProjectionBehind} {
		synctest.Test(t, func(t *testing.T) {
			w, s := ledgertest.NewWriter(t), new(store)
			s.around = func(write func() error) error {
				time.Sleep(took)
				return write()
			}
			if err := start(t, ledgertest.NewLog(w.Batches...), s).Reach(t.Context(), w.Head.Size, nil); !errors.Is(err, want) {
				t.Errorf("with a write of %s: %v", took, err)
			}
			time.Sleep(took)
		})
	}
}

func TestReachEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if err := start(t, ledgertest.NewLog(), new(store)).Reach(ctx, 1, nil); !errors.Is(err, fault.ProjectionBehind) {
			t.Errorf("reaching: %v", err)
		}
	})
}
