package workspace

import (
	"testing"

	"github.com/writ-ledger/writ/events"
)

func TestGuardThatAGateIgnoredIsCaught(t *testing.T) {
	for name, change := range map[string]func(*events.DecisionMade){
		"no answer":   func(d *events.DecisionMade) { d.Guards = nil },
		"a violation": func(d *events.DecisionMade) { d.Guards[0].Answer, d.Guards[0].Cause = events.Violates, "" },
		"an answer to another question": func(d *events.DecisionMade) {
			d.Guards[0].Answer, d.Guards[0].Cause, d.Guards[0].Question = events.Complies, "", "sha256:00"
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			p := s.start()
			s.forged = true
			p.ratify(guardOf("", "decision: block"))
			id := p.forge(refund("till", "", 5), func(_ *events.ActionProposed, d *events.DecisionMade) {
				d.Decision, d.WentAhead, d.Findings = events.Allow, true, nil
				change(d)
			})
			p.expectOneMismatch(t, id, "recorded as allow")
		})
	}
}
