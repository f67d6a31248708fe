package workspace

import (
	"context"
	"errors"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/projector"
	"github.com/writ-ledger/writ/vault"
)

// Follow starts the projector, unless it is running. Every read of the projection does so too.
func (w *Workspace) Follow(ctx context.Context) error {
	w.following.Lock()
	defer w.following.Unlock()
	if w.life.Err() != nil {
		return errStopping
	}
	if w.projector != nil {
		return nil
	}
	store, err := w.OpenStore(ctx)
	if err != nil {
		return err
	}
	following, err := projector.Start(w.Name, w.Log, store, w.Logger)
	if err != nil {
		return errors.Join(err, store.Close())
	}
	w.store, w.projector = store, following
	return nil
}

// project returns the projection once it shows the first size events.
func (w *Workspace) project(ctx context.Context, size int64, progress func(Progress)) (projector.Store, error) {
	if err := w.Follow(ctx); err != nil {
		return nil, err
	}
	if w.ProjectionMaxWait > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, w.ProjectionMaxWait)
		defer cancel()
	}
	return w.store, w.projector.Reach(ctx, size, func(reached int64) {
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
