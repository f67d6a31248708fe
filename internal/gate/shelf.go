package gate

import (
	"context"
	"time"

	"github.com/writ-ledger/writ/vault"
)

// A Shelf keeps, beside the ledger, the last checkpoint and a snapshot. Several processes share it.
type Shelf interface {
	// Snapshot returns nil if there is none to be had.
	Snapshot() []byte
	PutSnapshot(data []byte) error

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
}

const (
	tendInterval = time.Second

	// A snapshot is due once the events since the last would take longer to fold than it takes to
	// write: after a least number of them, and one more for every so many of its bytes.
	runningMinEvents = 20_000
	closingMinEvents = 200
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
			g.shelve(runningMinEvents)
		}
	}
}

// shelve only logs its failures: the ledger holds everything, and decisions go on without a shelf.
func (g *Gate) shelve(minEvents int64) {
	if err := g.tryShelve(minEvents); err != nil {
		g.Logger.Warn("could not keep the checkpoint or the snapshot", "workspace", g.Workspace, "error", err)
	}
}

func (g *Gate) tryShelve(minEvents int64) error {
	head, kept, snapshot, err := g.capture(minEvents)
	if err != nil {
		return err
	}
	if head.Size > kept {
		signed, err := g.Signer.Checkpoint(head)
		if err != nil {
			return err
		}
		if err := g.Shelf.PutCheckpoint(signed, func(old []byte) bool {
			checkpoint, err := vault.OpenCheckpoint(old, g.Signer.Key())
			return old == nil || err == nil && checkpoint.Size < head.Size
		}); err != nil {
			return err
		}
		g.mu.Lock()
		g.shelved.checkpoint = vault.Checkpoint{Origin: head.Origin(), Size: head.Size, Root: head.Root()}
		g.mu.Unlock()
	}
	if snapshot == nil {
		return nil
	}
	return g.Shelf.PutSnapshot(g.Signer.SignCache(snapshot)) // after the checkpoint, which must cover it
}

// capture returns the committed head, the size of the kept checkpoint, and a snapshot if one is due.
func (g *Gate) capture(minEvents int64) (head vault.Head, kept int64, snapshot []byte, err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.state == nil || g.stopped != nil {
		return vault.Head{}, 0, nil, nil
	}
	if s := &g.shelved; g.state.Filled() || g.head.Size-s.snapshotSize >= minEvents+int64(s.snapshotBytes/bytesPerEvent) {
		snapshot, err = g.state.Snapshot(g.head)
		s.snapshotSize, s.snapshotBytes = g.head.Size, len(snapshot)
	}
	return g.head, g.shelved.checkpoint.Size, snapshot, err
}
