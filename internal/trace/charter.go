package trace

import (
	"github.com/writ-ledger/writ/events"
)

// Loaded tells of a charter that has been put in force.
func (t *Tracer) Loaded(m Moment) {
	if t != nil {
		n := t.root(m, m.Charter.Hash+m.Began.String(), map[string]string{})
		n.emit("charter.load", n.whole)
	}
}

func (t *Tracer) emergency(m Moment, grant, role string, e *events.Emergency) node {
	return t.root(m, grant, map[string]string{"agent_id": e.AgentID, "role": role, "task_id": e.TaskID})
}

// Opened tells of a grant to an agent, which has that role.
func (t *Tracer) Opened(m Moment, role string, e *events.BreakGlassOpened) {
	if t != nil {
		n, grant := t.emergency(m, e.GrantID, role, &e.Emergency), detail{"grant_id", e.GrantID}
		n.emit("breakglass.open", n.whole, grant, detail{"approver_role", e.ApproverRole}).emit("permit.issue", n.sealing, grant)
	}
}

// Closed tells of the end of a grant, or of a request that was not opened.
func (t *Tracer) Closed(m Moment, role string, e *events.BreakGlassClosed, opened bool) {
	if t == nil {
		return
	}
	name := "breakglass.close"
	if e.Expired {
		name = "breakglass.expire"
	}
	n, grant := t.emergency(m, e.GrantID, role, &e.Emergency), detail{"grant_id", e.GrantID}
	if n = n.emit(name, n.whole, grant); opened {
		n.emit("permit.revoke", n.sealing, grant)
	}
}

// Notified tells of the notices that a break-glass event has sealed. Webhooks deliver them later.
func (t *Tracer) Notified(m Moment, role, grant, event string, e *events.Emergency) {
	if t == nil || len(e.Notify) == 0 {
		return
	}
	n := t.emergency(m, grant, role, e) // a target may be an address, so it is not named
	n.emit("breakglass.notify", n.sealing, detail{"grant_id", grant}, detail{"event", event})
}

// Reviewed tells of a try to mint a task's certificate, which is nil if it was refused. gates are those on minting.
func (t *Tracer) Reviewed(m Moment, task string, gates []events.Item, minted *events.CertificateMinted) {
	if t == nil {
		return
	}
	n := t.root(m, m.Charter.ID+"\n"+task, map[string]string{"task_id": task, "operation": "certificate_mint"})
	state, verdict := "refused", events.Fail
	if minted != nil {
		if state, verdict = "minted", events.Pass; minted.Degraded {
			state = "degraded"
		}
	}
	n = n.emit("certificate.state", n.whole, detail{"state", state})
	checked := n.emit("evidence.verify", n.judging, detail{"verdict", verdict})
	if checked.items(gates, ""); minted == nil {
		return
	}
	for _, item := range gates {
		if minted.Justification != "" && item.Verdict == events.Fail && item.Enforcement == "soft" {
			checked.emit("gate.justify", n.instant, detail{"constraint_id", item.ConstraintID})
		}
	}
	n.emit("certificate.mint", n.sealing).emit("evidence.emit", n.sealing, detail{"evidence", events.TaskCertificate})
}

// Verified tells of a certificate that was checked to be shown.
func (t *Tracer) Verified(m Moment, task string, holds bool) {
	if t == nil {
		return
	}
	n := t.root(m, m.Charter.ID+"\n"+task, map[string]string{"task_id": task})
	if holds {
		n.emit("certificate.verify", n.whole, detail{"verdict", events.Pass})
	} else {
		n.emit("certificate.verify", n.whole, detail{"verdict", events.Fail}, detail{failure, "it does not verify"})
	}
}
