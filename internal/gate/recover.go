package gate

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/state"
	"github.com/writ-ledger/writ/ledger"
	"github.com/writ-ledger/writ/vault"
)

const (
	restoreAdvice    = "`writ verify` names the first bad event; restore the ledger from a backup, then start again"
	checkpointAdvice = "restore the ledger that goes with it or, to accept that recorded events are lost, move that file away and keep it as evidence"
)

// halt stops the gate for good. Every command then gets this error, which must name the way out.
func (g *Gate) halt(format string, args ...any) error {
	g.stopped = fault.Stopped.Errorf("the workspace %q is stopped: %w", g.Workspace, fmt.Errorf(format, args...))
	return g.stopped
}

// recoverState begins from the snapshot, if there is a good one, and catches up from there by the
// same code as after a lost race.
func (g *Gate) recoverState(ctx context.Context) error {
	// In this order, whatever other processes do, snapshot ≤ checkpoint ≤ ledger.
	var snapshot []byte
	if !g.rebuilt {
		snapshot = g.snapshots.Open()
	}
	opened := sync.OnceValues(func() (restored, error) { return g.openSnapshot(snapshot) })
	if snapshot != nil {
		go func() { _, _ = opened() }() // while the ledger's first batch is checked
	}
	signed, err := g.Shelf.Checkpoint()
	if err != nil {
		return err
	}
	g.head = vault.Head{Workspace: g.Workspace}
	began := g.head
	for first, err := range g.Log.Read(ctx, 0) {
		if err != nil {
			return g.explainRead(err)
		}
		if first.First != 0 {
			return g.halt("the ledger has lost its beginning, and now starts at event %d: restore it from a backup", first.First)
		}
		if began, _, err = g.head.Extend(first); err != nil {
			return g.refuse(err)
		}
		break
	}
	if g.shelved.checkpoint, err = g.recognise(ctx, began, signed); err != nil {
		return err
	}

	g.state, g.stale = state.New(g.Workspace), true
	if snapshot != nil {
		if err := g.restore(ctx, opened); errors.Is(err, errUnchecked) {
			g.state = nil // the snapshot may well be sound, and other processes count on it
			return g.explainRead(err)
		} else if err != nil {
			g.discard(err)
		}
	}
	return g.catchUp(ctx)
}

func (g *Gate) discard(cause error) {
	g.Logger.Warn("the snapshot is of no use, so the ledger is read from its start", "workspace", g.Workspace, "cause", cause)
	g.snapshots.Drop()
	g.shelved, g.rebuilt = shelved{checkpoint: g.shelved.checkpoint}, true
}

// discardIfDamaged throws away a state that has missed a page of its snapshot.
func (g *Gate) discardIfDamaged() bool {
	damage := g.state.Damage()
	if damage != nil {
		g.discard(damage)
		g.state = nil
	}
	return damage != nil
}

var errUnchecked = errors.New("the snapshot could not be held against the ledger")

type restored struct {
	*state.State
	head  vault.Head
	bytes int
}

func (g *Gate) openSnapshot(signed []byte) (r restored, err error) {
	data, err := g.Signer.OpenCache(signed)
	if r.bytes = len(data); err == nil {
		r.State, r.head, err = state.Restore(data, g.snapshots)
	}
	return r, err
}

func (g *Gate) restore(ctx context.Context, open func() (restored, error)) error {
	r, err := open()
	if err != nil {
		return err
	}
	head, kept := r.head, g.shelved.checkpoint
	if head.Origin() != kept.Origin || head.Size > kept.Size || head.Size == kept.Size && !kept.Matches(head) {
		return errors.New("the kept checkpoint does not cover it")
	}
	if held, err := ledger.Holds(ctx, g.Log, head.Size-1, head.Hash); err != nil {
		return fmt.Errorf("%w: %w", errUnchecked, err)
	} else if !held {
		return errors.New("the ledger does not hold its head")
	}
	if g.Address != "" {
		g.recallWriter(ctx, head)
	}
	g.state, g.shelved.snapshotSize, g.shelved.snapshotBytes = r.State, head.Size, r.bytes
	return g.advance(head)
}

// recallWriter reads the hint in a snapshot's last batch, so that a node which restarts does not take
// the workspace from its writer.
func (g *Gate) recallWriter(ctx context.Context, head vault.Head) {
	for last, err := range g.Log.Read(ctx, head.Size-1) {
		if err == nil {
			_, err = head.OpenApart(last)
		}
		if err == nil {
			g.noteWriter(last.Writer)
		}
		return
	}
}

// catchUp applies the batches that others have appended.
func (g *Gate) catchUp(ctx context.Context) error {
	kept := g.shelved.checkpoint
	for b, err := range g.Log.Read(ctx, g.head.Size) {
		if err != nil {
			return g.explainRead(err)
		}
		next, sealed, err := g.head.Extend(b)
		if err != nil {
			return g.refuse(err)
		}
		if next.Key != g.head.Key { // until checkKey has passed it
			g.stale, g.keyless = true, true
		}
		if b.First < kept.Size && kept.Size <= next.Size && !kept.Matches(next) {
			return g.halt("the ledger's first %d events are not those that were signed into %s; %s", kept.Size, g.Shelf.CheckpointName(), checkpointAdvice)
		}
		for i := range sealed {
			if err := g.state.Apply(&sealed[i]); err != nil {
				return g.refuse(err)
			}
		}
		if err := g.advance(next); err != nil {
			return err
		}
		g.noteWriter(b.Writer)
	}
	if g.head.Size < kept.Size {
		return g.halt("the ledger ends after %d events, but %d were signed into %s; %s", g.head.Size, kept.Size, g.Shelf.CheckpointName(), checkpointAdvice)
	}
	return g.checkKey()
}

func (g *Gate) refuse(err error) error {
	if errors.Is(err, events.ErrUnknown) {
		return g.halt("%w; a later version wrote it, so upgrade Writ", err)
	}
	return g.halt("its ledger fails its checks: %w; %s", err, restoreAdvice)
}

func (g *Gate) explainRead(err error) error {
	if errors.Is(err, events.ErrUnknown) {
		return g.refuse(err)
	}
	if errors.Is(err, ledger.ErrDamaged) {
		return g.halt("%w; %s", err, restoreAdvice)
	}
	return err
}
