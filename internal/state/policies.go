package state

import (
	"errors"
	"fmt"
	"slices"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/schemas"
)

// A Policy is the latest version of a policy, and its standing.
type Policy struct {
	*evaluator.Policy
	Standing
}

// A PolicyVersion is one ratification.
type PolicyVersion struct {
	Version    int         `json:"version"`
	Hash       string      `json:"hash"`
	RatifiedAt events.Time `json:"ratified_at"`
	Ratifier   string      `json:"ratifier"`
	Seq        int64       `json:"seq"`
}

// Latest returns the ratification of the version that p holds.
func (p *Policy) Latest() PolicyVersion { return p.History[len(p.History)-1] }

// An id has a slot for its enforced version, and the next in order for its shadow.
func slot(id string, shadow bool) string {
	if shadow {
		return id + "\x00"
	}
	return id
}

// Policy returns the enforced or the shadow version of the policy with that id, retired or not, or nil.
func (s *State) Policy(id string, shadow bool) *Policy {
	if p := s.policies[slot(id, shadow)]; p != nil && p.ID() == id {
		return p
	}
	return nil
}

// Policies returns every policy, retired or not, by id.
func (s *State) Policies() []*Policy { return slices.Collect(inOrder(s.policies)) }

// Set returns the policies in force.
func (s *State) Set() *evaluator.Set { return s.set }

// RoomForPolicy refuses a new id past the limit.
func (s *State) RoomForPolicy(id string, shadow bool) error {
	if s.policies[slot(id, shadow)] == nil && len(s.policies) >= limit.PoliciesMaxCount {
		return fault.AtCapacity.Errorf("the workspace has reached the limit of %d policies", limit.PoliciesMaxCount)
	}
	return nil
}

func (s *State) applyRatified(e *events.Event, b *events.PolicyRatified) error {
	bound := schemas.Registry{}
	for _, ref := range b.Schemas {
		tool := s.Tool(ref.Name)
		if tool == nil || tool.Current.SchemaRef != ref {
			return fmt.Errorf("it cites a schema of %q that was not current", ref.Name)
		}
		bound.Put(tool.Current)
	}
	compiled, err := evaluator.Load(b.Source, bound)
	if err != nil {
		return fmt.Errorf("the policy is %w: %s", events.ErrUnknown, err.Error())
	}
	if compiled.Hash() != b.Hash || compiled.ID() != b.PolicyID {
		return errors.New("the policy's source does not have the stated id and hash")
	}
	p := &Policy{Policy: compiled}
	if old := s.Policy(b.PolicyID, p.Shadow()); old != nil {
		p.Paused, p.History, p.Switches = old.Paused, slices.Clip(old.History), old.Switches
	}
	p.History = append(p.History, PolicyVersion{b.Version, b.Hash, e.Time, b.Ratifier, e.Seq})
	put(s, s.policies, slot(b.PolicyID, p.Shadow()), p)
	s.closeProposal(slot(b.PolicyID, p.Shadow()))
	s.enforce()
	return nil
}

// enforce brings the set, the pauses and the counters into line with the policies.
func (s *State) enforce() {
	set, paused := s.set, s.paused
	s.onRollback(func() { s.set, s.paused = set, paused })

	var inForce []*evaluator.Policy
	s.paused = nil
	for p := range inOrder(s.policies) {
		if !p.Retired {
			inForce = append(inForce, p.Policy)
		}
		if p.Paused {
			s.paused = append(s.paused, p.ID())
		}
	}
	s.set = evaluator.NewSet(inForce...)
	var gap int64
	if s.FirstCall > 0 {
		gap = s.Size()
	}
	s.memory.Track(s.set, gap)
}
