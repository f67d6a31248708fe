package projector

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/pause"
	"github.com/writ-ledger/writ/ledger"
)

// watchInterval is how often a watcher looks at the store while a reader waits.
const watchInterval = 50 * time.Millisecond

var errUnattended = errors.New("no projector is writing it: run `writ project`")

// Watch returns a Projector that writes nothing. It follows how far others have brought a shared
// store, and fails while they let it fall behind the ledger.
func Watch(workspace string, log ledger.Log, store Store, logger *slog.Logger) *Projector {
	ctx, p := newProjector(workspace, log, store, logger)
	p.running.Go(func() {
		var err error
		for size, since := int64(-1), time.Now(); ctx.Err() == nil; {
			was := err
			if _, err = p.begin(ctx, size >= 0 && was == nil); err == nil {
				if p.Size() != size || !p.behind(ctx) {
					size, since = p.Size(), time.Now()
				} else if time.Since(since) >= limit.ProjectionMaxStall/2 {
					err = errUnattended
				}
			}
			if err != nil {
				p.fail(ctx, err)
			} else if was != nil {
				p.update(func() { p.failure = nil })
			}
			pause.For(ctx, watchInterval)
			select {
			case <-time.After(idleInterval):
			case <-p.hurry:
			case <-ctx.Done():
			}
		}
	})
	return p
}

// behind reports whether the ledger is known to hold an event that the store does not show.
func (p *Projector) behind(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, watchInterval)
	defer cancel()
	return p.log.Wait(ctx, p.Size()+1) == nil
}
