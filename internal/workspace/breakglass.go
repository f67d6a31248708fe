package workspace

import (
	"cmp"
	"context"
	"strings"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/gate"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/state"
	"github.com/writ-ledger/writ/internal/trace"
	"github.com/writ-ledger/writ/internal/value"
)

// A Plea is why someone asks for break-glass, opens it or closes it.
type Plea struct {
	Reason string `json:"reason,omitempty"`
}

func (p *Plea) check() error {
	if p.Reason = strings.TrimSpace(p.Reason); len(p.Reason) > limit.ReasonMaxBytes {
		return fault.TooLarge.Errorf("the reason is longer than the limit of %d bytes", limit.ReasonMaxBytes)
	}
	return nil
}

// A BreakGlassRequest asks for a charter's emergency tools, for one agent and task.
type BreakGlassRequest struct {
	AgentID string `json:"agent_id"`
	TaskID  string `json:"task_id"`
	Plea
}

// A Grant is break-glass as it stands.
type Grant struct {
	ID           string      `json:"id"`
	Status       string      `json:"status" jsonschema:"requested, open or closed"`
	CharterID    string      `json:"charter_id"`
	AgentID      string      `json:"agent_id"`
	TaskID       string      `json:"task_id"`
	Reason       string      `json:"reason"`
	RequestedAt  events.Time `json:"requested_at"`
	Tools        []string    `json:"tools"`
	ApproverRole string      `json:"approver_role"`
	Approver     string      `json:"approver,omitempty"`
	ExpiresAt    events.Time `json:"expires_at" jsonschema:"Of the grant or, until it is opened, of the request"`
}

func grantOf(s *state.State, g *state.Grant) *Grant {
	shown := &Grant{g.ID, "open", g.CharterID, g.AgentID, g.TaskID, g.Reason, g.RequestedAt, g.Opened.Tools, g.Opened.ApproverRole, g.Opened.Approver, g.Deadline - s.Steady(0)}
	if g.OpenedAt == 0 {
		shown.Status = "requested"
		if terms := termsOf(s, &g.Emergency); terms != nil {
			shown.Tools, shown.ApproverRole = terms.Tools, terms.ApproverRole
		}
	}
	return shown
}

// termsOf returns nil unless the agent is still under that charter, and it still has break-glass.
func termsOf(s *state.State, e *events.Emergency) *evaluator.BreakGlass {
	if p := s.Set().Charter(e.AgentID); p != nil && p.ID() == e.CharterID {
		return p.BreakGlass()
	}
	return nil
}

func emergencyOf(s *state.State, g *events.Emergency, event, reason, by string) events.Emergency {
	e := events.Emergency{CharterID: g.CharterID, AgentID: g.AgentID, TaskID: g.TaskID, Reason: reason, By: by}
	if terms := termsOf(s, g); terms != nil {
		e.Notify = terms.Notify[event]
	}
	return e
}

// sealExpiries gives each grant that has run out its last event.
func (w *Workspace) sealExpiries(tx *gate.Tx) error {
	for _, g := range tx.State.Overdue(tx.Time) {
		if err := w.watch(trace.Parent{}).appendBreakGlass(tx, g, &events.BreakGlassClosed{GrantID: g.ID, Emergency: emergencyOf(tx.State, &g.Emergency, "expire", "", ""), Expired: true}); err != nil {
			return err
		}
	}
	return nil
}

// ExpireGrants is for a server to call now and then. Without one, the next call seals an expiry.
func (w *Workspace) ExpireGrants(ctx context.Context) error { return w.gate.Do(ctx, w.sealExpiries) }

// afterExpiries is run for a command on the grants that have not expired.
func afterExpiries[T any](ctx context.Context, w *Workspace, c *Caller, command func(*gate.Tx) (T, error)) (T, error) {
	return run(ctx, w, c, func(tx *gate.Tx) (result T, err error) {
		if err := w.sealExpiries(tx); err != nil {
			return result, err
		}
		return command(tx)
	})
}

// RequestBreakGlass returns the request or the grant that the agent has for the task already, if it has one.
func (w *Workspace) RequestBreakGlass(ctx context.Context, c *Caller, r BreakGlassRequest) (*Grant, error) {
	if err := cmp.Or(limit.CheckName("agent_id", r.AgentID), limit.CheckName("task_id", r.TaskID), r.check(), c.mayActAs(r.AgentID)); err != nil {
		return nil, err
	}
	spans := w.watch(trace.ParentOf(ctx))
	return afterExpiries(ctx, w, c, func(tx *gate.Tx) (*Grant, error) {
		p := tx.State.Set().Charter(r.AgentID)
		if p == nil {
			return nil, fault.NotFound.Errorf("no charter governs the agent %s", value.Quote(r.AgentID))
		}
		switch terms := p.BreakGlass(); {
		case terms == nil:
			return nil, fault.Conflict.Errorf("the charter %s has no break-glass", value.Quote(p.ID()))
		case terms.ApproverRole == p.Role(r.AgentID):
			return nil, fault.Forbidden.Errorf("the role %s attests break-glass, and so cannot ask for it", value.Quote(terms.ApproverRole))
		case tx.State.GrantFor(r.AgentID, r.TaskID) == nil:
			if err := tx.State.RoomForGrant(r.AgentID); err != nil {
				return nil, err
			}
			asked := emergencyOf(tx.State, &events.Emergency{CharterID: p.ID(), AgentID: r.AgentID, TaskID: r.TaskID}, "request", r.Reason, c.By)
			if err := spans.appendBreakGlass(tx, nil, &events.BreakGlassRequested{Emergency: asked, Role: p.Role(r.AgentID)}); err != nil {
				return nil, err
			}
		}
		return grantOf(tx.State, tx.State.GrantFor(r.AgentID, r.TaskID)), nil
	})
}

func (w *Workspace) changeGrant(ctx context.Context, c *Caller, id string, p *Plea, change func(*gate.Tx, *state.Grant) (*Grant, error)) (*Grant, error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	return afterExpiries(ctx, w, c, func(tx *gate.Tx) (*Grant, error) {
		g := tx.State.Grant(eventID(id))
		if g == nil {
			return nil, fault.NotFound.Errorf("there is no break-glass %s, or it has ended: `writ break-glass list` shows those that have not", value.Quote(id))
		}
		return change(tx, g)
	})
}

// OpenBreakGlass attests a request. A key must hold the charter's approver role, and not be the one that asked.
func (w *Workspace) OpenBreakGlass(ctx context.Context, c *Caller, id string, p Plea) (*Grant, error) {
	spans := w.watch(trace.ParentOf(ctx))
	return w.changeGrant(ctx, c, id, &p, func(tx *gate.Tx, g *state.Grant) (*Grant, error) {
		terms := termsOf(tx.State, &g.Emergency)
		switch {
		case terms == nil:
			return nil, fault.Conflict.Errorf("the charter %s no longer gives this agent break-glass", value.Quote(g.CharterID))
		case c.key != nil && (c.By == g.By || c.AgentID == g.AgentID), terms.ApproverRole == tx.State.Set().Charter(g.AgentID).Role(g.AgentID):
			return nil, fault.Forbidden.Errorf("whoever asks for break-glass cannot open it")
		case c.key != nil && c.CharterRole != terms.ApproverRole:
			return nil, fault.Forbidden.Errorf("only a key with the charter role %s opens this: `writ keys create --charter-role` makes one", value.Quote(terms.ApproverRole))
		case g.OpenedAt != 0:
			return nil, fault.Conflict.Errorf("it is open already, and is not extended: ask again once it has ended")
		case p.Reason == "" && terms.RequiresReason:
			return nil, fault.Malformed.Errorf("the charter requires a reason")
		}
		if err := spans.appendBreakGlass(tx, g, &events.BreakGlassOpened{
			GrantID: g.ID, Emergency: emergencyOf(tx.State, &g.Emergency, "open", p.Reason, c.By),
			Approver: c.Name, ApproverRole: terms.ApproverRole, Tools: terms.Tools, Seconds: int64(terms.Lasts.Seconds()),
		}); err != nil {
			return nil, err
		}
		return grantOf(tx.State, tx.State.Grant(g.ID)), nil
	})
}

// CloseBreakGlass ends a grant early, or turns a request down.
func (w *Workspace) CloseBreakGlass(ctx context.Context, c *Caller, id string, p Plea) (*Grant, error) {
	spans := w.watch(trace.ParentOf(ctx))
	return w.changeGrant(ctx, c, id, &p, func(tx *gate.Tx, g *state.Grant) (*Grant, error) {
		if !c.oversees(tx.State, g) {
			return nil, fault.Forbidden.Errorf("an agent's key closes only its own break-glass")
		}
		shown := grantOf(tx.State, g)
		shown.Status, shown.ExpiresAt = "closed", tx.Time
		err := spans.appendBreakGlass(tx, g, &events.BreakGlassClosed{GrantID: g.ID, Emergency: emergencyOf(tx.State, &g.Emergency, "close", p.Reason, c.By)})
		return shown, err
	})
}

func (c *Caller) oversees(s *state.State, g *state.Grant) bool {
	terms := termsOf(s, &g.Emergency)
	return c.Role != Agent || c.By == g.By || c.AgentID == g.AgentID || terms != nil && c.CharterRole == terms.ApproverRole
}

// Grants are those that have not ended, by agent and task.
type Grants struct {
	Grants []*Grant `json:"grants"`
}

// Grants lists those that the caller may see.
func (w *Workspace) Grants(ctx context.Context, c *Caller) (*Grants, error) {
	return afterExpiries(ctx, w, c, func(tx *gate.Tx) (*Grants, error) {
		list := new(Grants)
		for _, g := range tx.State.Grants() {
			if c.oversees(tx.State, g) {
				list.Grants = append(list.Grants, grantOf(tx.State, g))
			}
		}
		return list, nil
	})
}
