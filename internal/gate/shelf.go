package gate

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/writ-ledger/writ/internal/keyed"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/vault"
)

// A Shelf keeps, beside the ledger, the last checkpoint and a snapshot. Several processes share it.
type Shelf interface {
	// Snapshots returns the place of the snapshot, for one gate to use and close.
	Snapshots() keyed.Store

	// Checkpoint returns nil if none has been kept.
	Checkpoint() ([]byte, error)
	// PutCheckpoint durably replaces the checkpoint if newer says so of the one that is there. No
	// other process replaces it in between.
	PutCheckpoint(signed []byte, newer func(kept []byte) bool) error
	// CheckpointName tells an operator where the checkpoint is.
	CheckpointName() string
}

// shelved is what this gate knows to be on the shelf.
type shelved struct {
	checkpoint    vault.Checkpoint
	snapshotSize  int64
	snapshotBytes int
	pageBytes     int // that were written with it
}

const (
	tendInterval = time.Second

	// A snapshot is due once the events since the last would take longer to fold than it takes to
	// write: after a least number of them, and one more for every so many of its bytes.
	runningMinEvents = 20_000
	closingMinEvents = 12
	freeBytes        = 64 * limit.KiB
	bytesPerEvent    = 128
)

// tend keeps an idle gate close to the head of the ledger, and the shelf close to the gate.
func (g *Gate) tend(ctx context.Context) {
	ticker := time.NewTicker(tendInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if g.Head().Size > 0 && g.Do(ctx, func(*Tx) error { return nil }) == nil {
			g.shelve(false)
		}
	}
}

// shelve only logs a failure, and once while it lasts: the ledger holds everything, and decisions go on without a shelf.
func (g *Gate) shelve(closing bool) {
	err := g.tryShelve(closing)
	if said := g.shelfFailing.Swap(err != nil); err != nil && !said {
		g.Logger.Warn("could not keep the checkpoint or the snapshot", "workspace", g.Workspace, "error", err)
	}
}

func (g *Gate) tryShelve(closing bool) error {
	if !g.snapshotDue(closing) {
		return g.keepCheckpoint(g.Head())
	}
	err := g.snapshots.Put(closing, func(pages *keyed.Writer) ([]byte, error) {
		head, snapshot, err := g.capture(pages)
		if err == nil {
			err = g.keepCheckpoint(head) // first, since it must cover the snapshot
		}
		return g.Signer.SignCache(snapshot), err
	})
	return cmp.Or(err, g.keepCheckpoint(g.Head()))
}

// usable needs the lock.
func (g *Gate) usable() bool { return g.state != nil && g.stopped == nil && !g.keyless }

func (g *Gate) snapshotDue(closing bool) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	s := &g.shelved
	due := runningMinEvents + (s.snapshotBytes+s.pageBytes)/bytesPerEvent
	if closing { // fewer events change fewer pages, and the next start may be in a hurry
		due = closingMinEvents + max(s.snapshotBytes-freeBytes, 0)/bytesPerEvent
	}
	rotations := g.head.Rotations // the key that signed the last snapshot may soon be gone
	rotated := s.snapshotSize > 0 && len(rotations) > 0 && rotations[len(rotations)-1].Seq >= s.snapshotSize
	return g.usable() && (rotated || g.state.Filled() || g.head.Size-s.snapshotSize >= int64(due))
}

func (g *Gate) capture(pages *keyed.Writer) (head vault.Head, snapshot []byte, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.usable() {
		return head, nil, errors.New("the gate has stopped")
	}
	if g.rebuilt && !pages.Whole {
		return head, nil, errors.New("the state has just been rebuilt")
	}
	snapshot, err = g.state.Snapshot(g.head, pages)
	g.shelved, g.rebuilt = shelved{g.shelved.checkpoint, g.head.Size, len(snapshot), len(pages.Pages)}, false
	g.discardIfDamaged()
	return g.head, snapshot, err
}

func (g *Gate) keepCheckpoint(head vault.Head) error {
	g.mu.Lock()
	needed := g.usable() && head.Size > g.shelved.checkpoint.Size
	g.mu.Unlock()
	if !needed {
		return nil
	}
	signed, err := g.Signer.Checkpoint(head)
	if err != nil {
		return err
	}
	if err := g.Shelf.PutCheckpoint(signed, func(old []byte) bool {
		checkpoint, err := head.OpenCheckpoint(old)
		return old == nil || err == nil && checkpoint.Size < head.Size
	}); err != nil {
		return err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.shelved.checkpoint = vault.Checkpoint{Origin: head.Origin(), Size: head.Size, Root: head.Root()}
	return nil
}
