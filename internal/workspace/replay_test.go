package workspace

import (
	"errors"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/gate"
	"github.com/writ-ledger/writ/internal/replay"
	"github.com/writ-ledger/writ/vault"
)

// forge seals a call as a dishonest gate would: under the log's own key, with its decision changed.
func (p *process) forge(call *events.Call, change func(*events.ActionProposed, *events.DecisionMade)) (id string) {
	must(0, p.gate.Do(p.ctx, func(tx *gate.Tx) error {
		input := tx.State.Set().Prepare(call)
		action := &events.ActionProposed{Call: *call, By: owner.By}
		d, _ := tx.State.Decide(call, &input, tx.Time)
		change(action, &d)
		must(tx.Append(action))
		id = must(tx.Append(&d)).ID
		return nil
	}))
	return id
}

func TestAValidlySignedWrongDecisionIsCaught(t *testing.T) {
	type decision = events.DecisionMade
	allow := func(d *decision) { d.Decision, d.WentAhead, d.Findings = events.Allow, true, nil }
	for want, change := range map[string]func(*events.ActionProposed, *decision){
		"recorded as allow, and the policies give block": func(_ *events.ActionProposed, d *decision) { allow(d) },
		"went ahead":        func(_ *events.ActionProposed, d *decision) { d.WentAhead = true },
		"other policies":    func(_ *events.ActionProposed, d *decision) { d.Semantics = 0 },
		"other rules":       func(_ *events.ActionProposed, d *decision) { d.Findings[0].RuleID = "another" },
		"collective limits": func(_ *events.ActionProposed, d *decision) { d.Limits[0].Count-- },
		"another schema":    func(_ *events.ActionProposed, d *decision) { d.ToolSchema = nil },
		"shadow findings":   func(_ *events.ActionProposed, d *decision) { d.Shadow = d.Findings },
		"no mandate in force redacts": func(a *events.ActionProposed, d *decision) {
			allow(d)
			a.Call = *a.Redacted(must(a.Tree()), &events.Redaction{Paths: []string{"amount"}})
		},
		"marked as imported": func(a *events.ActionProposed, d *decision) {
			allow(d)
			a.Import = "sha256:00"
		},
		"another agent": func(a *events.ActionProposed, _ *decision) { a.AgentID = "scapegoat" },
	} {
		t.Run(want, func(t *testing.T) {
			s := newSite(t)
			p := s.start()
			s.forged = true
			p.ratify(capOf(5))
			p.ratify(paceOf(3))
			p.one(refund("till", "", 1))
			id := p.forge(refund("till", "", 99), change)
			p.all(refunds(3)...)

			files, summary := p.export(ExportRequest{}) // every seal holds
			v := &Verified{Passed: true, Summary: summary}
			must(0, v.Replay(p.ctx, replay.Export(files), nil))
			if v.Passed || v.Replayed != 5 || v.Mismatched != 1 || v.Mismatches[0].DecisionID != id || !strings.Contains(v.Mismatches[0].Why, want) {
				t.Errorf("%+v", v.Result)
			}
			same(t, "from the ledger", must(p.Verify(p.ctx, owner, VerifyRequest{Replay: true})), v)
		})
	}
}

func (p *process) expectOneMismatch(t *testing.T, id, why string) {
	t.Helper()
	if v := must(p.Verify(p.ctx, owner, VerifyRequest{Replay: true})); v.Passed || v.Mismatched != 1 || v.Mismatches[0].DecisionID != id || !strings.Contains(v.Mismatches[0].Why, why) {
		t.Errorf("%+v", v.Result)
	}
}

func TestABorrowedApprovalIsCaught(t *testing.T) {
	for name, claim := range map[string]func(id string) *events.Redaction{
		"by its id": func(id string) *events.Redaction { return &events.Redaction{EscalationID: id} },
		"by its tag": func(string) *events.Redaction {
			return &events.Redaction{Tag: must(refund("till", "", 70).Fingerprint())}
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			p := s.start()
			s.forged = true
			p.ratify(askOf(50))
			large := refund("till", "", 1000000)
			large = large.Redacted(must(large.Tree()), claim(p.approve(refund("till", "", 70))))
			p.expectOneMismatch(t, p.forge(large, func(*events.ActionProposed, *events.DecisionMade) {}), "for another call")
		})
	}
}

func TestARedactedCallIsHeldToTheRulesThatCanReadIt(t *testing.T) {
	for why, change := range map[string]func(*events.DecisionMade){
		"fires on what was kept":   func(d *events.DecisionMade) { d.Findings = nil },
		"not that of its findings": func(*events.DecisionMade) {},
		"other policies":           func(d *events.DecisionMade) { d.PolicySet = "sha256:00" },
	} {
		t.Run(why, func(t *testing.T) {
			s := newSite(t)
			p := s.start()
			s.forged = true
			p.ratify(capOf(5))
			p.ratify(hideCards)
			p.ratify(banCards)
			stored := must(run(p.ctx, p.Workspace, owner, func(tx *gate.Tx) (*events.Call, error) {
				return tx.State.Stored(refund("till", "", 99), tx.Time, p.tags)
			}))
			p.expectOneMismatch(t, p.forge(stored, func(_ *events.ActionProposed, d *events.DecisionMade) {
				d.Decision, d.WentAhead = events.Allow, true
				change(d)
			}), why)
		})
	}
}

func TestAnInventedApprovalEndsTheReplay(t *testing.T) {
	s := newSite(t)
	p := s.start()
	s.forged = true
	draft := vault.NewDraft(p.gate.Head())
	must(draft.Add(p.gate.Head().Time, &events.ActionProposed{Call: *refund("till", "", 1)}))
	must(draft.Add(p.gate.Head().Time, &events.DecisionMade{Decision: events.Allow, Annex: events.Annex{Approval: &events.Approval{EscalationID: "none"}}}))
	b, _, err := draft.Sign(p.Signer, "")
	must(0, errors.Join(err, p.Log.Append(p.ctx, b)))

	must(p.Verify(p.ctx, owner, VerifyRequest{}))
	err = errOf(p.Verify(p.ctx, owner, VerifyRequest{Replay: true}))
	refused(t, "the replay", err, fault.BrokenEvidence)
	if bad, ok := errors.AsType[*vault.BadEvent](err); !ok || bad.Seq != 3 {
		t.Errorf("got %v, want event 3", err)
	}
}
