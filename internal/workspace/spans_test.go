package workspace

import (
	"testing"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/trace"
)

func TestWithoutATracerSpansCostACallNothing(t *testing.T) {
	w, ctx, evidence := new(Workspace), t.Context(), new(events.Evidence)
	d, o := &events.DecisionMade{Annex: events.Annex{Evidence: evidence}}, &events.OutcomeRecorded{Evidence: evidence}
	if n := testing.AllocsPerRun(100, func() {
		spans := w.watch(trace.ParentOf(ctx))
		spans.decided(nil, nil, nil, d)
		spans.concluded(nil, nil, o)
	}); n != 0 {
		t.Errorf("a call allocates %v times", n)
	}
}
