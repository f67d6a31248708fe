package state

import (
	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
)

// A Tagger gives the tags of a call's fingerprint, the one to seal first. The fold itself never needs one.
type Tagger func(fingerprint events.Hash) []events.Hash

// Stored returns a call as it is to be sealed at the event time now: itself, or a copy without what the mandates
// redact. The copy leads to the call's open escalation, whatever was redacted and whichever key signed when that opened.
func (s *State) Stored(call *events.Call, now events.Time, tagger Tagger) (*events.Call, error) {
	kept, lost, err := s.set.Redact(call, &s.roster)
	if err != nil || lost == nil && s.escalations.byAgent[call.AgentID] == 0 {
		return call, err
	}
	fingerprint, err := call.Fingerprint()
	if err != nil {
		return nil, err
	}
	tags := tagger(fingerprint)
	open := s.openAs(s.Steady(now), append(tags, fingerprint)...)
	if lost == nil {
		if open == nil || open.Call == fingerprint {
			return call, nil
		}
		kept, _ = call.Tree() // Fingerprint has read it
		lost = new(events.Redaction)
	}
	// The escalation's own identity may be a bare fingerprint, against which guesses could be tested.
	if lost.Tag = tags[0]; open != nil && open.Call != lost.Tag {
		lost.EscalationID = open.ID
	}
	return call.Redacted(kept, lost), nil
}

// StoredImport is Stored for a past call, which has no escalation.
func (s *State) StoredImport(call *events.Call, tagger Tagger) (*events.Call, error) {
	kept, lost, err := s.set.Redact(call, &s.roster)
	if lost == nil {
		return call, err
	}
	fingerprint, err := call.Fingerprint()
	lost.Tag = tagger(fingerprint)[0]
	return call.Redacted(kept, lost), err
}

// Replayable reports whether a stored call, as the set in force has prepared it, still has all that Decide needs.
func (s *State) Replayable(in *evaluator.Input) bool {
	return !in.Unreadable() && !in.Lacks(evaluator.Context{Roster: &s.roster, Paused: s.paused})
}

// Explains reports whether the mandates in force redact all that a stored call claims to have lost.
func (s *State) Explains(stored *events.Call) bool { return s.set.Explains(stored, &s.roster) }

// identity is equal for two stored calls that are the same, if both have a tag or neither has.
func identity(stored *events.Call) (events.Hash, error) {
	if r := stored.Redaction(); r != nil {
		return r.Tag, nil
	}
	return stored.Fingerprint()
}
