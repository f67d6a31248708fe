package workspace

import (
	"context"
	"errors"
	"iter"
	"slices"
	"testing"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/projector"
)

// A brittleStore finds damage after each few calls that it yields.
type brittleStore struct {
	mendingStore
	every int
}

func (b brittleStore) Calls(ctx context.Context, f projector.Filter) iter.Seq2[*events.Record, error] {
	return func(yield func(*events.Record, error) bool) {
		n := 0
		for r, err := range b.mendingStore.Calls(ctx, f) {
			if n++; n > b.every {
				yield(nil, errors.Join(errors.New("damage"), b.Clear(ctx)))
				return
			}
			if !yield(r, err) {
				return
			}
		}
	}
}

func TestAReadOutlastsTheEmptyingOfItsStore(t *testing.T) {
	p := newSite(t).start()
	for amount := range 5 {
		p.one(refund("till", "", amount))
	}
	_, store, err := p.projected(p.ctx, owner)
	steady := must(store, err).(*steadyStore)
	list := func(f projector.Filter) (seqs []int64, err error) {
		for r, err := range steady.Calls(p.ctx, f) {
			if err != nil {
				return seqs, err
			}
			seqs = append(seqs, r.Seq)
		}
		return seqs, nil
	}
	want := must(list(projector.Filter{NewestFirst: true}))

	must(0, steady.Clear(p.ctx))
	if got, err := list(projector.Filter{NewestFirst: true}); len(got) != 5 || !slices.Equal(got, want) {
		t.Errorf("emptied before the read, it lists %v, %v", got, err)
	}
	must(0, steady.Clear(p.ctx))
	if got := must(steady.Query(p.ctx, "SELECT seq FROM decisions")); len(got.Rows) != 5 {
		t.Errorf("emptied before a query, it gives %v", got)
	}

	sound := steady.mendingStore
	steady.mendingStore = brittleStore{sound, 3}
	if got, err := list(projector.Filter{NewestFirst: true}); err != nil || !slices.Equal(got, want) {
		t.Errorf("emptied during the read, it lists %v, %v", got, err)
	}
	steady.mendingStore = brittleStore{sound, 0}
	if got, err := list(projector.Filter{}); !errors.Is(err, fault.ProjectionBehind) {
		t.Errorf("emptied by every read, it lists %v, %v", got, err)
	}
}
