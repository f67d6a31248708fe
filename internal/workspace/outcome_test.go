package workspace

import (
	"strings"
	"testing"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
)

func TestAnOutcomeIsSealedOnceForACallThatWentAhead(t *testing.T) {
	s := newSite(t)
	p, other := s.start(), s.open()
	p.ratify(capOf(50))
	till, kiosk := p.holder(Agent, "till"), p.holder(Agent, "kiosk")
	allowed, late, blocked := p.one(refund("till", "", 1)).DecisionID, p.one(refund("till", "", 2)).DecisionID, p.one(refund("till", "", 60)).DecisionID
	report := Report{Status: "OK", DurationMS: new(int64(7)), ResultHash: strings.Repeat("ab", 32), ResultSalt: strings.Repeat("5a17", 8)}

	refused(t, "another agent's", errOf(p.Report(p.ctx, kiosk, allowed, report)), fault.Forbidden)
	refused(t, "a blocked call's", errOf(p.Report(p.ctx, till, blocked, report)), fault.Conflict)
	refused(t, "a result in place of its hash", errOf(p.Report(p.ctx, till, allowed, Report{Status: "ok", ResultHash: "refunded"})), fault.Malformed)
	for _, id := range []string{"", "x", "0" + strings.Repeat("Z", 25), strings.Repeat("0", 26), strings.Repeat("0", 12) + allowed[12:]} {
		refused(t, "the id "+id, errOf(p.Report(p.ctx, till, id, report)), fault.NotFound)
	}
	same(t, "the first and the second", []bool{must(other.Report(p.ctx, till, allowed, report)).Recorded, must(p.Report(p.ctx, till, allowed, Report{Status: "error"})).Recorded}, []bool{true, false})
	same(t, "the view", must(p.Query(p.ctx, owner, "SELECT decision_id, status, duration_ms, result_hash FROM outcomes")).Rows, [][]any{{allowed, "ok", 7, report.ResultHash}})
	if must(p.Verify(p.ctx, owner, VerifyRequest{})); strings.Contains(p.lines(), report.ResultSalt) {
		t.Error("the salt is in a sealed line")
	}
	s.pass(limit.OutcomeMaxAge)
	refused(t, "a day late", errOf(p.Report(p.ctx, till, late, report)), fault.Conflict)
}
