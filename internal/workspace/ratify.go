package workspace

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/writ-ledger/writ/backtest"
	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/bundle"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/gate"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/state"
	"github.com/writ-ledger/writ/internal/trace"
	"github.com/writ-ledger/writ/internal/value"
)

// A RatifyRequest puts a draft in force.
type RatifyRequest struct {
	Draft
	Proposal  string     `json:"proposal,omitempty" jsonschema:"The id of an open proposal, in place of a draft"`
	Scenarios []Scenario `json:"scenarios,omitempty" jsonschema:"The draft must pass each of these, and that is sealed"`
	Propose   bool       `json:"propose,omitzero" jsonschema:"Seal only a proposal, for another key to take up"`
	DryRun    bool       `json:"dry_run,omitzero" jsonschema:"Only show the difference and the impact"`
	Preview   string     `json:"preview,omitempty" jsonschema:"From a dry run: seal exactly what that showed, or refuse with 409"`
}

// A Ratification is what a ratifier is shown.
type Ratification struct {
	PolicyID string                 `json:"policy_id"`
	Version  int                    `json:"version"`
	Hash     string                 `json:"hash"`
	Shadow   bool                   `json:"shadow" jsonschema:"It changes no verdict. Its versions are numbered apart, and its impact is as if it were enforced"`
	Changed  bool                   `json:"changed" jsonschema:"False if this very policy is in force already"`
	Ratified bool                   `json:"ratified" jsonschema:"A new version was sealed"`
	Paused   bool                   `json:"paused" jsonschema:"Ratifying does not lift a pause"`
	Proposed string                 `json:"proposed,omitempty" jsonschema:"The id of the proposal that was sealed in place of a version"`
	Diff     []evaluator.Difference `json:"diff"`
	Tests    *Tests                 `json:"tests,omitzero"`
	Probes   *Probes                `json:"probes,omitzero"`
	From     events.Time            `json:"from,omitzero" jsonschema:"Where the replay for the impact begins"`
	Impact   *backtest.Report       `json:"impact,omitzero"`
	Preview  string                 `json:"preview,omitempty"`
	Warnings []source.Diagnostic    `json:"warnings"`
}

// A preview is a ratification that is ready to be sealed.
type preview struct {
	Ratification
	policy     *evaluator.Policy
	before     *evaluator.Policy // what it is compared with, or nil
	scenarios  []events.ScenarioRun
	event      events.PolicyRatified
	folder     string // identifies the changes that it is sealed with
	wasRetired bool
}

// Preview shows what Ratify would seal, and writes nothing. The workspace may be nil.
func (w *Workspace) Preview(ctx context.Context, c *Caller, r RatifyRequest) (*Ratification, error) {
	r.Preview = ""
	p, err := w.preview(ctx, c, r)
	if err != nil {
		return nil, err
	}
	if w != nil {
		w.lastPreview.Store(p)
	}
	return &p.Ratification, nil
}

// preview replays the last 30 days or, given the token of an earlier preview, the calls that it did.
func (w *Workspace) preview(ctx context.Context, c *Caller, r RatifyRequest) (*preview, error) {
	o, err := w.outlook(ctx, c)
	if err != nil {
		return nil, err
	}
	policy, runs, warnings, err := w.candidate(ctx, o, r)
	if err != nil {
		return nil, err
	}
	p, token := o.compare(policy), r.Preview
	if p.Warnings, p.scenarios = warnings, runs; !p.Changed {
		return p, nil
	}
	if p.From, err = o.rewind(token); err != nil {
		return nil, err
	}
	if token != "" {
		if last := w.lastPreview.Load(); last != nil && last.Preview == token && last.Hash == p.Hash && slices.Equal(last.scenarios, runs) {
			return last, nil // sealing checks that it still holds
		}
	}
	if err := w.assess(ctx, o, p); err != nil {
		return nil, err
	}
	if token != "" && token != p.Preview {
		return nil, errChanged(p.PolicyID)
	}
	return p, nil
}

// CheckRatify refuses a request that an empty workspace would. w is nil.
func (w *Workspace) CheckRatify(ctx context.Context, r RatifyRequest) error {
	_, _, _, err := w.candidate(ctx, blankOutlook(time.Time{}), r)
	return err
}

// candidate compiles the draft or the proposal, and holds it to the scenarios and to the policies in force.
func (w *Workspace) candidate(ctx context.Context, o *outlook, r RatifyRequest) (policy *evaluator.Policy, runs []events.ScenarioRun, warnings []source.Diagnostic, err error) {
	switch {
	case len(r.Scenarios) > limit.RatifyMaxScenarios:
		err = fault.TooLarge.Errorf("a ratification has a limit of %d scenarios", limit.RatifyMaxScenarios)
	case r.Proposal == "":
		policy, warnings, err = r.compile(o.tools)
	case r.Source != "" || r.Policy != nil || r.Propose:
		err = fault.Malformed.Errorf("a proposal stands in place of a draft, and has been proposed already")
	default:
		policy, err = w.proposed(ctx, o, r.Proposal)
	}
	if err == nil && !r.Propose {
		if p, same := standing(o.proposals, new(o.compare(policy).change(""))); same {
			runs = slices.Clone(p.Scenarios)
		}
	}
	for i := 0; err == nil && i < len(r.Scenarios); i++ {
		var run events.ScenarioRun
		if run, err = r.Scenarios[i].vouch(policy); !slices.Contains(runs, run) {
			runs = append(runs, run)
		}
	}
	if err == nil && policy.ID() == bundle.UnroutableID {
		err = fault.Invalid.Errorf("%w", bundle.ErrUnroutable)
	} else if err == nil {
		err = cmp.Or(policy.Ratifiable(), clash(o.policies, policy))
	}
	return policy, runs, warnings, err
}

// clash refuses policies that cannot stand together, among those in force once the drafts have taken their places.
func clash(policies []*state.Policy, drafts ...*evaluator.Policy) error {
	var inForce []*evaluator.Policy
	for _, p := range policies {
		if !p.Retired && !slices.ContainsFunc(drafts, func(d *evaluator.Policy) bool { return d.ID() == p.ID() && d.Shadow() == p.Shadow() }) {
			inForce = append(inForce, p.Policy)
		}
	}
	return evaluator.Clash(append(inForce, drafts...)...)
}

// compare says whether a policy would be a new version, and which.
func (o *outlook) compare(policy *evaluator.Policy) *preview {
	p := &preview{policy: policy, Ratification: Ratification{PolicyID: policy.ID(), Version: 1, Hash: policy.Hash(), Shadow: policy.Shadow(), Changed: true}}
	var active *evaluator.Policy
	if old := o.policy(policy.ID(), p.Shadow); old != nil {
		if p.Version, p.Paused, p.wasRetired = old.Latest().Version+1, old.Paused, old.Retired; !old.Retired {
			active = old.Policy
		}
	}
	if active != nil && active.Hash() == policy.Hash() && slices.Equal(active.Schemas(), policy.Schemas()) {
		p.Version, p.Changed = p.Version-1, false
		return p
	}
	if before := o.predecessor(policy); before != nil {
		p.before = before.Policy
	}
	return p
}

// predecessor returns the version in force that a draft is compared with, or nil. A first shadow has the one that it runs beside.
func (o *outlook) predecessor(draft *evaluator.Policy) *state.Policy {
	for _, shadow := range []bool{draft.Shadow(), false} {
		if p := o.policy(draft.ID(), shadow); p != nil && !p.Retired {
			return p
		}
	}
	return nil
}

func errChanged(id string) error {
	return fault.Conflict.Errorf("the policy %s, or what it rests on, changed after the preview: look at it again before you ratify", value.Quote(id))
}

// Ratify seals a draft with its difference from the active version, its impact, its tests and its probes.
// Given the token of a preview, it seals exactly what that showed. It refuses if the active version has changed.
func (w *Workspace) Ratify(ctx context.Context, c *Caller, r RatifyRequest) (*Ratification, error) {
	spans := w.watch(trace.ParentOf(ctx))
	p, err := w.preview(ctx, c, r)
	if err != nil {
		return nil, err
	}
	result := p.Ratification
	if !p.Changed {
		return &result, nil
	}
	result.Paused, err = run(ctx, w, c, func(tx *gate.Tx) (paused bool, err error) {
		if !p.holds(tx.State) {
			return false, errChanged(p.PolicyID)
		}
		if r.Propose {
			result.Proposed, err = propose(tx, c, p.change(""))
			return p.Paused, err
		}
		if err := p.seal(tx, c, ""); err != nil {
			return false, err
		}
		if err := clash(tx.State.Policies()); err != nil {
			return false, err
		}
		spans.ratified(tx, p)
		return tx.State.Policy(p.PolicyID, p.Shadow).Paused, nil
	})
	if err != nil {
		return nil, err
	}
	w.fillEarly(ctx)
	result.Ratified, result.Preview = !r.Propose, ""
	return &result, nil
}

func (p *preview) change(note string) events.PolicyProposed {
	return events.PolicyProposed{PolicyID: p.PolicyID, Shadow: p.Shadow, Version: p.Version, Hash: p.Hash, Source: p.policy.Source(), Schemas: p.policy.Schemas(), Scenarios: p.scenarios, Folder: p.folder, Note: note}
}

func (p *preview) seal(tx *gate.Tx, c *Caller, note string) error {
	if err := tx.State.RoomForPolicy(p.PolicyID, p.Shadow); err != nil {
		return err
	}
	taken, err := second(tx, c, p.change(note))
	if err != nil {
		return err
	}
	if taken != nil && note == "" {
		proposal, _ := standing(tx.State.Proposals(tx.Time), new(p.change(note)))
		note = proposal.Note
	}
	event := p.event
	event.Ratifier, event.By, event.Note, event.Proposal = c.Name, c.By, note, taken
	_, err = tx.Append(&event)
	return err
}

// fillEarly cannot fail a ratification: the first call that needs a counter fills it.
func (w *Workspace) fillEarly(ctx context.Context) {
	if err := w.fill(ctx, 0); err != nil && ctx.Err() == nil {
		w.Logger.Warn("could not count the calls from before a new limit", "workspace", w.Name, "error", err)
	}
}

// holds reports whether the version to be replaced, and the schemas, are those of the preview.
func (p *preview) holds(s *state.State) bool {
	if old := s.Policy(p.PolicyID, p.Shadow); old == nil && p.Version != 1 || old != nil && (old.Latest().Version != p.Version-1 || old.Retired != p.wasRetired) {
		return false
	}
	return !slices.ContainsFunc(p.event.Schemas, func(ref events.SchemaRef) bool { return s.Tool(ref.Name).Current.SchemaRef != ref })
}
