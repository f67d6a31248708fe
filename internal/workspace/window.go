package workspace

import (
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/when"
)

// A Window is [from, to). An end that is left out is open.
type Window struct {
	From string `json:"from,omitempty" jsonschema:"A time, a date in UTC, or an age such as 30d"`
	To   string `json:"to,omitempty" jsonschema:"The same; the window ends just before it"`
}

// bounds gives zero for an open end.
func (w Window) bounds(now events.Time) (from, to events.Time, err error) {
	read := func(name, text string) events.Time {
		if text == "" || err != nil {
			return 0
		}
		t, cause := when.Bound(text, now.UTC())
		if cause != nil {
			err = fault.Malformed.Errorf("%s: %w", name, cause)
		}
		return events.TimeOf(t)
	}
	if from, to = read("from", w.From), read("to", w.To); err == nil && w.To != "" && to <= from {
		err = fault.Malformed.Errorf("the window is empty: it begins at %s and ends before %s", from, to)
	}
	return from, to, err
}
