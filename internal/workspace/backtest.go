package workspace

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/writ-ledger/writ/backtest"
	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/bundle"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/sieve"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/projector"
)

// A BacktestRequest names the drafts to try: one in place, several in drafts, a ratified policy, or
// all that applying a folder would change.
type BacktestRequest struct {
	Draft
	Drafts   []Draft        `json:"drafts,omitempty"`
	PolicyID string         `json:"policy_id,omitempty" jsonschema:"A ratified policy, to be replayed as a draft"`
	Shadow   bool           `json:"shadow,omitzero" jsonschema:"With policy_id: its shadow version, even if one is enforced"`
	Tools    *Document      `json:"tools,omitzero" jsonschema:"A file of tools that the drafts are checked against, as if it had been registered"`
	Folder   *bundle.Folder `json:"folder,omitzero" jsonschema:"In place of drafts: all that applying this folder would change"`
	Prune    bool           `json:"prune,omitzero" jsonschema:"With folder: as if it were applied with prune"`
	Window
	Alone       bool   `json:"alone,omitzero" jsonschema:"Drop the recorded findings of other policies"`
	MaxStricter *int64 `json:"max_stricter,omitzero"`
	MaxLooser   *int64 `json:"max_looser,omitzero"`
	SamplesOf   string `json:"samples_of,omitempty" jsonschema:"An agent. The samples are then its changed calls, in order of time, 50 at most"`
	SamplesSkip int    `json:"samples_skip,omitzero" jsonschema:"With samples_of: how many of those to pass over"`
}

// A Backtest is what the drafts would have changed.
type Backtest struct {
	Policies []string    `json:"policies"`
	From     events.Time `json:"from,omitzero"`
	To       events.Time `json:"to,omitzero"`
	backtest.Report
	Exceeded []string            `json:"exceeded" jsonschema:"The maximums in the request that were passed"`
	Warnings []source.Diagnostic `json:"warnings"`
}

// Backtest replays the calls that had been recorded when it began.
func (w *Workspace) Backtest(ctx context.Context, c *Caller, r BacktestRequest) (*Backtest, error) {
	o, err := w.outlook(ctx, c)
	if err != nil {
		return nil, err
	}
	options, err := r.options(o)
	if err != nil {
		return nil, err
	}
	result := &Backtest{From: options.From, To: options.To}
	if options.Drafts, err = r.drafts(o, result); err != nil {
		return nil, err
	}
	report, err := w.replay(ctx, o, options, w.meter(ctx, 1))
	if err != nil {
		return nil, err
	}
	result.Report, result.Exceeded = *report, r.exceeded(report)
	return result, nil
}

// options leaves out the drafts.
func (r *BacktestRequest) options(o *outlook) (options backtest.Options, err error) {
	options = backtest.Options{Alone: r.Alone, SamplesOf: r.SamplesOf, SamplesSkip: r.SamplesSkip}
	switch {
	case r.SamplesSkip < 0:
		err = fault.Malformed.Errorf("samples_skip cannot be negative")
	case r.SamplesOf != "":
		err = o.knows(r.SamplesOf)
	case r.SamplesSkip > 0:
		err = fault.Malformed.Errorf("samples_skip goes with samples_of")
	}
	if err == nil {
		options.From, options.To, err = r.bounds(o.time)
	}
	return options, err
}

func (r *BacktestRequest) exceeded(report *backtest.Report) (excesses []string) {
	exceed := func(count int64, most *int64, way string) {
		if most != nil && count > *most {
			excesses = append(excesses, fmt.Sprintf("%s: %d, past the maximum of %d", way, count, *most))
		}
	}
	exceed(report.Stricter, r.MaxStricter, "stricter")
	exceed(report.Looser, r.MaxLooser, "looser")
	return excesses
}

// drafts also enters their ids and their warnings in result.
func (r *BacktestRequest) drafts(o *outlook, result *Backtest) (policies []*evaluator.Policy, err error) {
	given := r.Drafts
	if r.Source != "" || r.Policy != nil {
		given = append([]Draft{r.Draft}, given...)
	}
	switch {
	case len(given) > limit.BacktestMaxDrafts:
		return nil, fault.TooLarge.Errorf("a backtest has a limit of %d drafts", limit.BacktestMaxDrafts)
	case r.Folder == nil && (len(given) == 0) == (r.PolicyID == "") || r.Folder != nil && (len(given) > 0 || r.PolicyID != ""):
		return nil, fault.Malformed.Errorf("give one of these: drafts to replay, a folder, or the id of a ratified policy")
	case r.Tools != nil && len(given) == 0:
		return nil, fault.Malformed.Errorf("tools goes with drafts: a folder has its own, and a ratified policy stays bound to its own")
	case r.Shadow && r.PolicyID == "":
		return nil, fault.Malformed.Errorf("shadow goes with the id of a ratified policy")
	case r.Prune && r.Folder == nil:
		return nil, fault.Malformed.Errorf("prune goes with a folder")
	case r.MaxStricter != nil && *r.MaxStricter < 0 || r.MaxLooser != nil && *r.MaxLooser < 0:
		return nil, fault.Malformed.Errorf("a maximum cannot be negative")
	case r.PolicyID != "":
		p := o.either(r.PolicyID)
		if r.Shadow {
			p = o.policy(r.PolicyID, true)
		}
		if p == nil {
			return nil, noSuchPolicy(r.PolicyID, o.policies)
		}
		result.Policies = []string{p.ID()}
		return []*evaluator.Policy{p.Policy}, nil
	case r.Folder != nil:
		p, err := o.plan(r.Folder, r.Prune)
		if err != nil {
			return nil, err
		}
		for _, draft := range p.drafts {
			result.Policies = append(result.Policies, draft.ID())
		}
		result.Warnings = p.Warnings
		return p.drafts, nil
	}
	if err := o.assumeFile(r.Tools); err != nil {
		return nil, err
	}
	for _, draft := range given {
		policy, warnings, err := draft.compile(o.tools)
		if refusals := source.ErrorsIn(err); draft.Policy != nil && len(refusals) == 1 && refusals[0].Code == "compiled_form" {
			policy, err = evaluator.Load(draft.Policy, o.tools) // a proposed charter: a replay needs no status
		}
		if err != nil {
			return nil, err
		}
		if slices.Contains(result.Policies, policy.ID()) {
			return nil, fault.Invalid.Errorf("two drafts have the id %s: replay them one at a time", value.Quote(policy.ID()))
		}
		policies, result.Policies, result.Warnings = append(policies, policy), append(result.Policies, policy.ID()), append(result.Warnings, warnings...)
	}
	return policies, nil
}

func (w *Workspace) replay(ctx context.Context, o *outlook, options backtest.Options, m *meter) (*backtest.Report, error) {
	if len(options.Drafts) == 0 {
		return &backtest.Report{Notes: []string{"No enforced policy would change, so nothing was replayed."}}, nil
	}
	history, err := w.history(ctx, o, &options, m)
	if err != nil {
		return nil, err
	}
	report, err := backtest.Run(options, history)
	if err != nil {
		return nil, err
	}
	o.annotate(report, options.Drafts, options.From)
	return report, nil
}

// history completes the options from the workspace, and returns the calls that their drafts need. Those can be read once.
func (w *Workspace) history(ctx context.Context, o *outlook, options *backtest.Options, m *meter) (backtest.History, error) {
	options.Agents, options.Registered = o.agents, o.registered
	var calls iter.Seq2[*events.Record, error] = func(func(*events.Record, error) bool) {}
	if o.size > 0 {
		store, err := m.await(ctx, w, projector.Filter{Size: o.size, From: options.From, To: options.To})
		if err != nil {
			return nil, err
		}
		options.Workspace, options.Cases = w.Name, casesIn(ctx, store, o.size)
		if options.Settled, calls, err = sift(ctx, store, o.size, options); err != nil {
			return nil, cmp.Or(ctx.Err(), err)
		}
		for _, settled := range options.Settled {
			m.done += settled.Calls
		}
		calls = m.watch(ctx, calls, options.From)
	}
	return func(_, _ events.Time) iter.Seq2[*events.Record, error] { return calls }, nil
}

// annotate adds the notes that take the workspace to write.
func (o *outlook) annotate(report *backtest.Report, drafts []*evaluator.Policy, from events.Time) {
	if o.unfinished > 0 {
		report.Notes = append(report.Notes, fmt.Sprintf("An import has not finished, so its %d calls are left out. If it was interrupted, import the same file again.", o.unfinished))
	}
	for _, draft := range drafts {
		report.Notes = slices.Concat(report.Notes, o.strangers(draft), o.caveats(draft, from, report))
	}
}

// A sifter is a store that can count calls where they lie.
type sifter interface {
	Sift(context.Context, projector.Filter, sieve.Sieve) ([]sieve.Settled, iter.Seq2[*events.Record, error], error)
}

// sift returns the counts of the calls that the store could settle, and the calls that a backtest must read.
func sift(ctx context.Context, store projector.Store, size int64, o *backtest.Options) ([]sieve.Settled, iter.Seq2[*events.Record, error], error) {
	filter := projector.Filter{Size: size, From: o.Start(), To: o.To}
	if s, can := store.(sifter); can {
		return s.Sift(ctx, filter, o.Sieve())
	}
	return nil, store.Calls(ctx, filter), nil
}
