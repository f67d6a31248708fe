package workspace

import (
	"context"
	"errors"
	"iter"
	"strconv"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/replay"
	"github.com/writ-ledger/writ/ledger"
	"github.com/writ-ledger/writ/vault"
)

// A VerifyRequest says what to check besides the chain and its signatures.
type VerifyRequest struct {
	Key        string `json:"key,omitempty" jsonschema:"A verifier key that the log has had. The default is any of the server's own"`
	Since      string `json:"since,omitempty" jsonschema:"A signed checkpoint that the log must extend"`
	Replay     bool   `json:"replay,omitzero" jsonschema:"Decide every call again"`
	Projection bool   `json:"projection,omitzero" jsonschema:"Compare the SQL views with the ledger"`
}

// A Verified is evidence whose seals hold, with what the further checks found.
type Verified struct {
	Passed bool `json:"passed" jsonschema:"False if the replay or the projection has a difference"`
	vault.Summary
	WindowCovered *bool `json:"window_covered,omitzero" jsonschema:"Of an export of a window: the log began no later than it, and reaches past its end"`
	Since         int64 `json:"since,omitzero" jsonschema:"The size of the checkpoint that it extends"`
	*replay.Result
	Projection *ProjectionCheck `json:"projection,omitzero"`
}

// Verify checks the ledger from its first event, and against the checkpoint that the folder keeps. Only the
// check of the projection goes through the gate, so it can say what has stopped that.
func (w *Workspace) Verify(ctx context.Context, c *Caller, r VerifyRequest) (*Verified, error) {
	trusts, v := w.Signer.Holds, &Verified{Passed: true}
	own, given := false, r.Key == "" // whether the ledger's keys include this node's, and the one given
	if r.Key != "" {
		if err := vault.CheckKey(r.Key); err != nil {
			return nil, fault.Malformed.Errorf("%w", err)
		}
		trusts = func(key string) bool {
			own, given = own || w.Signer.Holds(key), key == r.Key
			return given
		}
	}
	var kept []vault.Kept
	var size int64
	if signed, err := w.Shelf.Checkpoint(); err != nil { // before the ledger, which is never behind it
		return nil, err
	} else if signed != nil {
		last, _ := vault.PeekCheckpoint(signed)
		kept, size = append(kept, vault.Kept{Name: w.Shelf.CheckpointName(), Signed: signed}), last.Size
	}
	if r.Since != "" {
		since, err := vault.PeekCheckpoint([]byte(r.Since))
		if err != nil {
			return nil, fault.Malformed.Errorf("since: %w", err)
		}
		kept, v.Since = append(kept, vault.Kept{Name: "the checkpoint given", Signed: []byte(r.Since)}), since.Size
	}

	var unread error
	summary, err := vault.VerifyLog(w.Name, func(yield func(events.Batch, error) bool) {
		for b, err := range w.metered(ctx, "verifying", 0, 0, size) {
			if unread = err; !yield(b, err) {
				return
			}
		}
	}, trusts, kept...)
	switch {
	case errors.Is(err, ledger.ErrDamaged):
		return nil, Unsound(&vault.BadEvent{Seq: summary.Events, Cause: err})
	case err != nil && (errors.Is(err, unread) || errors.Is(err, events.ErrUnknown)):
		return nil, blame(err)
	case isBadEvent(err) && own && !given:
		return nil, fault.BrokenEvidence.Errorf("%w; check that the key given is this log's", err)
	case isBadEvent(err):
		return nil, Unsound(err)
	case err != nil:
		return nil, fault.BrokenEvidence.Errorf("%w", err)
	case summary.Events == 0:
		return nil, Missing(strconv.Quote(w.Name))
	}
	if v.Summary = summary; r.Replay {
		if err := v.Replay(ctx, w.Log, w.Progress); err != nil {
			return nil, err
		}
	}
	if r.Projection {
		if v.Projection, err = w.verifyProjection(ctx, c); err != nil {
			return nil, err
		}
		v.Passed = v.Passed && v.Projection.Total == 0
	}
	return v, nil
}

// Replay decides the calls of the verified log again. progress may be nil.
func (v *Verified) Replay(ctx context.Context, log ledger.Reader, progress func(Progress)) (err error) {
	size := v.Events
	if v.Closed() {
		size-- // the event after a window may be half a call
	}
	v.Result, err = replay.Run(ctx, v.Workspace, log, size, func(done int64) {
		if progress != nil {
			progress(Progress{"replaying", done, size})
		}
	})
	v.Passed = v.Passed && err == nil && v.Mismatched == 0
	return blame(err)
}

// metered is the log's Read, which tells how far it has come from first to end.
func (w *Workspace) metered(ctx context.Context, stage string, first, from, end int64) iter.Seq2[events.Batch, error] {
	return func(yield func(events.Batch, error) bool) {
		for b, err := range w.Log.Read(ctx, from) {
			if w.Progress != nil && err == nil {
				w.Progress(Progress{stage, min(b.End(), end) - first, end - first})
			}
			if !yield(b, err) {
				return
			}
		}
	}
}

// blame tells evidence that is broken from evidence that could not be read.
func blame(err error) error {
	if isBadEvent(err) || errors.Is(err, ledger.ErrDamaged) {
		return fault.BrokenEvidence.Errorf("%w", err)
	}
	return err
}

func isBadEvent(err error) bool {
	_, bad := errors.AsType[*vault.BadEvent](err)
	return bad
}

// Unsound is the error for a workspace's own ledger that fails its checks.
func Unsound(cause error) error {
	return fault.BrokenEvidence.Errorf("%w; keep the ledger as evidence, and restore it from a backup", cause)
}
