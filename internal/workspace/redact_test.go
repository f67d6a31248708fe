package workspace

import (
	"fmt"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/bundle"
	"github.com/writ-ledger/writ/internal/fault"
)

const (
	hideCards  = `{id: hide, redact: card}`
	banCards   = `{id: ban, rules: [{type: argument, tool: refund, decision: block, conditions: {field: card, operator: starts_with, value: "5"}}]}`
	sumRefunds = `{id: budget, rules: [{type: sequence, decision: block, conditions: {mode: sum, tool: refund, field: amount, max_sum: 9, window_seconds: 60}}]}`
)

func refundTo(card, requestID string) *events.Call {
	return must(events.ParseCall(fmt.Appendf(nil, `{"agent":"till","tool":"refund","request_id":%q,"arguments":{"amount":70,"card":%q}}`, requestID, card)))
}

func TestARetryIsToldFromAnotherCallByItsRedactedValue(t *testing.T) {
	s := newSite(t)
	p, late := s.start(), s.open()
	ids := map[string]string{"plain": late.one(refundTo("4111", "plain")).DecisionID}
	p.ratify(hideCards)
	must(p.Pause(p.ctx, owner, "hide"))
	ids["hidden"] = late.one(refundTo("4111", "hidden")).DecisionID // it has yet to see the mandate
	if d := p.listed()[0]; string(d.Arguments) != `{"amount":70}` || fmt.Sprint(d.Redacted) != "[card]" {
		t.Errorf("stored: %+v", d)
	}
	for range 2 {
		for request, id := range ids {
			if again := p.one(refundTo("4111", request)); !again.Replayed || again.DecisionID != id {
				t.Errorf("the retry of %s got %+v", request, again)
			}
			refused(t, "another card under "+request, p.all(refundTo("4112", request))[0].Err, fault.Conflict)
		}
		must(p.Retire(p.ctx, owner, "hide", RetireRequest{}))
		p.stop()
		p = s.open()
	}
}

func TestAnApprovalHoldsOnlyForTheRedactedValue(t *testing.T) {
	p := newSite(t).start()
	p.ratify(hideCards)
	p.ratify(askOf(50))
	id := p.approve(refundTo("4111", ""))
	if e := must(p.Escalation(p.ctx, owner, id)); fmt.Sprint(e.Redacted) != "[card]" || strings.Contains(string(e.Call), `"4111"`) {
		t.Errorf("the approver sees %s, without %s", e.Call, e.Redacted)
	}
	if other := p.one(refundTo("4112", "")); other.Decision != events.Escalate || other.Joined || other.EscalationID == id {
		t.Errorf("another card got %+v", other)
	}
	plan := func(c *Caller) string {
		steps := must(p.Preflight(p.ctx, c, []*events.Call{refundTo("4111", ""), refundTo("4111", ""), refundTo("4112", "")})).Steps
		return fmt.Sprint(steps[0].Decision, steps[1].Decision, steps[2].Joined)
	}
	same(t, "the agent's plan", plan(p.holder(Agent, "till")), "allow escalate true")
	same(t, "an auditor's guesses", plan(p.holder(Auditor, "")), "escalate escalate false")
	if a := p.one(refundTo("4111", "")); a.Decision != events.Allow || p.status(id) != "used" {
		t.Errorf("the approved card got %+v", a)
	}
}

func TestImportsAreRedactedAndStillAddNoCallTwice(t *testing.T) {
	p := newSite(t).start()
	p.imports(pastCalls(0, 2, true))
	p.ratify(hideCards)
	same(t, "added beside plain calls", p.imports(pastCalls(1, 4, true)).Added, 2)
	same(t, "added beside redacted calls", p.imports(pastCalls(3, 5, true)).Added, 1)
	same(t, "added with another card", p.imports(strings.ReplaceAll(pastCalls(3, 5, true), "4111", "4112")).Added, 2)
	same(t, "the calls with a card", must(p.Query(p.ctx, owner, "SELECT count(*) FROM decisions WHERE arguments LIKE '%private%'")).Rows, [][]int{{2}})
}

func TestABacktestLeavesACallThatLacksANeededArgument(t *testing.T) {
	p := newSite(t).start()
	p.one(refundTo("5111", ""))
	p.ratify(hideCards)
	p.all(refundTo("5111", ""), must(events.ParseCall([]byte(`{"agent":"till","tool":"refund","arguments":{"amount":70}}`))))
	for draft, want := range map[string]string{banCards: "2 2 1 true", capOf(50): "3 3 0 false", strings.Replace(banCards, "rules:", "agents: bot, rules:", 1): "3 0 0 false"} {
		r := must(p.Backtest(p.ctx, owner, BacktestRequest{Draft: draftOf(draft)}))
		same(t, draft, fmt.Sprint(r.Replayed, r.Stricter, r.NotReplayable, strings.Contains(fmt.Sprint(r.Notes), "redacted from 1 of")), want)
	}
}

func TestASumAndItsRedactionAreRefusedWhicheverComesSecond(t *testing.T) {
	const hideAmounts = `{id: hide, mode: shadow, redact: amount}`
	p := newSite(t).start()
	second := func(text string) {
		t.Helper()
		refused(t, "validating "+text, errOf(p.Validate(p.ctx, owner, ValidateRequest{Draft: draftOf(text)})), fault.Conflict)
		refused(t, "ratifying "+text, errOf(p.Ratify(p.ctx, owner, RatifyRequest{Draft: draftOf(text)})), fault.Conflict)
		refused(t, "applying "+text, errOf(p.Apply(p.ctx, owner, ApplyRequest{Folder: bundle.Folder{Files: map[string]string{"p.yaml": text}}})), fault.Conflict)
	}
	p.ratify(sumRefunds)
	second(hideAmounts)
	p.ratify(`{id: budget, redact: amount}`) // it takes the sum's place
	p.ratify(hideAmounts)
	second(sumRefunds)
	must(p.Retire(p.ctx, owner, "hide", RetireRequest{Which: Which{Shadow: true}}))
	same(t, "once it is retired", p.ratify(sumRefunds).Ratified, true)
}

func TestAnAuditDoesNotVouchForWhatWasRedacted(t *testing.T) {
	p := newSite(t).start()
	p.ratify(`{id: hide, redact: lines}`)
	p.one(teamCall("coder", "push_change", "x", "t"))
	p.adopt("release")
	if a := must(p.Audit(p.ctx, owner, AuditRequest{SessionID: "s"})); !strings.Contains(fmt.Sprint(a.Calls[0].Problems), "it was redacted") {
		t.Errorf("%+v", a)
	}
}
