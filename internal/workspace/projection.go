package workspace

import (
	"context"
	"errors"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/projector"
	"github.com/writ-ledger/writ/vault"
)

// Follow starts the projector, unless it is running. Every read of the projection does so too.
// Those who come while the store is being opened share the one try.
func (w *Workspace) Follow(ctx context.Context) error {
	if w.life.Err() != nil {
		return errStopping
	}
	if w.follower() != nil {
		return nil
	}
	select {
	case result := <-w.shared.DoChan("projection", func() (any, error) { return nil, w.startProjector() }):
		return result.Err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (w *Workspace) follower() *projector.Projector {
	w.following.Lock()
	defer w.following.Unlock()
	return w.projector
}

// startProjector outlives the request that began it, since others may be waiting.
func (w *Workspace) startProjector() error {
	if !w.beginWork() {
		return errStopping
	}
	defer w.working.Done()

	if w.follower() != nil {
		return nil
	}
	store, err := w.OpenStore(w.life)
	if err != nil {
		return err
	}
	var following *projector.Projector
	if w.ProjectedElsewhere {
		following = projector.Watch(w.Name, w.Log, store, w.Logger)
	} else if following, err = projector.Start(w.Name, w.Log, store, w.Logger); err != nil {
		return errors.Join(err, store.Close())
	}
	w.following.Lock()
	defer w.following.Unlock()
	w.store, w.projector = store, following
	return nil
}

// Project returns the size of the ledger once the projection shows all of it. With rebuild, it
// empties the projection first. It waits for as long as the projection advances.
func (w *Workspace) Project(ctx context.Context, c *Caller, rebuild bool) (size int64, err error) {
	head, err := w.head(ctx, c)
	if err != nil {
		return 0, err
	}
	if rebuild { // before a projector starts, and complains of what it finds
		store, err := w.OpenStore(ctx)
		if err == nil {
			err = errors.Join(store.Clear(ctx), store.Close())
		}
		if err != nil {
			return 0, err
		}
	}
	if err := w.Follow(ctx); err != nil {
		return 0, err
	}
	return head.Size, w.reach(ctx, head.Size, w.Progress)
}

// Projecting reports whether the projector is running, and not failing.
func (w *Workspace) Projecting() bool {
	following := w.follower()
	return following != nil && following.Err() == nil
}

// ProjectionLag returns how many of the events that this process has seen the projection lacks, and
// whether its projector has started. It reads neither the ledger nor the store.
func (w *Workspace) ProjectionLag() (events int64, running bool) {
	following := w.follower()
	if following == nil || w.life.Err() != nil {
		return 0, false
	}
	return max(w.gate.Head().Size-following.Size(), 0), true
}

// project returns the projection once it shows the first size events.
func (w *Workspace) project(ctx context.Context, size int64, progress func(Progress)) (projector.Store, error) {
	if err := w.Follow(ctx); err != nil {
		return nil, err
	}
	reach := func(ctx context.Context) error {
		if w.ProjectionMaxWait > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, w.ProjectionMaxWait)
			defer cancel()
		}
		return w.reach(ctx, size, progress)
	}
	if mending, ok := w.store.(mendingStore); ok {
		steady := &steadyStore{mendingStore: mending, reach: reach}
		return steady, steady.settle(ctx)
	}
	return w.store, reach(ctx)
}

func (w *Workspace) reach(ctx context.Context, size int64, progress func(Progress)) error {
	return w.projector.Reach(ctx, size, func(reached int64) {
		if progress != nil {
			progress(Progress{"indexing", reached, size})
		}
	})
}

// projected returns the projection once it shows every answer given so far, and the head that covers them.
func (w *Workspace) projected(ctx context.Context, c *Caller) (vault.Head, projector.Store, error) {
	head, err := w.head(ctx, c)
	if err != nil {
		return head, nil, err
	}
	store, err := w.project(ctx, head.Size, w.Progress)
	return head, store, err
}

// Query runs a statement that only reads.
func (w *Workspace) Query(ctx context.Context, c *Caller, statement string) (*projector.Table, error) {
	_, store, err := w.projected(ctx, c)
	if err != nil {
		return nil, err
	}
	table, err := store.Query(ctx, statement)
	if _, mistake := errors.AsType[*projector.QueryError](err); mistake {
		return nil, fault.Malformed.Errorf("%w", err)
	}
	return table, err
}
