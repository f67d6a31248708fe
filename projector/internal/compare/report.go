package compare

import (
	"slices"

	"github.com/writ-ledger/writ/internal/lazy"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/projector"
)

// The kinds of difference.
const (
	changed = "changed"
	added   = "added"
	removed = "removed"
)

type report struct {
	projector.Comparison
	wholes int // how many of the differences are of a whole relation
}

func (r *report) add(d projector.Difference) {
	if r.Total++; len(r.Differences) < limit.ComparisonMaxDifferences {
		r.Differences = append(r.Differences, d)
	}
}

// whole puts a difference before those of rows, since it may explain them.
func (r *report) whole(view, kind string, columns ...string) {
	r.Differences = slices.Insert(r.Differences, r.wholes, projector.Difference{View: view, Kind: kind, Columns: columns})
	r.Differences = r.Differences[:min(len(r.Differences), limit.ComparisonMaxDifferences)]
	r.Total, r.wholes = r.Total+1, r.wholes+1
}

// Changed adds to a finished comparison a difference that the store has found by itself.
func Changed(c *projector.Comparison, relation string) {
	r := report{Comparison: *c}
	r.whole(relation, changed)
	*c = r.Comparison
}

// A store that was tampered with can put anything anywhere, arguments too. So what comes from it is
// repeated only if it looks like what it should be.
var (
	ulid       = lazy.Regexp(`^[0-9A-HJKMNP-TV-Z]{26}$`)
	identifier = lazy.Regexp(`^\w{1,64}$`)
)

func decisionID(cell any) string {
	if id, _ := cell.(string); ulid().MatchString(id) {
		return id
	}
	return ""
}

func columnName(name string) string {
	if identifier().MatchString(name) {
		return name
	}
	return "?"
}
