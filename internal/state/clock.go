package state

import (
	"slices"

	"github.com/writ-ledger/writ/events"
)

// Windows and retries run on steady time, which never goes back: event time, plus all that clock
// resets have taken off it. So a reset frees no budget, and calls that were stamped by a clock a
// year ahead still leave their windows on time.

// A skew is what to add to the times of the events from Seq on.
type skew struct {
	Seq int64
	By  events.Time
}

type skews []skew

func (s skews) steady(seq int64, t events.Time) events.Time {
	for _, k := range slices.Backward(s) {
		if k.Seq <= seq {
			return t + k.By
		}
	}
	return t
}

// Steady converts the time of the last event, or of the next.
func (s *State) Steady(t events.Time) events.Time { return s.Skews.steady(s.Size(), t) }
