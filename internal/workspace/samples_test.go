package workspace

import (
	stdjson "encoding/json"
	"testing"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
)

func TestTheSamplesOfOneAgentComeInPages(t *testing.T) {
	p := newSite(t).start()
	p.ratify(`{id: cap, rules: [{type: argument, tool: refund, decision: block, conditions: {field: amount, operator: "<", value: 5}}]}`)
	var calls []*events.Call
	for amount := range 80 {
		calls = append(calls, refund("other", "", 99), refund("till", "", amount))
	}
	var changed []string
	for i, o := range p.all(calls...) {
		if amount := i / 2; i%2 == 1 && (amount < 5 || amount > 20) {
			changed = append(changed, o.DecisionID)
		}
	}
	r := BacktestRequest{Draft: draftOf(capOf(20))}
	usual := must(p.Backtest(p.ctx, owner, r))
	usual.Samples, r.SamplesOf = nil, "till"
	for skip, want := range map[int][]string{0: changed[:limit.PageMaxSamples], 50: changed[50:], len(changed): nil} {
		r.SamplesSkip = skip
		b := must(p.Backtest(p.ctx, owner, r))
		same(t, "in a sweep", must(p.Sweep(p.ctx, owner, SweepRequest{r, "big", []stdjson.RawMessage{[]byte("20")}})).Rows[0].Samples, b.Samples)
		var got []string
		for _, s := range b.Samples {
			got = append(got, s.DecisionID)
		}
		same(t, "the page", got, want)
		b.Samples = nil
		same(t, "the rest of the report", b, usual)
	}

	r.SamplesOf, r.SamplesSkip = "tlil", 0
	refused(t, "a stranger", errOf(p.Backtest(p.ctx, owner, r)), fault.NotFound)
	r.SamplesOf, r.SamplesSkip = "till", -1
	refused(t, "a negative skip", errOf(p.Backtest(p.ctx, owner, r)), fault.Malformed)
	r.SamplesOf, r.SamplesSkip = "", 1
	refused(t, "a skip alone", errOf(p.Backtest(p.ctx, owner, r)), fault.Malformed)
}
