package workspace

import (
	"context"
	"testing"

	"github.com/writ-ledger/writ/projector"
	"github.com/writ-ledger/writ/vault"
)

type clearCounter struct {
	projector.Store
	clears *int
}

func (c clearCounter) Clear(ctx context.Context) error {
	*c.clears++
	return c.Store.Clear(ctx)
}

func TestProjectReachesTheHeadAndRebuildsOnlyWhenAsked(t *testing.T) {
	clears := 0
	p := newSite(t).start(func(c *Config) {
		open := c.OpenStore
		c.OpenStore = func(ctx context.Context) (projector.Store, error) {
			store, err := open(ctx)
			return clearCounter{store, &clears}, err
		}
	})
	p.all(refunds(3)...)
	if _, running := p.ProjectionLag(); running {
		t.Error("the projector runs before anything needs it")
	}
	for want, rebuild := range []bool{false, true} {
		same(t, "the size", must(p.Project(p.ctx, owner, rebuild)), p.size())
		same(t, "the clears", clears, want)
		same(t, "the rows", must(p.store.Query(p.ctx, "SELECT count(*) FROM decisions")).Rows, [][]int{{3}})
	}
	if _, running := p.ProjectionLag(); !running {
		t.Error("the projector does not run after Project")
	}
}

func TestTheLagIsKnownWhileTheStoreHangs(t *testing.T) {
	asked := make(chan struct{})
	p := newSite(t).start(func(c *Config) {
		open := c.OpenStore
		c.OpenStore = func(ctx context.Context) (projector.Store, error) {
			store, err := open(ctx)
			return hungStore{store, asked}, err
		}
	})
	if err := p.Follow(p.ctx); err != nil {
		t.Fatal(err)
	}
	<-asked
	p.all(refunds(3)...)
	lag, running := p.ProjectionLag()
	same(t, "the lag", []any{lag, running}, []any{p.size(), true})
}

type hungStore struct {
	projector.Store
	asked chan struct{}
}

func (h hungStore) Write(ctx context.Context, _ int64, _ *projector.Rows, _ vault.Head) error {
	close(h.asked)
	<-ctx.Done()
	return ctx.Err()
}
