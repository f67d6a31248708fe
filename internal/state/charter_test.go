package state

import (
	"fmt"
	"testing"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
)

// charterOf keeps the agents x and y apart, and can lend either the tool sh.
func charterOf(scope, actor string) string {
	return fmt.Sprintf(`{charter_dsl: "0.1", kind: session_charter,
 metadata: {charter_id: c, version: 1.0.0, status: draft, policy_release: r, authored_by: a, implemented_by: i, ratification: {}},
 agents: [{agent_id: x, actor_id_source: %s, role: one, allowed_models: [m], allowed_tools: [pen]}, {agent_id: y, actor_id_source: branch_id, role: other, allowed_models: [m], allowed_tools: [pen]}],
 registry: {snapshot: ratification_time, entries: [{category: tool, value: pen, scope: global, scope_id: all, reason: r, evidence_refs: [e]}]},
 constraints: [{constraint_id: k, description: d, gate_id: verify_in_registry, manager_surface: ActionManager, enforcement: hard, attach: {level: action, action: tool_call}, evidence: {required: [GateResult]}}],
 sod: {active: true, rules: [{rule_id: two, conflict_type: approval_chain, roles: [one, other], scope: %s, because: b}]},
 permissions: {default: deny, resolution: {specificity_order: [resource, role, tenant, global], tie: deny}, allow: [{rule_id: all, scope: global, action: tool_call, because: b}], deny: []},
 break_glass: {enabled: true, expires_after: 5m, attestation: {approver_role: chief, requires_reason: true}, temporary_grants: [sh], notifications: [], evidence: {required: []}},
 trace: {stamp: [], require_spans: [], require_evidence: []}}`, actor, scope)
}

func duty(agent, tool, actor string) *events.Call {
	return must(events.ParseCall(fmt.Appendf(nil, `{"agent":%q,"tool":%q,"model":"m","session":"s","task_id":"t","branch_id":%q,"actor_id":"1"}`, agent, tool, actor)))
}

// turnGlass takes an agent's break-glass one step on.
func (w *world) turnGlass(agent string, open bool) {
	about := events.Emergency{CharterID: "c", AgentID: agent, TaskID: "t"}
	switch g := w.GrantFor(agent, "t"); {
	case g == nil:
		w.add(&events.BreakGlassRequested{Emergency: about})
	case g.OpenedAt == 0 && open:
		w.add(&events.BreakGlassOpened{GrantID: g.ID, Emergency: about, Tools: []string{"sh"}, Seconds: 300})
	default:
		w.add(&events.BreakGlassClosed{GrantID: g.ID, Emergency: about})
	}
}

func TestATaskIsBoundedAndForgotten(t *testing.T) {
	w := newWorld(t)
	for seq := range int64(limit.TaskMaxEvents + 5) {
		w.noteInTask("c", "t", &events.Event{Seq: seq, Time: w.now})
	}
	if kept, later := len(w.Task("c", "t", w.now)), len(w.Task("c", "t", w.now.Add(limit.TaskMaxIdle))); kept != limit.TaskMaxEvents+1 || later != 0 {
		t.Errorf("it has %d events, and later %d", kept, later)
	}
}
