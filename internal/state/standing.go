package state

import (
	"fmt"
	"slices"

	"github.com/writ-ledger/writ/events"
)

// Standing is what the ledger says of a policy besides its text.
type Standing struct {
	Paused     bool
	Retired    bool
	RetiredSeq int64
	History    []PolicyVersion
	Switches   []Switch
}

// A Switch is a pause, a resumption or a retirement, with the standing that it gave.
type Switch struct {
	Seq             int64
	Paused, Retired bool
}

func (s *Standing) turn(w Switch) {
	if s.Paused, s.Retired = w.Paused, w.Retired; w.Retired {
		s.RetiredSeq = w.Seq
	}
}

// At returns the standing when the ledger had size events. It has no History if the policy was yet to be ratified.
func (s *Standing) At(size int64) (then Standing) {
	then.History = slices.DeleteFunc(slices.Clone(s.History), func(v PolicyVersion) bool { return v.Seq >= size })
	then.Switches = slices.DeleteFunc(slices.Clone(s.Switches), func(w Switch) bool { return w.Seq >= size })
	if n := len(then.Switches); n > 0 {
		then.turn(then.Switches[n-1])
		then.Retired = then.Retired && then.RetiredSeq > then.History[len(then.History)-1].Seq
	}
	return then
}

func (s *State) switchPolicy(e *events.Event, id string, w Switch) error {
	old := s.policies[id]
	if old == nil {
		return fmt.Errorf("there is no policy %q", id)
	}
	p := *old
	w.Seq, w.Retired = e.Seq, w.Retired || p.Retired
	p.turn(w)
	p.Switches = append(slices.Clip(p.Switches), w)
	put(s, s.policies, id, &p)
	s.enforce()
	return nil
}
