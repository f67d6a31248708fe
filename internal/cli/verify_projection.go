package cli

import (
	"maps"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/internal/phrase"
	"github.com/writ-ledger/writ/internal/workspace"
)

func (a *app) showProjectionCheck(check *workspace.ProjectionCheck) {
	var compared []string
	for _, view := range slices.Sorted(maps.Keys(check.Rows)) {
		compared = append(compared, style(check.Rows[view]).text+" in "+view)
	}
	if check.Total == 0 {
		a.out.say("%s: the projection shows what the ledger holds, for its first %s.", green("Verified"), phrase.Count(check.Events, "event"))
		a.out.say("Rows compared: %s.", strings.Join(compared, ", "))
		return
	}
	a.out.say("%s: the projection has %s from the ledger.\n", red("Not verified"), phrase.Count(check.Total, "difference"))
	t := newTable("VIEW", "SEQ", "KIND", "DECISION", "COLUMNS")
	for _, d := range check.Differences {
		var seq any = "all"
		if d.Seq != nil {
			seq = *d.Seq
		} else if d.Kind == "added" {
			seq = "none"
		}
		t.add(d.View, seq, d.Kind, d.DecisionID, strings.Join(d.Columns, ", "))
	}
	a.out.table(t)
	if more := check.Total - int64(len(check.Differences)); more > 0 {
		a.out.say("… and %s more.", more)
	}
	a.out.say("\nRows compared: %s.", strings.Join(compared, ", "))
	a.out.say("`writ project --rebuild` repairs the projection. That erases the changes, so first keep what you need as evidence.")
}
