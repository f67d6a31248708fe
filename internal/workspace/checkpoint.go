package workspace

import (
	"cmp"
	"context"
	"slices"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/vault"
)

// A Checkpoint is the signed statement of the ledger's head, with the key that verifies it.
type Checkpoint struct {
	Key        string           `json:"key"`
	Origin     string           `json:"origin"`
	Size       int64            `json:"size"`
	Root       events.Hash      `json:"root"`
	Checkpoint string           `json:"checkpoint" jsonschema:"A C2SP signed note"`
	Rotations  []vault.Rotation `json:"rotations" jsonschema:"They lead from the log's first key to this one"`
}

// Checkpoint signs the head.
func (w *Workspace) Checkpoint(ctx context.Context, c *Caller) (*Checkpoint, error) {
	head, err := w.head(ctx, c)
	if err != nil {
		return nil, err
	}
	signed, err := w.Signer.Checkpoint(head)
	return &Checkpoint{head.Key, head.Origin(), head.Size, head.Root(), string(signed), slices.Clone(head.Rotations)}, err
}

// Sizes are those of two checkpoints.
type Sizes struct {
	From int `json:"from" jsonschema:"The size of the earlier checkpoint"`
	To   int `json:"to,omitzero" jsonschema:"That of the later; by default, of the log"`
}

// Consistency proves that the log at one size extends itself at another.
func (w *Workspace) Consistency(ctx context.Context, c *Caller, s Sizes) (*vault.Consistency, error) {
	head, store, err := w.projected(ctx, c)
	if err != nil {
		return nil, err
	}
	from, to := int64(s.From), cmp.Or(int64(s.To), head.Size)
	if err := cmp.Or(checkSize("from", from, 1, head.Size), checkSize("to", to, from, head.Size)); err != nil {
		return nil, err
	}
	proof, err := head.ProveConsistency(from, to, store.Tree(ctx))
	if err != nil {
		return nil, unproven(err)
	}
	return &proof, nil
}

func checkSize(name string, size, least, ledger int64) error {
	switch {
	case size < least:
		return fault.Malformed.Errorf("%s must be a checkpoint's size, of at least %d", name, max(least, 1))
	case size > ledger:
		return fault.Conflict.Errorf("%s is a checkpoint of %d events, and the ledger has only %d: it has been rolled back, or the checkpoint is of another", name, size, ledger)
	}
	return nil
}

func unproven(cause error) error {
	return fault.Unavailable.Errorf("the projection gives no proof: %w; if that lasts, run `writ verify` and `writ project --rebuild`", cause)
}
