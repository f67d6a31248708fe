package workspace

import (
	"context"
	"slices"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/gate"
	"github.com/writ-ledger/writ/internal/state"
)

// tags is the workspace's state.Tagger.
func (w *Workspace) tags(fingerprint events.Hash) []events.Hash {
	return w.Signer.Tags(w.gate.Head(), fingerprint)
}

// taggerFor gives an auditor a tag that matches nothing. One reads the rest of a stored call, and could else
// test guesses at its redacted value against its escalation, leaving no record.
func (w *Workspace) taggerFor(c *Caller) state.Tagger {
	if c.Role == Auditor {
		return func(events.Hash) []events.Hash { return []events.Hash{{}} }
	}
	return w.tags
}

// tagOf returns the tag that a stored call has, or would have if it were redacted now.
func (w *Workspace) tagOf(stored *events.Call) (events.Hash, error) {
	if r := stored.Redaction(); r != nil {
		return r.Tag, nil
	}
	fingerprint, err := stored.Fingerprint()
	return w.tags(fingerprint)[0], err
}

// repeats reports whether a whole call is the same as a stored one.
func (w *Workspace) repeats(call, stored *events.Call) (bool, error) {
	now, err := call.Fingerprint()
	if r := stored.Redaction(); r != nil || err != nil {
		return err == nil && slices.Contains(w.tags(now), r.Tag), err
	}
	then, err := stored.Fingerprint()
	return now == then, err
}

// Redacts reports whether any mandate in force does. A door must then not repeat what it cannot read as a call.
func (w *Workspace) Redacts(ctx context.Context, c *Caller) (bool, error) {
	return run(ctx, w, c, func(tx *gate.Tx) (bool, error) { return tx.State.Set().Redacts(), nil })
}
