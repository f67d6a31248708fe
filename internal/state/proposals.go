package state

import (
	"fmt"
	"slices"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
)

// A Proposal is a ratification or a retirement that waits for a second key. The event has its Source.
type Proposal struct {
	events.PolicyProposed
	ID       string
	Seq      int64
	Time     events.Time
	Deadline events.Time // steady
}

// SecondKey reports whether a key may ratify or retire only what another has proposed.
func (s *State) SecondKey() bool { return s.secondKey }

// Proposals returns those that are open at a time, by policy. One whose proposer's key is revoked is not.
func (s *State) Proposals(now events.Time) []*Proposal {
	return slices.DeleteFunc(slices.Collect(inOrder(s.proposals)), func(p *Proposal) bool { return s.lapsed(p, now) })
}

func (s *State) lapsed(p *Proposal, now events.Time) bool {
	key := s.keyOf(p.By)
	return s.Steady(now) >= p.Deadline || key != nil && key.RevokedAt != 0
}

// RoomForProposal refuses one for a further policy past the limit.
func (s *State) RoomForProposal(id string, shadow bool, now events.Time) error {
	if s.proposals[slot(id, shadow)] == nil && len(s.Proposals(now)) >= limit.PoliciesMaxCount {
		return fault.AtCapacity.Errorf("the workspace has reached the limit of %d open proposals", limit.PoliciesMaxCount)
	}
	return nil
}

func (s *State) applySecondKey(b *events.SecondKeySet) {
	before := s.secondKey
	s.secondKey = b.Required
	s.onRollback(func() { s.secondKey = before })
}

func (s *State) applyProposed(e *events.Event, b *events.PolicyProposed) {
	for key, p := range s.proposals {
		if s.lapsed(p, e.Time) {
			remove(s, s.proposals, key)
		}
	}
	p := &Proposal{*b, e.ID, e.Seq, e.Time, s.Steady(e.Time).Add(limit.ProposalMaxAge)}
	p.Source = nil
	put(s, s.proposals, slot(b.PolicyID, b.Shadow), p)
}

func (s *State) applyWithdrawn(b *events.ProposalWithdrawn) error {
	for key, p := range s.proposals {
		if p.ID == b.ProposalID {
			s.closeProposal(key)
			return nil
		}
	}
	return fmt.Errorf("there is no proposal %q", b.ProposalID)
}

func (s *State) closeProposal(slot string) {
	if s.proposals[slot] != nil {
		remove(s, s.proposals, slot)
	}
}
