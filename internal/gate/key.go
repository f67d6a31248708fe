package gate

import (
	"context"
	"slices"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/vault"
)

// recognise makes sure that the ledger is one of the signing keys', before the snapshot is judged by those,
// and opens the kept checkpoint. head is the ledger's after its first batch.
func (g *Gate) recognise(ctx context.Context, head vault.Head, signed []byte) (kept vault.Checkpoint, err error) {
	if signed != nil {
		kept, err = g.Signer.OpenCheckpoint(signed)
	}
	if err == nil && (signed != nil || head.Size == 0 || g.Signer.Holds(head.Key)) {
		return kept, nil
	}
	// The key file may have lost its older keys. Only the rotations can tell that from a wrong file.
	for b, err := range g.Log.Read(ctx, head.Size) {
		if err != nil {
			return kept, g.explainRead(err)
		}
		if head, _, err = head.Extend(b); err != nil {
			return kept, g.refuse(err)
		}
	}
	if head.Size > 0 {
		if err := g.holdsKeyOf(head); err != nil || signed == nil {
			return kept, err
		}
		kept, err = head.OpenCheckpoint(signed)
	}
	if err != nil {
		return kept, g.halt("%s cannot be trusted: %w; %s", g.Shelf.CheckpointName(), err, checkpointAdvice)
	}
	return kept, nil
}

// checkKey ends each catching up. Without the key in force, the gate answers nothing: it could not
// seal, and nothing would tie the state to a key of its own.
func (g *Gate) checkKey() (err error) {
	if g.head.Size > 0 {
		err = g.holdsKeyOf(g.head)
	}
	g.stale, g.keyless = err != nil, err != nil
	return err
}

func (g *Gate) holdsKeyOf(head vault.Head) error {
	switch {
	case g.Signer.Holds(head.Key):
		return nil
	case slices.ContainsFunc(head.Keys(), g.Signer.Holds):
		return fault.Stopped.Errorf("the workspace %q is stopped: its key has been rotated to %s, which is not in this signing key's file: copy the file from where it was rotated; no restart is needed", g.Workspace, head.Key)
	}
	return g.halt("its ledger is signed with the key %s, but the signing key at hand is %s: give the right one with --signing-key", head.Key, g.Signer.Key())
}
