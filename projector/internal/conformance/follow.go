package conformance

import (
	"context"
	"errors"
	"reflect"
	"strings"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/ledgertest"
	"github.com/writ-ledger/writ/projector"
	"github.com/writ-ledger/writ/vault"
)

func (s *suite) empty() {
	if head, err := s.store.Watermark(s.Context()); err != nil || head.Size != 0 {
		s.Errorf("the watermark is %+v: %v", head, err)
	}
	for _, view := range []string{"events", "decisions", "findings", "receipts", "outcomes"} {
		s.expect("SELECT workspace, seq FROM " + view)
	}
	s.expectCalls(projector.Filter{}, "")
}

func (s *suite) watermark() {
	for n := 1; n <= 3; n++ {
		s.w.Calls(n)
		s.project()
		s.store = s.open()
		if head, err := s.store.Watermark(s.Context()); err != nil || !reflect.DeepEqual(head, s.w.Head) {
			s.Fatalf("the watermark is %+v, want %+v: %v", head, s.w.Head, err)
		}
	}
	s.expectEvents()
}

// A stutterer delivers each run twice, and then every run before it once more.
type stutterer struct {
	projector.Store
	suite  *suite
	writes []func() error
}

func (st *stutterer) Write(ctx context.Context, from int64, rows *projector.Rows, next vault.Head) error {
	st.writes = append(st.writes, func() error { return st.Store.Write(ctx, from, rows, next) })
	err := st.Store.Write(ctx, from, rows, next)
	for i, write := range st.writes {
		if err := write(); !errors.Is(err, projector.ErrMoved) {
			st.suite.Errorf("delivering run %d again: %v", i, err)
		}
	}
	return err
}

func (s *suite) redelivery() {
	st := &stutterer{Store: s.store, suite: s}
	p := s.start(st)
	for range 3 {
		s.w.Calls(2)
		s.reach(p)
	}
	if s.stop(p); len(st.writes) < 3 {
		s.Errorf("only %d runs were written", len(st.writes))
	}
	ahead := s.w.Head
	ahead.Size += 2
	if err := s.store.Write(s.Context(), ahead.Size-1, &projector.Rows{}, ahead); !errors.Is(err, projector.ErrMoved) {
		s.Errorf("a write past the watermark: %v", err)
	}
	s.expectEvents()
}

func (s *suite) shared() {
	first, second := s.start(s.store), s.start(s.open())
	defer s.stop(first)
	defer s.stop(second)
	for range 10 {
		s.w.Calls(2)
		s.reach(first, second)
	}
	s.expectEvents()
}

func (s *suite) foreign() {
	s.w.Calls(1)
	base := s.w.Fork()
	s.w.Calls(20)
	s.project()
	longer, fork := s.w.Again(), base.Fork()
	longer.Calls(25)
	fork.Calls(25)
	for _, s.w = range []*ledgertest.Writer{longer, fork, base} {
		s.log = ledgertest.NewLog()
		if s.store.Shared() {
			s.refuseForeign()
		}
		s.project()
		s.expectEvents()
	}
}

// refuseForeign checks that a shared store keeps another ledger's rows until it is cleared.
func (s *suite) refuseForeign() {
	before, err := s.store.Watermark(s.Context())
	ledgertest.Must(s, err)
	s.log = ledgertest.NewLog(s.w.Batches...)
	p := s.start(s.store)
	defer s.stop(p)
	if err := p.Reach(s.Context(), s.w.Head.Size, nil); !errors.Is(err, fault.Conflict) || !strings.Contains(err.Error(), "writ project --rebuild") {
		s.Errorf("following into another ledger's tables: %v", err)
	}
	s.expect("SELECT hash FROM events ORDER BY seq DESC LIMIT 1", before.Hash.String())
	ledgertest.Must(s, s.store.Clear(s.Context()))
	ledgertest.Must(s, p.Reach(s.Context(), s.w.Head.Size, nil))
}

func (s *suite) cleared() {
	s.history()
	s.w.Calls(20)
	p := s.start(s.store)
	defer s.stop(p)
	s.reach(p)
	ledgertest.Must(s, s.open().Clear(s.Context()))
	s.reach(p)
	s.expectEvents()
}

func (s *suite) proofs() {
	for _, n := range []int{10, 20, 8} {
		s.w.Calls(n)
		s.project()
	}
	for _, e := range s.w.Events() {
		proof, err := s.w.Signer.Prove(s.w.Head, &e, s.store.Tree(s.Context()))
		if err == nil {
			_, err = vault.CheckProof(proof, &e, s.w.Signer.Key())
		}
		ledgertest.Must(s, err)
	}
}
