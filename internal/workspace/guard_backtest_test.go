package workspace

import (
	stdjson "encoding/json"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/internal/modeltest"
)

func TestGuardsInABacktestKeepTheirRecordedAnswers(t *testing.T) {
	inForce := guardOf("", "decision: block, min_confidence: 0.5")
	p, e := guarded(t, inForce, objects, agrees, modeltest.Says("?"))
	for range 3 {
		p.one(refund("till", "", 5))
	}
	for draft, want := range map[string]struct {
		stricter, looser, fired int64
		note                    string
	}{
		inForce: {0, 0, 2, "For 3 of the calls, a semantic guard whose wording is unchanged"},
		guardOf("", "decision: escalate, on_unavailable: block"): {1, 1, 2, "wording is unchanged"},
		strings.Replace(inForce, "bribe", "gift", 1):             {0, 2, 0, "For 3 of the calls, no answer"},
	} {
		b := must(p.Backtest(p.ctx, owner, BacktestRequest{Draft: draftOf(draft)}))
		same(t, draft, []int64{b.Stricter, b.Looser, b.Rules[0].Fired}, []int64{want.stricter, want.looser, want.fired})
		if notes := strings.Join(b.Notes, " "); !strings.Contains(notes, want.note) {
			t.Errorf("the notes of %s are %s", draft, notes)
		}
	}

	values := []stdjson.RawMessage{[]byte("0.9"), []byte("0.95")}
	sweep := must(p.Sweep(p.ctx, owner, SweepRequest{BacktestRequest: BacktestRequest{Draft: draftOf(inForce)}, Vary: "fair", Values: values}))
	for i, row := range sweep.Rows {
		alone := must(p.Backtest(p.ctx, owner, BacktestRequest{Draft: draftOf(strings.Replace(inForce, "0.5", string(values[i]), 1))}))
		same(t, "a row of the sweep", []any{row.Looser, row.Report}, []any{i, alone.Report})
	}
	same(t, "questions", len(e.Heard()), 3)
}
