package workspace

import (
	"context"
	stdjson "encoding/json"
	"slices"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/state"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/schemas"
	"github.com/writ-ledger/writ/vault"
)

// The standings of a policy.
const (
	Active   = "active"
	Paused   = "paused"
	Inactive = "inactive" // its own status blocks every call that it governs
	Retired  = "retired"

	Superseded = "superseded" // of a version that a later one has followed
)

// A PolicySummary is the latest version of a policy, and its standing.
type PolicySummary struct {
	PolicyID    string `json:"policy_id"`
	Description string `json:"description"`
	Status      string `json:"status" jsonschema:"active; paused or inactive, which block every call that the policy governs; retired; or, of an earlier version, superseded"`
	Shadow      bool   `json:"shadow" jsonschema:"It changes no verdict"`
	Charter     bool   `json:"charter,omitzero" jsonschema:"It is a charter, not a mandate"`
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
	return PolicySummary{p.ID(), p.Description(), status(p), p.Shadow(), p.IsCharter(), p.Latest(), p.Rules(), breaks(p, o.tools)}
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

// A Policy is one version of a policy in full, with what its ratifier was shown.
type Policy struct {
	PolicySummary
	Source   stdjson.RawMessage    `json:"source"`
	Schemas  []events.SchemaRef    `json:"schemas"`
	Diff     stdjson.RawMessage    `json:"diff"`
	Impact   stdjson.RawMessage    `json:"impact"`
	Tests    stdjson.RawMessage    `json:"tests,omitzero"`
	Probes   stdjson.RawMessage    `json:"probes,omitzero"`
	Proposal *events.ProposalRef   `json:"proposal,omitzero"`
	History  []state.PolicyVersion `json:"history"`
	At       events.Time           `json:"at,omitzero" jsonschema:"The time that was asked about"`
}

// A Which picks one of the two versions that a policy may have.
type Which struct {
	Shadow bool `json:"shadow,omitzero" jsonschema:"The shadow version"`
}

// A PolicyQuery says which version of a policy to show.
type PolicyQuery struct {
	Which
	Moment
	Version int `json:"version,omitzero" jsonschema:"In place of at: the version with this number"`
}

// Policy shows one, retired or not.
func (w *Workspace) Policy(ctx context.Context, c *Caller, id string, q PolicyQuery) (*Policy, error) {
	o, p, version, err := w.findPolicy(ctx, c, id, q)
	if err != nil {
		return nil, err
	}
	sealed, err := bodyAt[*events.PolicyRatified](ctx, w, version.Seq)
	if err != nil {
		return nil, err
	}
	shown := &Policy{PolicySummary{}, sealed.Source, sealed.Schemas, sealed.Diff, sealed.Impact, sealed.Tests, sealed.Probes, sealed.Proposal, p.History, 0}
	if q.At != "" {
		shown.At = o.time
	}
	if version == p.Latest() {
		shown.PolicySummary = o.summarise(p)
		return shown, nil
	}
	past, err := w.past(ctx, c)
	if err != nil {
		return nil, err
	}
	old, err := past.compile(ctx, sealed)
	if err != nil {
		return nil, err
	}
	shown.PolicySummary = PolicySummary{id, old.Description(), Superseded, old.Shadow(), old.IsCharter(), version, old.Rules(), nil}
	return shown, nil
}

func (w *Workspace) findPolicy(ctx context.Context, c *Caller, id string, q PolicyQuery) (o *outlook, p *state.Policy, version state.PolicyVersion, err error) {
	if q.Version < 0 {
		return nil, nil, version, fault.Malformed.Errorf("version is %d: versions are numbered from 1", q.Version)
	} else if q.Version > 0 && q.At != "" {
		return nil, nil, version, fault.Malformed.Errorf("give either version or at")
	}
	if o, err = w.outlookAt(ctx, c, q.At, id); err != nil {
		return nil, nil, version, err
	}
	// A number means an enforced version even once that is retired and only the shadow is in force.
	if p = o.policy(id, q.Shadow); !q.Shadow && (p == nil || q.Version == 0) {
		p = o.either(id)
	}
	switch {
	case p == nil:
		return nil, nil, version, noSuchPolicy(id, o.policies)
	case q.Version == 0:
		return o, p, p.Latest(), nil
	}
	i := slices.IndexFunc(p.History, func(v state.PolicyVersion) bool { return v.Version == q.Version })
	if i < 0 {
		return nil, nil, version, fault.NotFound.Errorf("the policy %s has no version %d: its latest is %d", value.Quote(id), q.Version, p.Latest().Version)
	}
	return o, p, p.History[i], nil
}

// Ratification proves the version that Policy shows.
func (w *Workspace) Ratification(ctx context.Context, c *Caller, id string, q PolicyQuery) (*vault.RatificationReceipt, error) {
	_, _, version, err := w.findPolicy(ctx, c, id, q)
	if err != nil {
		return nil, err
	}
	head, store, err := w.projected(ctx, c)
	if err != nil {
		return nil, err
	}
	found, err := (&lookup{Workspace: w}).at(ctx, version.Seq, 1)
	if err != nil {
		return nil, err
	}
	proof, err := w.Signer.Prove(head, &found[0], store.Tree(ctx))
	if err != nil {
		return nil, unproven(err)
	}
	return vault.NewRatificationReceipt(&found[0], proof, head.Rotations...)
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
