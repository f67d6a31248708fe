package workspace

import (
	"cmp"
	"context"
	stdjson "encoding/json"
	"slices"

	"github.com/writ-ledger/writ/backtest"
	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/threshold"
)

// A SweepRequest is a backtest in which one number takes several values.
type SweepRequest struct {
	BacktestRequest
	Vary   string               `json:"vary" jsonschema:"The number: a rule's id, RULE.FIELD, RULE.window_seconds, limits.NAME or ceilings.NAME"`
	Values []stdjson.RawMessage `json:"values" jsonschema:"The numbers to try in its place"`
}

// A Sweep has a backtest for each value.
type Sweep struct {
	Policies []string            `json:"policies"`
	From     events.Time         `json:"from,omitzero"`
	To       events.Time         `json:"to,omitzero"`
	Vary     string              `json:"vary" jsonschema:"The number's full name"`
	PolicyID string              `json:"policy_id" jsonschema:"The draft that has it"`
	RuleID   string              `json:"rule_id,omitempty" jsonschema:"Its rule, unless it is in limits or ceilings"`
	Current  events.Decimal      `json:"current" jsonschema:"Its value in the draft"`
	Rows     []SweepRow          `json:"rows" jsonschema:"In the order of the values"`
	Warnings []source.Diagnostic `json:"warnings"`
}

// A SweepRow is what a backtest reports of the drafts with one value written in.
type SweepRow struct {
	Value events.Decimal `json:"value"`
	backtest.Report
	Exceeded []string `json:"exceeded" jsonschema:"The maximums in the request that were passed"`
}

// Sweep reads the calls that had been recorded when it began, once.
func (w *Workspace) Sweep(ctx context.Context, c *Caller, r SweepRequest) (*Sweep, error) {
	texts := make([]string, len(r.Values))
	for i, raw := range r.Values {
		texts[i] = string(raw)
	}
	values, err := threshold.Values(texts)
	if err != nil {
		return nil, err
	}
	o, err := w.outlook(ctx, c)
	if err != nil {
		return nil, err
	}
	options, err := r.options(o)
	if err != nil {
		return nil, err
	}
	given := new(Backtest)
	drafts, err := r.drafts(o, given)
	if err != nil {
		return nil, err
	}
	t, err := threshold.Find(drafts, r.Vary)
	if err != nil {
		return nil, err
	}
	variants, err := t.Variants(drafts, values)
	if err != nil {
		return nil, err
	}

	// No number changes which calls a sieve needs, but a window changes from when.
	options.Drafts = slices.MaxFunc(variants, func(a, b []*evaluator.Policy) int {
		return cmp.Compare(evaluator.NewSet(a...).Lookback(), evaluator.NewSet(b...).Lookback())
	})
	history, err := w.history(ctx, o, &options, w.meter(ctx, 1))
	if err != nil {
		return nil, err
	}
	reports, err := backtest.Sweep(options, variants, history)
	if err != nil {
		return nil, err
	}
	result := &Sweep{
		Policies: given.Policies, From: options.From, To: options.To, Warnings: given.Warnings,
		Vary: t.Name, PolicyID: drafts[t.Draft].ID(), RuleID: t.RuleID, Current: t.Current,
	}
	for i, report := range reports {
		o.annotate(report, variants[i], options.From)
		result.Rows = append(result.Rows, SweepRow{values[i], *report, r.exceeded(report)})
	}
	return result, nil
}
