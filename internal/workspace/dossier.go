package workspace

import (
	"context"
	"fmt"
	"slices"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
)

// A dossier is the evidence of one task, as the ledger has it.
type dossier struct {
	events.CertificateMinted
	review   *evaluator.Review
	decided  []*events.Evidence // for each of the calls
	outcomes []*events.Evidence // likewise; nil where there is none
	places   map[string]int     // of each call, by its decision's id

	current *events.Event // a certificate that nothing has followed
}

func refOf(e *events.Event) events.Ref { return events.Ref{Seq: e.Seq, ID: e.ID, Hash: e.Hash} }

func (w *Workspace) gather(ctx context.Context, charter *evaluator.Policy, task string, seqs []int64) (*dossier, error) {
	d := &dossier{review: charter.Review(task), places: map[string]int{}}
	d.TaskID, d.CharterID, d.CharterHash, d.PolicyRelease = task, charter.ID(), charter.Hash(), charter.Release()
	sealed := lookup{Workspace: w}
	for _, seq := range seqs {
		found, err := sealed.at(ctx, seq, 1)
		if err != nil {
			return nil, err
		}
		e := &found[0]
		body, err := e.Body()
		d.current = nil
		switch b := body.(type) {
		case *events.DecisionMade:
			if found, err = sealed.at(ctx, seq-1, 2); err == nil {
				err = d.addCall(&found[0], &found[1])
			}
		case *events.OutcomeRecorded:
			if i, known := d.places[b.DecisionID]; known {
				d.Calls[i].Outcome, d.Calls[i].Status, d.outcomes[i] = new(refOf(e)), b.Status, b.Evidence
			}
		case *events.BreakGlassOpened:
			d.Degraded, d.Grants = true, append(d.Grants, events.CertifiedGrant{Opened: refOf(e), GrantID: b.GrantID, AgentID: b.AgentID, Approver: b.Approver, Reason: b.Reason})
		case *events.CertificateMinted:
			if b.CharterHash == d.CharterHash {
				d.current = e
			}
		}
		if err != nil {
			return nil, damaged(seq, err)
		}
	}
	return d, nil
}

func (d *dossier) addCall(action, decision *events.Event) error {
	r, err := events.RecordOf(action, decision)
	if err != nil {
		return err
	}
	d.places[r.DecisionID], d.decided, d.outcomes = len(d.Calls), append(d.decided, r.Evidence), append(d.outcomes, nil)
	d.Calls = append(d.Calls, events.CertifiedCall{Decision: refOf(decision), AgentID: r.AgentID, Role: r.Evidence.Role, Actor: r.Evidence.Actor, ActionType: r.ActionType, BreakGlass: r.Evidence.BreakGlass})
	call := &d.Calls[len(d.Calls)-1]
	if call.HandedOver = r.Decision == events.Escalate; r.Approval != nil {
		call.ApprovedBy = r.Approval.By
	}
	if r.Evidence.CharterHash != d.CharterHash {
		call.CharterHash = r.Evidence.CharterHash
	}
	return d.review.Add(&r)
}

// shortfalls are what keeps evidence from being complete.
type shortfalls struct {
	missing []string
	soft    []string // a person may excuse these
}

// ofCall holds a call that went ahead to what its decision required. outcome may be nil. It returns the types
// that are there, and the constraints that failed.
func (s *shortfalls) ofCall(name string, decided, outcome *events.Evidence) (types, failed []string) {
	items := decided.Items
	if outcome != nil {
		items = slices.Concat(items, outcome.Items)
	}
	for i, item := range items {
		if types = append(types, item.Type); item.Type == events.GateResult && item.Verdict == events.Fail {
			failed = append(failed, item.ConstraintID)
		}
		if i >= len(decided.Items) { // a gate that failed before the call was advisory, or was put to a person
			s.ofGate("the outcome of "+name, item)
		}
	}
	slices.Sort(types)
	for _, required := range decided.Required {
		if slices.Contains(types, required) {
			continue
		}
		if s.missing = append(s.missing, name+" lacks "+required); outcome == nil {
			s.missing[len(s.missing)-1] += ": its outcome has not been reported"
		}
	}
	if outcome == nil && decided.Awaits && !slices.ContainsFunc(decided.Required, func(t string) bool { return !slices.Contains(types, t) }) {
		s.missing = append(s.missing, name+" has a constraint on its outcome, which has not been reported")
	}
	if outcome != nil && outcome.Awaits {
		s.missing = append(s.missing, "the outcome of "+name+" came while the charter did not govern its agent, so its constraints were not judged")
	}
	return slices.Compact(types), failed
}

func (s *shortfalls) ofGate(name string, item events.Item) {
	text := fmt.Sprintf("%s fails the %s constraint %s: %s", name, item.Enforcement, item.ConstraintID, item.Why)
	switch {
	case item.Type != events.GateResult || item.Verdict != events.Fail:
	case item.Enforcement == "hard":
		s.missing = append(s.missing, text)
	case item.Enforcement == "soft":
		s.soft = append(s.soft, text)
	}
}

// assess fills in what each call has, given the results of the gates on minting.
func (d *dossier) assess(gates []events.Item) (s shortfalls) {
	d.Gates = gates
	occurs := map[string]bool{events.TaskCertificate: true, events.BreakGlassEvidence: d.Degraded}
	for i := range d.Calls {
		c := &d.Calls[i]
		c.Evidence, c.Failed = s.ofCall(fmt.Sprintf("the call %s (%s by %s)", c.Decision.ID, c.ActionType, c.AgentID), d.decided[i], d.outcomes[i])
		c.Boundary = slices.Contains(c.Evidence, events.AdapterInvocation) || d.decided[i].AdapterMode != ""
		for _, itemType := range c.Evidence {
			occurs[itemType] = true
		}
	}
	for _, item := range gates {
		occurs[item.Type] = true
		s.ofGate("the task", item)
	}
	for _, required := range d.review.Requires() {
		if !occurs[required] {
			s.missing = append(s.missing, "the charter requires "+required+", and the task has none")
		}
	}
	if len(d.Calls) == 0 {
		s.missing = append(s.missing, "no call of the task has gone ahead")
	}
	return s
}
