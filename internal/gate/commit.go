package gate

import (
	"context"
	"errors"
	"time"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/ledger"
	"github.com/writ-ledger/writ/vault"
)

// round commits one batch made of the first n jobs. On an error, no job may be told that it succeeded.
func (g *Gate) round(ctx context.Context, jobs []job) (n int, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.stopped != nil {
		return 0, g.stopped
	}
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	caughtUp := g.state == nil || g.stale
	if g.state == nil {
		err = g.recoverState(ctx)
	} else if g.stale {
		err = g.catchUp(ctx)
	}
	release := func() {}
	defer func() { release() }()

	for err == nil {
		mark, size := g.state.Mark(), g.head.Size
		var tx *Tx
		if tx, n = g.execute(jobs); g.discardIfDamaged() {
			release() // others may write while the ledger is read
			caughtUp, err = true, g.recoverState(ctx)
			continue
		} else if tx.draft.Len() == 0 {
			// No append will show that the state was current, so ask the ledger.
			if !caughtUp {
				caughtUp, err = true, g.catchUp(ctx)
			}
			if g.head.Size == size {
				break
			}
			continue
		}
		if err = g.commit(ctx, tx); err == nil {
			break
		}
		if g.state.Rollback(mark); !errors.Is(err, ledger.ErrConflict) {
			break
		}
		release()
		caughtUp = true
		if release, err = g.rejoin(ctx); err == nil && g.head.Size == size {
			err = g.halt("the ledger no longer ends with event %d, which this process has seen: %s", size-1, restoreAdvice)
		}
	}
	return n, err
}

// rejoin catches up after a lost race, and takes the turn so as to win the next. Most of the
// catching up is done first, while others may still write.
func (g *Gate) rejoin(ctx context.Context) (release func(), err error) {
	if err = g.catchUp(ctx); err == nil {
		release, err = g.Log.TakeTurn(ctx)
	}
	if err != nil {
		return func() {}, err
	}
	return release, g.catchUp(ctx)
}

func (g *Gate) commit(ctx context.Context, tx *Tx) error {
	writer := ""
	if tx.claimed {
		writer = g.Address
	}
	batch, next, err := tx.draft.Sign(g.Signer, writer)
	if err != nil {
		return err
	}
	// The commit point. A crash before it leaves nothing; a crash after it leaves decisions that
	// nobody was told of, which count against the limits and which a retry's request_id finds.
	began := time.Now()
	err = g.append(ctx, batch)
	lost := errors.Is(err, ledger.ErrConflict)
	if g.failed = (failure{}); err != nil && !lost {
		g.failed = failure{err, time.Now()}
	}
	if g.Observe != nil {
		g.Observe(Attempt{len(batch.Entries), time.Since(began), lost, g.failed.err != nil})
	}
	if err != nil {
		return err
	}
	g.noteWriter(writer)
	return g.advance(next)
}

// A failure is the last append's, if it had one.
type failure struct {
	err error
	at  time.Time
}

func (g *Gate) advance(next vault.Head) error {
	if err := g.state.Commit(); err != nil {
		return g.halt("the ledger does not hold together: %w", err)
	}
	if g.head = next; next.Size >= g.Head().Size { // it is less while a state is rebuilt
		g.committed.Store(&next)
	}
	return nil
}

const appendMaxTries = 6

// append resends the same bytes until the log answers. If it never does, the batch may still land:
// that is safe, since it then counts like any other writer's, and its callers got no answer.
func (g *Gate) append(ctx context.Context, batch events.Batch) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), limit.AppendMaxWait)
	defer cancel()
	for try, pause := 1, time.Duration(0); ; try, pause = try+1, 2*pause+time.Millisecond {
		err := g.Log.Append(ctx, batch)
		switch {
		case err == nil || errors.Is(err, ledger.ErrConflict):
			return err
		case errors.Is(err, ledger.ErrDamaged) || errors.Is(err, events.ErrUnknown):
			return g.explainRead(err)
		case try == appendMaxTries || ctx.Err() != nil:
			g.stale = true
			g.Logger.Error("the ledger did not take a batch", "workspace", g.Workspace, "error", err)
			return fault.Unavailable.Errorf("the ledger did not confirm the record, so there is no answer: %w", err)
		}
		time.Sleep(pause)
	}
}
