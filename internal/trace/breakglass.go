package trace

import "github.com/writ-ledger/writ/events"

// Requested tells of a request for break-glass, whose id is grant.
func (t *Tracer) Requested(m Moment, grant string, e *events.BreakGlassRequested) {
	if t != nil {
		t.emergency(m, grant, e.Role, &e.Emergency).notify(grant, "request", &e.Emergency)
	}
}

// Opened tells of a grant to an agent, which has that role.
func (t *Tracer) Opened(m Moment, role string, e *events.BreakGlassOpened) {
	if t == nil {
		return
	}
	n, grant := t.emergency(m, e.GrantID, role, &e.Emergency), detail{"grant_id", e.GrantID}
	n = n.emit("breakglass.open", n.whole, grant, detail{"approver_role", e.ApproverRole})
	n.notify(e.GrantID, "open", &e.Emergency)
}

// Closed tells of the end of a grant, or of a request that was not opened.
func (t *Tracer) Closed(m Moment, role string, e *events.BreakGlassClosed, opened bool) {
	if t == nil {
		return
	}
	event := "close"
	if e.Expired {
		event = "expire"
	}
	n, grant := t.emergency(m, e.GrantID, role, &e.Emergency), detail{"grant_id", e.GrantID}
	if n = n.emit("breakglass."+event, n.whole, grant); opened {
		n.emit("permit.revoke", n.sealing, grant)
	}
	n.notify(e.GrantID, event, &e.Emergency)
}

func (t *Tracer) emergency(m Moment, grant, role string, e *events.Emergency) node {
	return t.root(m, grant, map[string]string{"agent_id": e.AgentID, "role": role, "task_id": e.TaskID})
}

// notify tells of notices that are sealed, and that webhooks deliver later. It names no target, which may be an address.
func (n node) notify(grant, event string, e *events.Emergency) {
	if len(e.Notify) > 0 {
		n.emit("breakglass.notify", n.sealing, detail{"grant_id", grant}, detail{"event", event})
	}
}
