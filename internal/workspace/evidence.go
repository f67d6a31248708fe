package workspace

import (
	"context"
	"errors"
	"io"
	"iter"
	"strconv"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/ledger"
	"github.com/writ-ledger/writ/vault"
)

// A Checkpoint is the signed statement of the ledger's head, with the key that verifies it.
type Checkpoint struct {
	Key        string      `json:"key"`
	Origin     string      `json:"origin"`
	Size       int64       `json:"size"`
	Root       events.Hash `json:"root"`
	Checkpoint string      `json:"checkpoint" jsonschema:"A C2SP signed note"`
}

// Checkpoint signs the head.
func (w *Workspace) Checkpoint(ctx context.Context, c *Caller) (*Checkpoint, error) {
	head, err := w.head(ctx, c)
	if err != nil {
		return nil, err
	}
	signed, err := w.Signer.Checkpoint(head)
	return &Checkpoint{head.Key, head.Origin(), head.Size, head.Root(), string(signed)}, err
}

// Export writes the whole log as evidence. It calls create for each file in turn.
func (w *Workspace) Export(ctx context.Context, c *Caller, create func(name string) (io.Writer, error)) error {
	head, err := w.head(ctx, c)
	if err != nil {
		return err
	}
	_, err = w.Signer.Export(head, w.batches(ctx), create)
	return blame(err)
}

// batches can be ranged over more than once.
func (w *Workspace) batches(ctx context.Context) iter.Seq2[events.Batch, error] {
	return func(yield func(events.Batch, error) bool) { w.Log.Read(ctx, 0)(yield) }
}

// Verify checks the ledger from its first event under key, or under the signing key's own if that
// is empty, and against the kept checkpoint. It does not go through the gate, so it can say what
// has stopped that.
func (w *Workspace) Verify(ctx context.Context, key string) (*vault.Summary, error) {
	if key == "" {
		key = w.Signer.Key()
	} else if err := vault.CheckKey(key); err != nil {
		return nil, fault.Malformed.Errorf("%w", err)
	}
	signed, err := w.Shelf.Checkpoint() // before the ledger, which is never behind it
	if err != nil {
		return nil, err
	}
	var kept *vault.Checkpoint
	var unkept error
	if signed != nil {
		checkpoint, err := vault.OpenCheckpoint(signed, key)
		if unkept = err; err == nil {
			kept = &checkpoint
		}
	}
	summary, err := vault.VerifyLog(w.Name, w.batches(ctx), key, kept)
	switch {
	case errors.Is(err, ledger.ErrDamaged):
		return nil, blame(&vault.BadEvent{Seq: summary.Events, Cause: err})
	case err != nil:
		return nil, blame(err)
	case unkept != nil:
		return nil, fault.BrokenEvidence.Errorf("%s: %w", w.Shelf.CheckpointName(), unkept)
	case summary.Events == 0:
		return nil, Missing(strconv.Quote(w.Name))
	}
	return &summary, nil
}

// blame tells evidence that is broken from evidence that could not be read.
func blame(err error) error {
	if _, bad := errors.AsType[*vault.BadEvent](err); bad || errors.Is(err, ledger.ErrDamaged) {
		return fault.BrokenEvidence.Errorf("%w", err)
	}
	return err
}
