package cli

import (
	"strings"
	"testing"

	"github.com/writ-ledger/writ/internal/workspace"
	"github.com/writ-ledger/writ/projector"
)

func TestDifferencesAreShownWithTheWayOut(t *testing.T) {
	var out strings.Builder
	a := newApp(t.Context(), Env{Stdout: &out, Stderr: &out, Getenv: func(string) string { return "" }})
	a.showProjectionCheck(&workspace.ProjectionCheck{Rows: map[string]int64{"events": 1200, "decisions": 9}, Total: 5, Differences: []projector.Difference{
		{View: "outcomes", Kind: "removed"},
		{View: "events", Kind: "added"},
		{View: "decisions", Seq: new(int64(4)), Kind: "changed", Columns: []string{"decision", "went_ahead"}, DecisionID: "01J"},
	}})
	const want = `Not verified: the projection has 5 differences from the ledger.

VIEW        SEQ  KIND     DECISION  COLUMNS
outcomes    all  removed
events     none  added
decisions     4  changed  01J       decision, went_ahead
… and 2 more.

Rows compared: 9 in decisions, 1,200 in events.
` + "`writ project --rebuild` repairs"
	if !strings.HasPrefix(out.String(), want) {
		t.Errorf("it shows\n%s", out.String())
	}
}
