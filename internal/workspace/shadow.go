package workspace

import (
	"context"

	"github.com/writ-ledger/writ/backtest"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/projector"
)

// ShadowReport says what a policy's shadow version would have changed since it was ratified. It goes
// by the findings that were sealed, and replays nothing.
func (w *Workspace) ShadowReport(ctx context.Context, c *Caller, id string, window Window) (*Backtest, error) {
	o, err := w.outlook(ctx, c)
	if err != nil {
		return nil, err
	}
	p := o.policy(id, true)
	if p == nil && o.policy(id, false) == nil {
		return nil, noSuchPolicy(id, o.policies)
	} else if p == nil {
		return nil, fault.NotFound.Errorf("the policy %s has no shadow version: ratify one that says `mode: shadow`", value.Quote(id))
	}
	result := &Backtest{Policies: []string{id}}
	if result.From, result.To, err = window.bounds(o.time); err != nil {
		return nil, err
	}
	result.From = max(result.From, p.Latest().RatifiedAt)
	store, err := w.project(ctx, o.size, w.Progress)
	if err != nil {
		return nil, err
	}
	filter := projector.Filter{Size: o.size, From: result.From, To: result.To}
	if p.Retired {
		filter.Size = p.RetiredSeq
	}
	report, err := backtest.Shadow(p.Policy, o.agents, func(yield func(*events.Record, error) bool) {
		for r, err := range store.Calls(ctx, filter) {
			if (err != nil || r.Import == "" && r.Seq > p.Latest().Seq) && !yield(r, err) {
				return
			}
		}
	})
	if err == nil {
		result.Report = *report
	}
	return result, err
}
