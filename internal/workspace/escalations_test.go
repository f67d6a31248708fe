package workspace

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
)

// askOf escalates a refund above most.
func askOf(most int) string { return strings.Replace(capOf(most), "block", "escalate", 1) }

var approval = Resolution{"approved", "Checked."}

func (p *process) approve(call *events.Call) (id string) {
	id = p.one(call).EscalationID
	must(p.Resolve(p.ctx, owner, id, approval))
	return id
}

func (p *process) status(id string) string {
	return must(p.AwaitEscalation(p.ctx, owner, id, 0)).Status
}

func (p *process) holder(role Role, agent string) *Caller {
	return must(p.Authenticate(p.ctx, must(p.CreateKey(p.ctx, owner, KeyRequest{Role: role, AgentID: agent})).Secret))
}

func TestAnApprovalIsUsedOnceThoughResendsRaceInTwoProcesses(t *testing.T) {
	s := newSite(t)
	first, second := s.start(), s.open()
	first.ratify(askOf(50))
	for round := range 10 {
		id := first.approve(refund("till", "", 100+round))
		answers := make([]Answer, 8)
		var racing sync.WaitGroup
		for i := range answers {
			racing.Go(func() {
				answers[i] = []*process{first, second}[i%2].one(refund("till", fmt.Sprint(round, "-", i), 100+round))
			})
		}
		racing.Wait()
		allowed, opened := []string{}, map[string]bool{}
		for _, a := range answers {
			if a.Decision == events.Allow {
				allowed = append(allowed, a.DecisionID)
			} else {
				opened[a.EscalationID] = true
			}
		}
		same(t, "the allowed, and the new escalations", []any{allowed, len(opened), opened[id]}, []any{[]string{must(second.Escalation(second.ctx, owner, id)).UsedBy}, 1, false})
	}
}

func TestEscalationsAndApprovalsOutlastARestartAndThenExpire(t *testing.T) {
	s := newSite(t)
	p := s.start()
	p.ratify(strings.Replace(askOf(50), "{id: cap,", "{id: cap, escalation: {use_within_seconds: 60},", 1))
	pending, kept, lapsed := p.one(refund("till", "r", 60)).EscalationID, p.approve(refund("till", "", 61)), p.approve(refund("till", "", 62))
	p.stop()

	p = s.open()
	s.pass(time.Minute - time.Microsecond)
	same(t, "a replay, and a resend", []any{p.one(refund("till", "r", 60)).EscalationID, p.one(refund("till", "", 61)).Approval.EscalationID}, []string{pending, kept})
	s.pass(time.Microsecond)
	same(t, "after a minute", []any{p.status(pending), p.status(kept), p.status(lapsed), p.one(refund("till", "", 62)).Decision}, []string{"pending", "used", "expired", "escalate"})
	s.pass(59 * time.Minute)
	refused(t, "a late approval", errOf(p.Resolve(p.ctx, owner, pending, approval)), fault.Conflict)
	if again := p.one(refund("till", "", 60)); again.Joined || again.EscalationID == pending || p.status(pending) != "expired" {
		t.Errorf("after an hour, the answer is %+v", again)
	}
	s.pass(limit.ClosedMaxAge)
	p.one(refund("till", "", 1))
	refused(t, "a day later", errOf(p.Escalation(p.ctx, owner, pending)), fault.NotFound)
}

func TestAnApprovalWaivesOnlyWhatWasShown(t *testing.T) {
	s := newSite(t)
	p := s.start()
	p.ratify(askOf(50))
	id := p.approve(refund("till", "", 60))
	p.ratify(paceOf(0))
	blocked := p.one(refund("till", "", 60))
	same(t, "under a block", []any{blocked.Decision, len(blocked.Findings), p.status(id)}, []any{"block", 1, "approved"})

	p.ratify(strings.Replace(paceOf(0), "block", "escalate", 1))
	next := p.one(refund("till", "", 60))
	same(t, "under another escalation", []any{next.Findings[0].RuleID, len(next.Findings), len(must(p.Escalation(p.ctx, owner, next.EscalationID)).Findings), p.status(id)}, []any{"burst", 1, 2, "used"})
	must(p.Resolve(p.ctx, owner, next.EscalationID, approval))
	through := p.one(refund("till", "", 60))
	same(t, "with both", []any{through.Decision, len(through.Approval.Waived), through.Limits[0].Count}, []any{"allow", 2, 1})

	must(p.Retire(p.ctx, owner, "pace", RetireRequest{}))
	p.approve(refund("till", "", 70))
	p.ratify(askOf(40))
	same(t, "under a new version", p.one(refund("till", "", 70)).Decision, "escalate")

	id = p.approve(refund("till", "", 80))
	p.ratify(askOf(90))
	same(t, "an approval that was not needed", []any{p.one(refund("till", "", 80)).Decision, p.status(id)}, []string{"allow", "used"})
}

func TestWhoSeesAndResolvesAnEscalation(t *testing.T) {
	p := newSite(t).start()
	p.ratify(askOf(50))
	till, kiosk, free, joiner, approver := p.holder(Agent, "till"), p.holder(Agent, "kiosk"), p.holder(Agent, ""), p.holder(Admin, ""), p.holder(Approver, "")
	p.all(refund("till", "", 1), refund("kiosk", "", 2))
	id := must(p.Decide(p.ctx, till, refund("till", "", 60)))[0].EscalationID
	must(p.Decide(p.ctx, joiner, refund("till", "", 60)))
	must(p.Decide(p.ctx, free, refund("van", "", 60)))
	for c, want := range map[*Caller]int{till: 1, kiosk: 0, free: 1, approver: 2} {
		same(t, "those that "+c.By+" sees", len(must(p.Escalations(p.ctx, c, EscalationFilter{})).Escalations), want)
	}
	page := must(p.Escalations(p.ctx, approver, EscalationFilter{Limit: 1}))
	same(t, "the pages", []string{page.Escalations[0].AgentID, must(p.Escalations(p.ctx, approver, EscalationFilter{Cursor: page.NextCursor})).Escalations[0].AgentID}, []string{"till", "van"})
	same(t, "what led to it", len(must(p.EscalationSession(p.ctx, approver, id)).Decisions), 1)
	refused(t, "another agent's", errOf(p.AwaitEscalation(p.ctx, kiosk, id, 0)), fault.NotFound)
	refused(t, "a key that joined", errOf(p.Resolve(p.ctx, joiner, id, approval)), fault.Forbidden)
	refused(t, "no reason", errOf(p.Resolve(p.ctx, approver, id, Resolution{"approved", " "})), fault.Malformed)

	rejection := Resolution{"Rejected", "No."}
	first := must(p.Resolve(p.ctx, approver, strings.ToLower(id), rejection))
	same(t, "the same again", must(p.Resolve(p.ctx, approver, id, rejection)), first)
	refused(t, "a change of mind", errOf(p.Resolve(p.ctx, approver, id, approval)), fault.Conflict)
	same(t, "a rejected call", p.one(refund("till", "", 60)).Decision, "escalate")
}

func TestAWaiterHearsOfAnotherProcessOrOfAStop(t *testing.T) {
	s := newSite(t)
	p := s.start()
	p.ratify(askOf(50))
	for want, act := range map[string]func(id string){
		"approved": func(id string) { other := s.open(); must(other.Resolve(other.ctx, owner, id, approval)) },
		"expired":  func(string) { s.pass(time.Hour) },
	} {
		id, heard := p.one(refund(want, "", 60)).EscalationID, make(chan string)
		go func() { heard <- must(p.AwaitEscalation(p.ctx, owner, id, time.Minute)).Status }()
		same(t, "a short wait", must(p.AwaitEscalation(p.ctx, owner, id, 100*time.Millisecond)).Status, "pending")
		act(id)
		same(t, "a long one", <-heard, want)
	}
	id := p.one(refund("till", "", 60)).EscalationID
	p.EndWaits()
	same(t, "while stopping", must(p.AwaitEscalation(p.ctx, owner, id, time.Minute)).Status, "pending")
}

func TestOneAgentCannotUseUpTheRoomForEscalations(t *testing.T) {
	s := newSite(t)
	p := s.start()
	p.ratify(askOf(0))
	var calls []*events.Call
	for i := range limit.AgentMaxEscalations + 1 {
		calls = append(calls, refund("till", "", 1+i))
	}
	outcomes := p.all(append(calls, refund("till", "", 1), refund("kiosk", "", 1))...)[len(calls)-2:]
	refused(t, "one too many", outcomes[1].Err, fault.AtCapacity)
	same(t, "the last, one that joins, and another agent's", []any{outcomes[0].Decision, outcomes[2].Joined, outcomes[3].Decision}, []any{"escalate", true, "escalate"})
	s.pass(time.Hour)
	same(t, "once they have expired", p.one(refund("till", "", 5000)).Decision, "escalate")
}

func TestAnEscalationClosesWhenItsCallGoesAheadUnaided(t *testing.T) {
	s := newSite(t)
	p := s.start()
	p.ratify(strings.Replace(paceOf(1), "block", "escalate", 1))
	id := p.all(refund("till", "", 1), refund("till", "", 900))[1].EscalationID
	s.pass(10 * time.Minute)
	same(t, "the resend, and the status", []any{p.one(refund("till", "", 900)).Decision, p.status(id)}, []string{"allow", "used"})
	refused(t, "its approval", errOf(p.Resolve(p.ctx, owner, id, approval)), fault.Conflict)
}

func TestAKeyCannotMakeTheCallThatItApproved(t *testing.T) {
	p := newSite(t).start()
	p.ratify(askOf(50))
	admin := p.holder(Admin, "")
	must(p.Resolve(p.ctx, admin, p.one(refund("till", "", 60)).EscalationID, approval))
	refused(t, "its own resend", errOf(p.Decide(p.ctx, admin, refund("till", "", 60))), fault.Forbidden)
	same(t, "the agent's", p.one(refund("till", "", 60)).Decision, "allow")
}

func TestThePolicyInForceBacktestsUnchangedThroughTwoEscalationsOfOneCall(t *testing.T) {
	p := newSite(t).start()
	p.ratify(`{id: p, rules: [{type: metadata, decision: escalate, conditions: {field: amount, operator: ">", value: 50}},
  {type: sequence, decision: escalate, conditions: {mode: velocity, match_action_types: refund, max_count: 1, window_seconds: 60}}]}`)
	p.approve(refund("till", "", 60))
	p.one(refund("till", "", 1))
	p.approve(refund("till", "", 60))
	p.one(refund("till", "", 60))
	report := must(p.Backtest(p.ctx, owner, BacktestRequest{PolicyID: "p"}))
	same(t, "the changes", []int64{report.Stricter, report.Looser, report.After.Allow}, []int{0, 0, 2})
}
