package suggest

import (
	"cmp"
	stdjson "encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
)

// A set looks complete when its values have come round many times, and hardly any was seen only once.
// The share of those estimates how often the next value will be a new one.
const (
	setMinOccasions    = 20
	choiceMinOccasions = 10 // on average
	setMaxNovelOneIn   = 100
)

// enumerate drafts the set of an argument's values, if history has shown all of it. A currency always
// has one, since the bounds on amounts hold only for those that were seen.
func (d *Draft) enumerate(t *tool, a *argument, kind value.Kind) {
	var occasions, novel int64
	var values, shown []string
	for _, c := range slices.SortedFunc(maps.Values(a.choices), func(a, b *choice) int {
		return cmp.Or(cmp.Compare(b.occasions, a.occasions), strings.Compare(a.text, b.text))
	}) {
		if occasions += c.occasions; c.occasions == 1 {
			novel++
		}
		text := source.FlowText(c.text)
		if kind == value.Bool {
			text = c.text
		}
		if a.admits(c.text) && (kind == value.String || text == "true" || text == "false") {
			values, shown = append(values, text), append(shown, fmt.Sprintf("%s (%d)", text, c.occasions))
		}
	}
	complete := occasions >= max(setMinOccasions, choiceMinOccasions*int64(len(a.choices))) && novel*setMaxNovelOneIn <= occasions
	if len(values) == 0 || !complete && a.key != "currency" || kind == value.Bool && len(values) == 2 {
		return
	}
	slices.Sort(values)
	d.add(a.rule(t, "values", a.comparison("not_in", "["+strings.Join(values, ", ")+"]")), "Seen, with a session's repeats counted once: "+strings.Join(shown, ", ")+".", occasions)
}

// admits reports whether a rule may name a value: the compiler refuses one outside the schema's enum.
func (a *argument) admits(text string) bool {
	return a.schema == nil || len(a.schema.Enum) == 0 || slices.ContainsFunc(a.schema.Enum, func(raw stdjson.RawMessage) bool {
		listed, err := value.Parse(raw, 0)
		return err == nil && listed.Is(a.kind()) && value.Fold(listed.Text) == value.Fold(text)
	})
}
