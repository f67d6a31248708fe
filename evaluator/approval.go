package evaluator

import (
	"slices"
	"time"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
)

// An Approval is what a person has let one call pass.
type Approval struct {
	EscalationID string
	By           string
	Waivers      []Waiver
}

// A Waiver names a rule of one version of a policy.
type Waiver struct{ PolicyHash, RuleID string }

// waive moves the approved findings out of those that count. No approval lifts a block.
func (s *Set) waive(a *Approval, d *events.DecisionMade) {
	approved := make(map[Waiver]bool, len(a.Waivers))
	for _, w := range a.Waivers {
		approved[w] = true
	}
	d.Approval = &events.Approval{EscalationID: a.EscalationID, By: a.By}
	d.Findings = slices.DeleteFunc(d.Findings, func(f events.Finding) bool {
		waived := f.Decision == events.Escalate && approved[Waiver{s.Policy(f.PolicyID).hash, f.RuleID}]
		if waived {
			d.Approval.Waived = append(d.Approval.Waived, f)
		}
		return waived
	})
}

// Terms are those of an escalation. Where its policies differ, the shortest time holds.
type Terms struct {
	Waivers      []Waiver // what its approval would waive
	Resolve, Use time.Duration
}

// Terms returns those for a call that s has escalated. They take in what an earlier approval has
// waived, so that the call does not go back and forth between two rules.
func (s *Set) Terms(d *events.DecisionMade) Terms {
	findings := d.Findings
	if d.Approval != nil {
		findings = slices.Concat(findings, d.Approval.Waived)
	}
	t := Terms{Resolve: limit.EscalationMaxSeconds * time.Second, Use: limit.EscalationMaxSeconds * time.Second}
	for _, f := range findings {
		if p := s.Policy(f.PolicyID); p != nil && f.Decision == events.Escalate {
			t = Terms{append(t.Waivers, Waiver{p.hash, f.RuleID}), min(t.Resolve, p.compiled.ResolveWait), min(t.Use, p.compiled.UseWait)}
		}
	}
	return t
}
