package state

import (
	"slices"
	"strings"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
)

// An Agent is one that an admin has set, that has made a call, or that an import names.
type Agent struct {
	ID          string   `json:"agent_id"`
	Departments []string `json:"departments"`
	Registered  bool     `json:"registered"` // an admin has set it
	Called      bool     `json:"called"`     // Writ has decided a call of its
}

// Agent returns the agent with that id, or nil.
func (s *State) Agent(id string) *Agent { return s.agents[id] }

// Agents returns every agent, by id.
func (s *State) Agents() []*Agent { return slices.Collect(inOrder(s.agents)) }

// RoomForAgents refuses agents that would take the workspace past its limit.
func (s *State) RoomForAgents(ids ...string) error {
	var unknown []string
	for _, id := range ids {
		if s.agents[id] == nil {
			unknown = append(unknown, id)
		}
	}
	slices.Sort(unknown)
	if added := len(slices.Compact(unknown)); added > 0 && len(s.agents)+added > limit.AgentsMaxCount {
		return fault.AtCapacity.Errorf("a workspace has a limit of %d agents, and takes no new one past it: give each run a session_id, not a new agent_id", limit.AgentsMaxCount)
	}
	return nil
}

func (s *State) changeAgent(id string, change func(*Agent)) {
	id = strings.Clone(id) // it may be part of a whole call
	a, old := Agent{ID: id}, s.agents[id]
	if old != nil {
		a = *old
	}
	change(&a)
	put(s, s.agents, id, &a)
	s.enrol(id, &a)
	s.onRollback(func() { s.enrol(id, old) })
}

// enrol keeps the roster in step. An agent known only from imports is no member of a live group.
func (s *State) enrol(id string, a *Agent) {
	if a != nil && (a.Registered || a.Called) {
		s.roster.Set(id, a.Departments)
	} else {
		s.roster.Remove(id)
	}
}
