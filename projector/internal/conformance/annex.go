package conformance

import (
	"reflect"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/ledgertest"
	"github.com/writ-ledger/writ/projector"
)

func (s *suite) annex() {
	annex := events.Annex{
		EscalationID: "E", Approval: &events.Approval{EscalationID: "A", Waived: []events.Finding{{PolicyID: "w"}}},
		Shadow: []events.Finding{{PolicyID: "q", RuleID: "ban", Reason: "it's"}},
	}
	call := ledgertest.Call(s, `{"agent":"a","tool":"t","request_id":"a"}`, events.Escalate, events.Finding{PolicyID: "p", RuleID: "cap", Decision: events.Escalate})
	call[1].(*events.DecisionMade).Annex = annex
	s.w.Seal(call...)
	s.w.Seal(ledgertest.Call(s, `{"agent":"a","tool":"t","request_id":"b"}`, events.Allow)...)
	s.w.Seal(&events.OutcomeRecorded{DecisionID: "D", Status: "ok", DurationMS: new(int64(7)), ResultHash: "ab"}, &events.OutcomeRecorded{DecisionID: "F", Status: "error"})
	s.project()
	s.expect("SELECT escalation_id, approval_id FROM decisions ORDER BY seq", "E|A", "|")
	s.expect("SELECT policy_id, rule_id, decision, reason, shadow FROM findings ORDER BY shadow", "p|cap|escalate||0", "q|ban|block|it's|1")
	s.expect("SELECT workspace, seq, decision_id, status, duration_ms, result_hash FROM outcomes ORDER BY seq", "default|5|D|ok|7|ab", "default|6|F|error|<nil>|")
	s.expectCalls(projector.Filter{Shadow: true}, "a")
	s.expectCalls(projector.Filter{Shadow: true, PolicyID: "q"}, "a")
	s.expectCalls(projector.Filter{Shadow: true, PolicyID: "p"}, "")
	s.expectCalls(projector.Filter{PolicyID: "q"}, "")
	for r, err := range s.store.Calls(s.Context(), projector.Filter{}) {
		if want := map[string]events.Annex{"a": annex}[r.RequestID]; err != nil || !reflect.DeepEqual(r.Annex, want) {
			s.Errorf("read %+v\nwant %+v: %v", r.Annex, want, err)
		}
	}
}
