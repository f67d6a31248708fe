package workspace

import (
	"context"
	"strings"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/gate"
	"github.com/writ-ledger/writ/vault"
)

// A RotateRequest names the next key.
type RotateRequest struct {
	To string `json:"to,omitempty" jsonschema:"The verifier key of one that the key file holds already. Without it, a new key is added to this node's file"`
}

// A Rotated is a change of the log's key.
type Rotated struct {
	Key     string `json:"key"`
	Before  string `json:"before"`
	First   string `json:"first" jsonschema:"The log's first key, which still verifies all of its evidence"`
	Changed bool   `json:"changed"`
}

// Rotate hands the log over to another key.
func (w *Workspace) Rotate(ctx context.Context, c *Caller, r RotateRequest) (*Rotated, error) {
	_, err := w.head(ctx, c) // a refusal must leave no key behind
	next := strings.TrimSpace(r.To)
	switch {
	case err != nil:
	case next == "":
		// The key is durable before the ledger names it. A crash in between leaves one that signs nothing.
		next, err = w.AddKey()
	case vault.CheckKey(next) != nil: // it may be a secret, by mistake, so no message repeats it
		err = fault.Malformed.Errorf("to is not a verifier key, as `writ vault rotate --prepare` prints it")
	case !w.Signer.Holds(next):
		err = fault.NotFound.Errorf("the signing key's file does not hold %s: copy the prepared file to every node first", next)
	}
	if err != nil {
		return nil, err
	}
	return run(ctx, w, c, func(tx *gate.Tx) (*Rotated, error) {
		head := w.gate.Head()
		rotated := &Rotated{next, head.Key, head.Keys()[0], head.Key != next}
		if !rotated.Changed {
			return rotated, nil
		}
		handover, err := tx.HandOver(next)
		if err != nil {
			return nil, fault.Conflict.Errorf("the key was not rotated: %w", err)
		}
		_, err = tx.Append(&events.KeyRotated{Handover: handover, By: c.By})
		return rotated, err
	})
}
