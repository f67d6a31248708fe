package workspace

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/writ-ledger/writ/backtest"
	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/suggest"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/projector"
)

// A SuggestRequest says which history to draft a mandate from.
type SuggestRequest struct {
	Window
	PolicyID     string   `json:"policy_id,omitempty" jsonschema:"The draft's id, by default suggested"`
	Agents       []string `json:"agents,omitempty" jsonschema:"With departments, whom it governs and learns from. With neither, everyone"`
	Departments  []string `json:"departments,omitempty"`
	Decision     string   `json:"decision,omitempty" jsonschema:"The verdict of its rules: escalate, the default, or block"`
	Margin       *int64   `json:"margin,omitzero" jsonschema:"How far its bounds and limits lie above what was used, in per cent. By default 25"`
	KeepOutliers bool     `json:"keep_outliers,omitzero" jsonschema:"Learn from runaways and outliers too"`
}

// A Suggestion is a draft. It enforces nothing.
type Suggestion struct {
	PolicyID string            `json:"policy_id"`
	Hash     string            `json:"hash"`
	Source   string            `json:"source" jsonschema:"The mandate in YAML, with its evidence as comments"`
	From     events.Time       `json:"from,omitzero"`
	To       events.Time       `json:"to,omitzero"`
	Learnt   int64             `json:"learnt_from" jsonschema:"The calls that it rests on"`
	LeftOut  int64             `json:"left_out" jsonschema:"The calls of runaway sessions"`
	Rules    []*suggest.Rule   `json:"rules"`
	Outliers []suggest.Warning `json:"outliers" jsonschema:"What in history it does not take for normal"`
	Backtest backtest.Report   `json:"backtest" jsonschema:"Over the same window"`
	Notes    []string          `json:"notes"`
}

// Suggest drafts a mandate from the calls that had been recorded when it began, and backtests it.
func (w *Workspace) Suggest(ctx context.Context, c *Caller, r SuggestRequest) (*Suggestion, error) {
	o, err := w.outlook(ctx, c)
	if err != nil {
		return nil, err
	}
	options, err := r.options(o)
	if err != nil {
		return nil, err
	}
	from, to, err := r.bounds(o.time)
	if err != nil {
		return nil, err
	}
	m := w.meter(ctx, options.Passes()+1) // the last is the backtest's
	var calls iter.Seq2[*events.Record, error] = func(func(*events.Record, error) bool) {}
	if o.size > 0 {
		window := projector.Filter{Size: o.size, From: from, To: to}
		store, err := m.await(ctx, w, window)
		if err != nil {
			return nil, err
		}
		calls = func(yield func(*events.Record, error) bool) {
			m.watch(ctx, store.Calls(ctx, window), from)(yield)
		}
	}
	draft, err := suggest.Learn(options, calls)
	if err != nil {
		return nil, err
	}

	policy, _, err := evaluator.Compile("suggested.yaml", []byte(draft.YAML(nil)), o.tools)
	if err != nil {
		return nil, fmt.Errorf("compiling the draft: %w", err)
	}
	report, err := w.replay(ctx, o, backtest.Options{Drafts: []*evaluator.Policy{policy}, From: from, To: to}, m)
	if err != nil {
		return nil, err
	}
	if active := o.policy(policy.ID(), false); active != nil && !active.Retired {
		draft.Notes = append(draft.Notes, fmt.Sprintf("A policy with the id %s is in force, and this draft would take its place.", value.Quote(policy.ID())))
	}
	return &Suggestion{policy.ID(), policy.Hash(), draft.YAML(report), from, to, draft.Learnt, draft.LeftOut, draft.Rules, draft.Warnings, *report, draft.Notes}, nil
}

func (r *SuggestRequest) options(o *outlook) (options suggest.Options, err error) {
	options = suggest.Options{
		ID: cmp.Or(r.PolicyID, "suggested"), Margin: *cmp.Or(r.Margin, new(int64(suggest.DefaultMargin))), KeepOutliers: r.KeepOutliers, Tools: o.tools, Roster: o.agents,
		Agents: slices.Compact(slices.Sorted(slices.Values(r.Agents))), Departments: slices.Compact(slices.Sorted(slices.Values(r.Departments))),
	}
	if options.Verdict.UnmarshalText([]byte(cmp.Or(value.Fold(r.Decision), "escalate"))) != nil || options.Verdict == events.Allow {
		return options, fault.Malformed.Errorf("decision is %s: it must be escalate or block", value.Quote(r.Decision))
	} else if options.Margin < 0 || options.Margin > limit.SuggestMaxMargin {
		return options, fault.Malformed.Errorf("the margin is %d: it must be from 0 to %d per cent", options.Margin, limit.SuggestMaxMargin)
	}
	// The compiler's own checks of an id, before any history is read.
	if _, _, err := evaluator.Compile("", []byte("id: "+source.FlowText(options.ID)), nil); err != nil {
		if problems := evaluator.Diagnose(err); len(problems) > 0 {
			err = fault.Malformed.Errorf("%s", problems[0].Message)
		}
		return options, err
	}
	for _, agent := range options.Agents {
		if err := o.knows(agent); err != nil {
			return options, err
		}
	}
	staffed := slices.Compact(slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Values(o.agents))...))))
	for _, department := range options.Departments {
		if _, found := slices.BinarySearch(staffed, department); !found {
			return options, fault.NotFound.Errorf("the department %s has no agent (see `writ agents set`)%s", value.Quote(department), source.Suggest(department, staffed))
		}
	}
	return options, nil
}
