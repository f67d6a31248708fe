package evaluator

import (
	"slices"

	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/events"
)

// Shadow reports whether the policy only says what it would do.
func (p *Policy) Shadow() bool { return p.compiled.Shadow }

// Enforced returns the policy as if it were no shadow, for a backtest.
func (p *Policy) Enforced() *Policy {
	if !p.Shadow() {
		return p // a charter knows its compiled form by address, so that must not be copied
	}
	enforced, compiled := *p, *p.compiled
	enforced.compiled, compiled.Shadow = &compiled, false
	return &enforced
}

// apart gives a shadow's limit a counter of its own, which follows that version's verdicts.
func (p *Policy) apart(r *rule.Rule) *rule.Rule {
	own, l, t := *r, *r.Limit, *r.Limit.Tally
	own.Limit, l.Tally, t.Key, t.Shadow = &l, &t, p.hash+" "+t.Key, p.ID()
	return &own
}

// ShadowVerdict returns the verdict that a recorded call would have had with the shadow version of
// a policy in place of the enforced one. An approval is taken to cover that version too.
func ShadowVerdict(r *events.Record, policyID string) events.Verdict {
	verdict := events.Allow
	for _, f := range r.Findings {
		if f.PolicyID != policyID || f.RuleID == rule.PausedID {
			verdict = min(verdict, f.Decision)
		}
	}
	for _, f := range r.Shadow {
		if f.PolicyID == policyID && !r.Waives(f) {
			verdict = min(verdict, f.Decision)
		}
	}
	return verdict
}

// Spared returns the shadow versions in s that have let a recorded call through, now or before.
func (s *Set) Spared(r *events.Record) (ids []string) {
	for _, p := range s.shadows {
		if slices.Contains(r.Spared, p.ID()) || ShadowVerdict(r, p.ID()) == events.Allow {
			ids = append(ids, p.ID())
		}
	}
	return ids
}
