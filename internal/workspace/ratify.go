package workspace

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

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
	DryRun  bool   `json:"dry_run,omitzero" jsonschema:"Only show the difference and the impact"`
	Preview string `json:"preview,omitempty" jsonschema:"From a dry run: seal exactly what that showed, or refuse with 409"`
}

// A Ratification is what a ratifier is shown.
type Ratification struct {
	PolicyID string              `json:"policy_id"`
	Version  int                 `json:"version"`
	Hash     string              `json:"hash"`
	Shadow   bool                `json:"shadow" jsonschema:"It changes no verdict. Its versions are numbered apart, and its impact is as if it were enforced"`
	Changed  bool                `json:"changed" jsonschema:"False if this very policy is in force already"`
	Ratified bool                `json:"ratified" jsonschema:"A new version was sealed"`
	Paused   bool                `json:"paused" jsonschema:"Ratifying does not lift a pause"`
	Diff     []evaluator.Change  `json:"diff"`
	From     events.Time         `json:"from,omitzero" jsonschema:"Where the replay for the impact begins"`
	Impact   *backtest.Report    `json:"impact,omitzero"`
	Preview  string              `json:"preview,omitempty"`
	Warnings []source.Diagnostic `json:"warnings"`
}

const impactWindow = 30 * 24 * time.Hour

// A preview is a ratification that is ready to be sealed.
type preview struct {
	Ratification
	policy     *evaluator.Policy
	event      events.PolicyRatified
	wasRetired bool
}

// sealedImpact quotes no argument, and has a bounded size.
type sealedImpact struct {
	From          events.Time       `json:"from"`
	Events        int64             `json:"events"` // the size of the ledger that was replayed
	Replayed      int64             `json:"replayed"`
	Stricter      int64             `json:"stricter"`
	Looser        int64             `json:"looser"`
	NotReplayable int64             `json:"not_replayable"`
	Before        backtest.Split    `json:"before"`
	After         backtest.Split    `json:"after"`
	Rules         []backtest.Rule   `json:"rules"`
	Impact        []backtest.Impact `json:"impact"` // of the agents that made calls, the most changed first
	AgentsLeftOut int               `json:"agents_left_out"`
}

// Preview shows what Ratify would seal, and writes nothing. The workspace may be nil.
func (w *Workspace) Preview(ctx context.Context, c *Caller, d Draft) (*Ratification, error) {
	p, err := w.preview(ctx, c, d, "")
	if err != nil {
		return nil, err
	}
	if w != nil {
		w.lastPreview.Store(p)
	}
	return &p.Ratification, nil
}

// preview replays the last 30 days or, given the token of an earlier preview, the calls that it did.
func (w *Workspace) preview(ctx context.Context, c *Caller, d Draft, token string) (*preview, error) {
	o, err := w.outlook(ctx, c)
	if err != nil {
		return nil, err
	}
	policy, warnings, err := d.compile(o.tools)
	if err != nil {
		return nil, err
	}
	if policy.ID() == bundle.UnroutableID {
		return nil, fault.Invalid.Errorf("%w", bundle.ErrUnroutable)
	}
	if err := cmp.Or(policy.Ratifiable(), clash(o.policies, policy)); err != nil {
		return nil, err
	}
	p := o.compare(policy)
	if p.Warnings = warnings; !p.Changed {
		return p, nil
	}
	if p.From, err = o.rewind(token); err != nil {
		return nil, err
	}
	if token != "" {
		if last := w.lastPreview.Load(); last != nil && last.Preview == token && last.Hash == p.Hash {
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
	if enforced := o.policy(p.PolicyID, false); active == nil && enforced != nil && !enforced.Retired {
		active = enforced.Policy // a first shadow is compared with what it runs beside
	}
	p.Diff = evaluator.Diff(active, policy)
	return p
}

// rewind returns where the replay for an impact begins. Given a token, it also cuts the outlook's
// history back to what that preview saw.
func (o *outlook) rewind(token string) (from events.Time, err error) {
	if token == "" {
		return max(o.time.Add(-impactWindow), 0), nil
	}
	var size int64
	if _, err := fmt.Sscanf(token, "%d.%d.", &size, (*int64)(&from)); err != nil || size < 0 || size > o.size || from < 0 {
		return 0, fault.Malformed.Errorf("preview is not one that a dry run in this workspace gave")
	}
	o.size = size
	return from, nil
}

// tokenOf is what rewind reads, with a digest of what was shown.
func tokenOf(size int64, from events.Time, shown any) (string, error) {
	whole, err := json.Marshal(shown)
	digest := sha256.Sum256(whole)
	return fmt.Sprintf("%d.%d.%x", size, int64(from), digest[:16]), err
}

func errChanged(id string) error {
	return fault.Conflict.Errorf("the policy %s, or what it rests on, changed after the preview: look at it again before you ratify", value.Quote(id))
}

// assess replays history under a new version, and prepares its event.
func (w *Workspace) assess(ctx context.Context, o *outlook, p *preview) error {
	r, err := w.replay(ctx, o, backtest.Options{Drafts: []*evaluator.Policy{p.policy}, From: p.From})
	if err != nil {
		return err
	}
	p.Impact = r
	agents := slices.DeleteFunc(slices.Clone(r.Impact), func(row backtest.Impact) bool { return row.Decisions == 0 })
	kept := min(len(agents), limit.SealedImpactMaxAgents)
	impact, err := json.Marshal(sealedImpact{p.From, o.size, r.Replayed, r.Stricter, r.Looser, r.NotReplayable, r.Before, r.After, r.Rules, agents[:kept], len(agents) - kept})
	if err != nil {
		return err
	}
	diff, err := json.Marshal(p.Diff)
	if err != nil {
		return err
	}
	p.event = events.PolicyRatified{PolicyID: p.PolicyID, Version: p.Version, Hash: p.Hash, Source: p.policy.Source(), Schemas: p.policy.Schemas(), Diff: diff, Impact: impact}
	p.Preview, err = tokenOf(o.size, p.From, &p.event)
	return err
}

// Ratify seals a draft with its difference from the active version and its impact. Given the token
// of a preview, it seals exactly what that showed. It refuses if the active version has changed.
func (w *Workspace) Ratify(ctx context.Context, c *Caller, d Draft, token string) (*Ratification, error) {
	spans := w.watch(trace.ParentOf(ctx))
	p, err := w.preview(ctx, c, d, token)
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
	result.Ratified, result.Preview = true, ""
	return &result, nil
}

func (p *preview) seal(tx *gate.Tx, c *Caller, note string) error {
	if err := tx.State.RoomForPolicy(p.PolicyID, p.Shadow); err != nil {
		return err
	}
	event := p.event
	event.Ratifier, event.By, event.Note = c.Name, c.By, note
	_, err := tx.Append(&event)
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
