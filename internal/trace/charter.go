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
