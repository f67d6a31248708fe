package workspace

import (
	"cmp"
	"context"
	"slices"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/projector"
)

func countActivity(ctx context.Context, store projector.Store, span projector.Span) (*projector.Activity, error) {
	a := &projector.Activity{Steps: make([]projector.Verdicts, span.Steps)}
	agents, rules := map[string]projector.Verdicts{}, map[[2]string]int64{}
	for r, err := range store.Calls(ctx, projector.Filter{From: span.From, To: span.To()}) {
		if err != nil {
			return nil, err
		}
		a.Steps[int64(r.Time-span.From)/span.Step.Microseconds()][r.Decision]++
		v := agents[r.AgentID]
		v[r.Decision]++
		agents[r.AgentID] = v
		for _, f := range r.Findings {
			rules[[2]string{f.PolicyID, f.RuleID}]++
		}
	}
	for id, v := range agents {
		a.Agents = append(a.Agents, projector.AgentCalls{AgentID: id, Verdicts: v})
	}
	for id, n := range rules {
		a.Rules = append(a.Rules, projector.RuleCalls{PolicyID: id[0], RuleID: id[1], Calls: n})
	}
	sum := func(v projector.Verdicts) int64 { return v[0] + v[1] + v[2] }
	slices.SortFunc(a.Agents, func(x, y projector.AgentCalls) int {
		return cmp.Or(cmp.Compare(sum(y.Verdicts), sum(x.Verdicts)), cmp.Compare(x.AgentID, y.AgentID))
	})
	slices.SortFunc(a.Rules, func(x, y projector.RuleCalls) int {
		return cmp.Or(cmp.Compare(y.Calls, x.Calls), cmp.Compare(x.PolicyID, y.PolicyID), cmp.Compare(x.RuleID, y.RuleID))
	})
	a.Agents, a.Rules = a.Agents[:min(len(a.Agents), limit.ActivityMaxRanked)], a.Rules[:min(len(a.Rules), limit.ActivityMaxRanked)]
	return a, nil
}
