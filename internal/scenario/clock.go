package scenario

import (
	"math"
	"strconv"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

// readTimes sets when a step's calls are made, and returns the time of its last. Without at, a step
// begins where the one before ended.
func (r *reader) readTimes(item *value.Value, s *step, start, previous events.Time) events.Time {
	if reset := item.Get("reset"); r.Expect(reset, value.Bool, "reset") && reset.Text == "true" {
		s.reset, previous = true, start
	}
	s.time, s.repeat = previous, 1
	if at, given := r.readSeconds(item.Get("at")); given {
		if s.time = max(start+at, previous); start+at < previous {
			r.Errorf(item.Get("at"), "bad_value", "at goes back in time: it counts from the start, and steps run in their order")
		}
	}
	if repeat := item.Get("repeat"); repeat != nil {
		s.repeat = max(r.Whole(repeat, 1, limit.ScenarioMaxCalls), 1)
	} else if every := item.Get("every"); every != nil {
		r.Errorf(every, "bad_value", "every is the time between the calls of a repeat, and this step has none")
	}
	if s.every, _ = r.readSeconds(item.Get("every")); s.every > (start+limit.ScenarioMaxSeconds*1e6-s.time)/events.Time(s.repeat) {
		r.Errorf(item.Get("every"), "bad_value", "the repeat would end more than %d seconds after the start", int64(limit.ScenarioMaxSeconds))
		s.every = 0
	}
	return s.time + s.every*events.Time(s.repeat-1)
}

func (r *reader) readSeconds(v *value.Value) (span events.Time, given bool) {
	if v == nil || !r.Expect(v, value.Number, v.Key) {
		return 0, false
	}
	seconds, err := strconv.ParseFloat(v.Text, 64)
	if err != nil || seconds < 0 || seconds > limit.ScenarioMaxSeconds {
		r.Errorf(v, "bad_value", "%s must be from 0 to %d seconds", v.Key, int64(limit.ScenarioMaxSeconds))
		return 0, false
	}
	return events.Time(math.Round(seconds * 1e6)), true
}
