package workspace

import (
	"context"
	stdjson "encoding/json"
	"slices"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/gate"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/state"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/schemas"
)

// The standings of a policy.
const (
	Active   = "active"
	Paused   = "paused"
	Inactive = "inactive" // its own status blocks every call that it governs
	Retired  = "retired"
)

// A PolicySummary is the latest version of a policy, and its standing.
type PolicySummary struct {
	PolicyID    string `json:"policy_id"`
	Description string `json:"description"`
	Status      string `json:"status" jsonschema:"active; paused or inactive, which block every call that the policy governs; or retired"`
	Shadow      bool   `json:"shadow" jsonschema:"It changes no verdict"`
	state.PolicyVersion
	Rules  []evaluator.RuleSummary `json:"rules"`
	Breaks []string                `json:"breaks" jsonschema:"How the tools' current schemas no longer fit the rules"`
}

func status(p *state.Policy) string {
	switch {
	case p.Retired:
		return Retired
	case p.Paused:
		return Paused
	case !p.Active():
		return Inactive
	}
	return Active
}

func breaks(p *state.Policy, current schemas.Registry) []string {
	if p.Retired || current == nil { // as in the past
		return nil
	}
	return p.Drift(current)
}

func (o *outlook) summarise(p *state.Policy) PolicySummary {
	return PolicySummary{p.ID(), p.Description(), status(p), p.Shadow(), p.Latest(), p.Rules(), breaks(p, o.tools)}
}

// Policies are the policies that have not been retired, by id.
type Policies struct {
	Policies []PolicySummary `json:"policies"`
}

// A Moment picks how things stood at a time, in place of now.
type Moment struct {
	At string `json:"at,omitempty" jsonschema:"A time, a date in UTC, or an age such as 30d"`
}

// A PoliciesQuery says which to list.
type PoliciesQuery struct {
	All bool `json:"all,omitzero" jsonschema:"Include the retired ones"`
	Moment
}

// Policies lists them.
func (w *Workspace) Policies(ctx context.Context, c *Caller, q PoliciesQuery) (*Policies, error) {
	o, err := w.outlookAt(ctx, c, q.At, "")
	if err != nil {
		return nil, err
	}
	list := new(Policies)
	for _, p := range o.policies {
		if q.All || !p.Retired {
			list.Policies = append(list.Policies, o.summarise(p))
		}
	}
	return list, nil
}

// A Policy is the latest version of a policy in full, with what its ratifier was shown.
type Policy struct {
	PolicySummary
	Source  stdjson.RawMessage    `json:"source"`
	Schemas []events.SchemaRef    `json:"schemas"`
	Diff    stdjson.RawMessage    `json:"diff"`
	Impact  stdjson.RawMessage    `json:"impact"`
	History []state.PolicyVersion `json:"history"`
	At      events.Time           `json:"at,omitzero" jsonschema:"The time that was asked about"`
}

// A Which picks one of the two versions that a policy may have.
type Which struct {
	Shadow bool `json:"shadow,omitzero" jsonschema:"The shadow version"`
}

// A PolicyQuery says which version of a policy to show.
type PolicyQuery struct {
	Which
	Moment
}

// Policy shows one, retired or not.
func (w *Workspace) Policy(ctx context.Context, c *Caller, id string, q PolicyQuery) (*Policy, error) {
	o, err := w.outlookAt(ctx, c, q.At, id)
	if err != nil {
		return nil, err
	}
	p := o.either(id)
	if q.Shadow {
		p = o.policy(id, true)
	}
	if p == nil {
		return nil, noSuchPolicy(id, o.policies)
	}
	sealed, err := bodyAt[*events.PolicyRatified](ctx, w, p.Latest().Seq)
	if err != nil {
		return nil, err
	}
	shown := &Policy{o.summarise(p), p.Source(), p.Schemas(), sealed.Diff, sealed.Impact, p.History, 0}
	if q.At != "" {
		shown.At = o.time
	}
	return shown, nil
}

func noSuchPolicy(id string, policies []*state.Policy) error {
	var ids []string
	for _, p := range policies {
		if p.ID() == id && p.Shadow() {
			return fault.NotFound.Errorf("the policy %s has only a shadow version, which stops nothing: retire it with --shadow", value.Quote(id))
		} else if p.ID() == id {
			return fault.NotFound.Errorf("the policy %s has no shadow version", value.Quote(id))
		}
		ids = append(ids, p.ID())
	}
	return fault.NotFound.Errorf("there is no policy %s%s", value.Quote(id), source.Suggest(id, ids))
}

// A Switched is a policy's standing after a pause, a resumption or a retirement.
type Switched struct {
	PolicyID string `json:"policy_id"`
	Status   string `json:"status"`
	Changed  bool   `json:"changed"`
}

// Pause is the kill switch: from now on the policy blocks every call that it governs.
func (w *Workspace) Pause(ctx context.Context, c *Caller, id string) (*Switched, error) {
	return w.switchPolicy(ctx, c, id, false, &events.PolicyPaused{PolicyID: id, By: c.By}, Paused)
}

// Resume lifts a pause.
func (w *Workspace) Resume(ctx context.Context, c *Caller, id string) (*Switched, error) {
	return w.switchPolicy(ctx, c, id, false, &events.PolicyResumed{PolicyID: id, By: c.By}, Active, Inactive)
}

// Retire takes a policy out of force.
func (w *Workspace) Retire(ctx context.Context, c *Caller, id string, which Which) (*Switched, error) {
	return w.switchPolicy(ctx, c, id, which.Shadow, &events.PolicyRetired{PolicyID: id, Shadow: which.Shadow, By: c.By}, Retired)
}

// switchPolicy seals change unless the policy has one of the wanted standings already.
func (w *Workspace) switchPolicy(ctx context.Context, c *Caller, id string, shadow bool, change events.Body, wanted ...string) (*Switched, error) {
	return run(ctx, w, c, func(tx *gate.Tx) (*Switched, error) {
		p := tx.State.Policy(id, shadow)
		switch {
		case p == nil:
			return nil, noSuchPolicy(id, tx.State.Policies())
		case slices.Contains(wanted, status(p)):
			return &Switched{id, status(p), false}, nil
		case p.Retired:
			return nil, fault.Conflict.Errorf("the policy %s is retired, and governs nothing until it is ratified again", value.Quote(id))
		}
		_, err := tx.Append(change)
		return &Switched{id, status(tx.State.Policy(id, shadow)), true}, err
	})
}
