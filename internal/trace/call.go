package trace

import (
	"slices"
	"strings"

	"github.com/writ-ledger/writ/events"
)

// Decided tells of a decision that has evidence.
func (t *Tracer) Decided(m Moment, call *events.Call, id string, d *events.DecisionMade) {
	if t == nil {
		return
	}
	e, said := d.Evidence, detail{"decision", d.Decision.String()}
	n := t.root(m, id, stampsOf(call, id, e))
	if call.SessionID != "" {
		n = n.emit("governance.session", n.whole)
	}
	if e.FlowID != "" {
		n = n.emit("governance.flow", n.whole)
	}
	n = n.emit("governance.operation", n.whole, said, detail{"tool", call.ActionType})

	judged := n.emit("charter.evaluate", n.judging)
	judged.emit("policy.resolve", n.instant, detail{"rule_id", e.Permission})
	if bypassed := judged.items(e.Items, e.BreakGlass); !bypassed && e.BreakGlass != "" { // it needed the grant for its permission alone
		judged.emit("gate.bypass", n.instant, detail{"grant_id", e.BreakGlass})
	}
	for _, f := range d.Findings {
		if f.PolicyID == e.CharterID && f.Decision == events.Block {
			judged.emit("charter.violation", n.instant, detail{"rule_id", f.RuleID}, detail{failure, "blocked"})
		}
	}
	if d.Approval != nil && d.WentAhead {
		for _, f := range d.Approval.Waived {
			if f.PolicyID == e.CharterID {
				judged.emit("gate.justify", n.instant, detail{"constraint_id", f.RuleID}, detail{"escalation_id", d.Approval.EscalationID})
			}
		}
	}

	n.emit("evidence.emit", n.sealing, typesOf(e.Items))
	if d.WentAhead {
		n.emit("permit.issue", n.sealing, said)
	}
}

// Concluded tells of an outcome that has evidence.
func (t *Tracer) Concluded(m Moment, call *events.Call, o *events.OutcomeRecorded) {
	if t == nil {
		return
	}
	e, permit := o.Evidence, "permit.consume"
	if o.Status == "cancelled" {
		permit = "permit.revoke"
	}
	n := t.root(m, o.DecisionID, stampsOf(call, o.DecisionID, e))
	n = n.emit(permit, n.whole, detail{"status", o.Status})
	n.items(e.Items, e.BreakGlass)
	for _, item := range e.Items {
		if item.Verdict == events.Fail && item.Enforcement == "hard" {
			n.emit("charter.violation", n.instant, detail{"rule_id", item.ConstraintID}, detail{failure, "failed after the call"})
		}
	}
	n.emit("evidence.emit", n.sealing, typesOf(e.Items))
}

func stampsOf(call *events.Call, id string, e *events.Evidence) map[string]string {
	known := map[string]string{
		"agent_id": call.AgentID, "session_id": call.SessionID, "decision_id": id, "role": e.Role, "operation": e.Operation,
		"actor_id": e.Actor, "task_id": e.TaskID, "flow_id": e.FlowID, "adapter_mode": e.AdapterMode,
	}
	tree, _ := call.Tree() // one that cannot be read has no fields
	for _, field := range []string{"model", "tenant"} {
		if given := tree.Get(field); given != nil {
			known[field] = given.Text
		}
	}
	return known
}

// items tells of gates and checks, and reports whether a grant has bypassed one.
func (n node) items(items []events.Item, grant string) (bypassed bool) {
	for _, item := range items {
		verdict, constraint := detail{"verdict", item.Verdict}, detail{"constraint_id", item.ConstraintID}
		switch item.Type {
		case events.SoDCheck:
			n.emit("sod.check", n.instant, verdict, detail{"rule_id", item.RuleID})
		case events.GateResult:
			gate := n.emit("gate.evaluate", n.instant, verdict, constraint, detail{"gate", item.Gate}, detail{"enforcement", item.Enforcement}, detail{"phase", item.Phase})
			if item.Gate == "verify_in_registry" || item.Gate == "enforce_path_prefix" {
				gate.emit("registry.lookup", n.instant, verdict, constraint)
			}
			if item.Verdict == events.Bypassed {
				bypassed = true
				gate.emit("gate.bypass", n.instant, constraint, detail{"grant_id", grant})
			}
		}
	}
	return bypassed
}

func typesOf(items []events.Item) detail {
	var types []string
	for _, item := range items {
		if !slices.Contains(types, item.Type) {
			types = append(types, item.Type)
		}
	}
	return detail{"evidence", strings.Join(types, ",")}
}
