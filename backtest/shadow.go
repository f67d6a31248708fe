package backtest

import (
	"iter"
	"slices"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
)

// Shadow reports what a shadow version would have changed, from the calls that were decided while it
// was in force. agents are as in Options.
func Shadow(p *evaluator.Policy, agents map[string][]string, calls iter.Seq2[*events.Record, error]) (*Report, error) {
	t := newTally(Options{Drafts: []*evaluator.Policy{p}, Agents: agents})
	t.hasDepartments = false // the findings rest on the departments of their own time
	other := func(f events.Finding) bool { return f.PolicyID != p.ID() }
	for r, err := range calls {
		if err != nil {
			return nil, err
		}
		shadowed := *r
		shadowed.Decision, shadowed.Findings = evaluator.ShadowVerdict(r, p.ID()), slices.DeleteFunc(slices.Clone(r.Shadow), other)
		t.usedOthers = t.usedOthers || slices.ContainsFunc(r.Findings, other)
		t.add(r.Decision, &shadowed)
	}
	return t.finish(), nil
}
