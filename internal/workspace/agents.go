package workspace

import (
	"context"
	"slices"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/gate"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/state"
)

// An AgentRequest puts an agent in exactly these departments.
type AgentRequest struct {
	AgentID     string   `json:"agent_id"`
	Departments []string `json:"departments,omitempty"`
}

// Check refuses a request that can never succeed.
func (r *AgentRequest) Check() error {
	if r.Departments = slices.Compact(slices.Sorted(slices.Values(r.Departments))); len(r.Departments) > limit.AgentMaxDepartments {
		return fault.TooLarge.Errorf("an agent has a limit of %d departments", limit.AgentMaxDepartments)
	}
	for _, department := range r.Departments {
		if err := limit.CheckName("a department", department); err != nil {
			return err
		}
	}
	return limit.CheckName("agent_id", r.AgentID)
}

// A SetAgent is an agent as it now stands.
type SetAgent struct {
	state.Agent
	Changed bool `json:"changed"`
}

// SetAgent replaces an agent's departments.
func (w *Workspace) SetAgent(ctx context.Context, c *Caller, r AgentRequest) (*SetAgent, error) {
	if err := r.Check(); err != nil {
		return nil, err
	}
	return run(ctx, w, c, func(tx *gate.Tx) (*SetAgent, error) {
		if old := tx.State.Agent(r.AgentID); old != nil && old.Registered && slices.Equal(old.Departments, r.Departments) {
			return &SetAgent{*old, false}, nil
		}
		if err := setAgent(tx, c, r.AgentID, r.Departments); err != nil {
			return nil, err
		}
		return &SetAgent{*tx.State.Agent(r.AgentID), true}, nil
	})
}

func setAgent(tx *gate.Tx, c *Caller, id string, departments []string) error {
	if err := tx.State.RoomForAgents(id); err != nil {
		return err
	}
	_, err := tx.Append(&events.AgentSet{AgentID: id, Departments: departments, By: c.By})
	return err
}

// Agents are those that an admin has set, that have made a call or that an import names, by id.
type Agents struct {
	Agents []*state.Agent `json:"agents"`
}

// Agents lists them.
func (w *Workspace) Agents(ctx context.Context, c *Caller) (*Agents, error) {
	return run(ctx, w, c, func(tx *gate.Tx) (*Agents, error) { return &Agents{tx.State.Agents()}, nil })
}
