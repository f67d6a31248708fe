package workspace

import (
	"cmp"
	"context"
	"iter"
	"sync/atomic"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/projector"
	"github.com/writ-ledger/writ/vault"
)

// A mendingStore empties itself when a read finds damage. Its epoch then changes, in every process.
type mendingStore interface {
	projector.Store
	Epoch(context.Context) (int64, error)
}

// A steadyStore is a mendingStore for one request. A read counts only if the store has not been
// emptied since it reached the size that the request needs; otherwise it is made again.
type steadyStore struct {
	mendingStore
	reach func(context.Context) error
	epoch atomic.Int64
}

const steadyMaxTries = 4

var errUnsteady = fault.ProjectionBehind.Errorf("the projection is emptied again and again, by damage or by `writ project --rebuild`: check the disk, and try again")

// settle waits until the store shows enough.
func (s *steadyStore) settle(ctx context.Context) error {
	epoch, err := s.Epoch(ctx)
	if err == nil {
		err = s.reach(ctx)
	}
	if err == nil {
		s.epoch.Store(epoch)
	}
	return err
}

// emptied reports whether that has happened since epoch, and then waits for the rebuilding.
func (s *steadyStore) emptied(ctx context.Context, epoch int64) (bool, error) {
	if now, err := s.Epoch(ctx); err != nil || now == epoch {
		return false, err
	}
	return true, s.settle(ctx)
}

func steadily[T any](ctx context.Context, s *steadyStore, read func() (T, error)) (none T, err error) {
	for range steadyMaxTries {
		epoch := s.epoch.Load()
		result, failure := read()
		if again, err := s.emptied(ctx, epoch); err != nil {
			return none, cmp.Or(failure, err)
		} else if !again {
			return result, failure
		}
	}
	return none, errUnsteady
}

// Calls goes on after the last call that it yielded. A read sees one moment, so its first call vouches for the rest.
func (s *steadyStore) Calls(ctx context.Context, f projector.Filter) iter.Seq2[*events.Record, error] {
	return func(yield func(*events.Record, error) bool) {
		f, last := f, projector.Cursor{}
		for range steadyMaxTries {
			epoch, vouched := s.epoch.Load(), false
			var failure error
			for r, err := range s.mendingStore.Calls(ctx, f) {
				if failure = err; err != nil {
					break
				}
				if !vouched {
					var now int64
					if now, failure = s.Epoch(ctx); failure != nil || now != epoch {
						break
					}
				}
				if vouched, last = true, (projector.Cursor{Time: r.Time, Seq: r.Seq}); !yield(r, nil) {
					return
				}
			}
			if vouched && failure == nil {
				return
			}
			if again, err := s.emptied(ctx, epoch); err != nil || !again {
				if err = cmp.Or(failure, err); err != nil {
					yield(nil, err)
				}
				return
			}
			if vouched {
				f.After = new(last)
			}
		}
		yield(nil, errUnsteady)
	}
}

func (s *steadyStore) Activity(ctx context.Context, span projector.Span, ranked int) (*projector.Activity, error) {
	return steadily(ctx, s, func() (*projector.Activity, error) { return s.mendingStore.Activity(ctx, span, ranked) })
}

func (s *steadyStore) Estimate(ctx context.Context, from, to events.Time) (int64, error) {
	return steadily(ctx, s, func() (int64, error) { return s.mendingStore.Estimate(ctx, from, to) })
}

func (s *steadyStore) Cases(ctx context.Context, size int64, after projector.Cursor) ([]events.Case, error) {
	return steadily(ctx, s, func() ([]events.Case, error) { return s.mendingStore.Cases(ctx, size, after) })
}

func (s *steadyStore) Query(ctx context.Context, statement string) (*projector.Table, error) {
	return steadily(ctx, s, func() (*projector.Table, error) { return s.mendingStore.Query(ctx, statement) })
}

func (s *steadyStore) Tree(ctx context.Context) vault.Tree {
	return steadyTree{ctx, s, s.mendingStore.Tree(ctx)}
}

type steadyTree struct {
	ctx   context.Context
	store *steadyStore
	tree  vault.Tree
}

func (t steadyTree) Leaves(seq int64, count int) ([]events.Hash, error) {
	return steadily(t.ctx, t.store, func() ([]events.Hash, error) { return t.tree.Leaves(seq, count) })
}

func (t steadyTree) Node(level int, index int64) (events.Hash, error) {
	return steadily(t.ctx, t.store, func() (events.Hash, error) { return t.tree.Node(level, index) })
}
