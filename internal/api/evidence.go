package api

import (
	"errors"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/workspace"
	"github.com/writ-ledger/writ/ledger"
)

func verify(x *exchange, r workspace.VerifyRequest) (*workspace.Verified, error) {
	w, err := x.open()
	if errors.Is(err, ledger.ErrDamaged) {
		return nil, fault.BrokenEvidence.Errorf("%w", err)
	} else if err != nil {
		return nil, err
	}
	return w.Verify(x.ctx, x.caller, r)
}

// A VerifierKey is public. It is all that an auditor needs.
type VerifierKey struct {
	Key   string `json:"key" jsonschema:"The one in force"`
	First string `json:"first" jsonschema:"The log's first, which also verifies what was signed before a rotation"`
}

func vaultKey(x *exchange, _ none) (*VerifierKey, error) {
	checkpoint, err := plain((*workspace.Workspace).Checkpoint)(x, none{})
	if err != nil {
		return nil, err
	}
	keys := &VerifierKey{checkpoint.Key, checkpoint.Key}
	if len(checkpoint.Rotations) > 0 {
		keys.First = checkpoint.Rotations[0].From
	}
	return keys, nil
}
