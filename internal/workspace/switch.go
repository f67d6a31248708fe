package workspace

import (
	"context"
	"slices"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/gate"
	"github.com/writ-ledger/writ/internal/value"
)

// A Switched is a policy's standing after a pause, a resumption or a retirement.
type Switched struct {
	PolicyID string `json:"policy_id"`
	Status   string `json:"status"`
	Changed  bool   `json:"changed"`
	Proposed string `json:"proposed,omitempty" jsonschema:"The id of the proposal that was sealed in place of a retirement"`
}

// Pause is the kill switch: from now on the policy blocks every call that it governs.
func (w *Workspace) Pause(ctx context.Context, c *Caller, id string) (*Switched, error) {
	return w.switchPolicy(ctx, c, id, false, sealing(&events.PolicyPaused{PolicyID: id, By: c.By}), Paused)
}

// Resume lifts a pause.
func (w *Workspace) Resume(ctx context.Context, c *Caller, id string) (*Switched, error) {
	return w.switchPolicy(ctx, c, id, false, sealing(&events.PolicyResumed{PolicyID: id, By: c.By}), Active, Inactive)
}

// A RetireRequest says which version of a policy to retire.
type RetireRequest struct {
	Which
	Propose bool `json:"propose,omitzero" jsonschema:"Seal only a proposal, for another key to take up"`
}

// Retire takes a policy out of force.
func (w *Workspace) Retire(ctx context.Context, c *Caller, id string, r RetireRequest) (*Switched, error) {
	return w.switchPolicy(ctx, c, id, r.Shadow, func(tx *gate.Tx) (string, error) {
		return retire(tx, c, tx.State.Policy(id, r.Shadow), "", r.Propose)
	}, Retired)
}

func sealing(event events.Body) func(*gate.Tx) (string, error) {
	return func(tx *gate.Tx) (string, error) {
		_, err := tx.Append(event)
		return "", err
	}
}

// switchPolicy makes the change unless the policy has one of the wanted standings already.
func (w *Workspace) switchPolicy(ctx context.Context, c *Caller, id string, shadow bool, change func(*gate.Tx) (proposal string, err error), wanted ...string) (*Switched, error) {
	return run(ctx, w, c, func(tx *gate.Tx) (*Switched, error) {
		p := tx.State.Policy(id, shadow)
		switch {
		case p == nil:
			return nil, noSuchPolicy(id, tx.State.Policies())
		case slices.Contains(wanted, status(p)):
			return &Switched{id, status(p), false, ""}, nil
		case p.Retired:
			return nil, fault.Conflict.Errorf("the policy %s is retired, and governs nothing until it is ratified again", value.Quote(id))
		}
		proposal, err := change(tx)
		return &Switched{id, status(tx.State.Policy(id, shadow)), proposal == "", proposal}, err
	})
}
