# Requires every span, with every stamp. Tests seal a copy.
charter_dsl: "0.1"
kind: session_charter
metadata:
  charter_id: team
  version: "1.0.0"
  status: accepted
  policy_release: r1
  authored_by: ann
  implemented_by: bo
  ratification: {hash: "sha256:0000000000000000000000000000000000000000000000000000000000000000", signed_at: "2026-01-01T00:00:00Z"}
agents:
  - {agent_id: maker, actor_id_source: branch_id, role: author, allowed_models: [m1], allowed_tools: [Read]}
  - {agent_id: checker, actor_id_source: branch_id, role: reviewer, allowed_models: [m1], allowed_tools: [Read]}
registry:
  snapshot: ratification_time
  entries:
    - {category: tool, value: Read, scope: tenant, scope_id: acme, reason: Both read., evidence_refs: [e1]}
    - {category: path_prefix, value: /secret/, scope: tenant, scope_id: acme, reason: The work is here., evidence_refs: [e2]}
constraints:
  - {constraint_id: known, description: Tools are registered., gate_id: verify_in_registry, manager_surface: ActionManager, enforcement: hard,
     attach: {level: action, action: tool_call}, evidence: {required: [GateResult, ToolCallEvidence]}}
  - {constraint_id: inside, description: A person allows other paths., gate_id: enforce_path_prefix, manager_surface: ActionManager, enforcement: soft,
     attach: {level: action, action: tool_call, tools: [Read]}, evidence: {required: [GateResult]}}
  - {constraint_id: apart, description: Nobody reviews their own work., gate_id: assert_sod_independence, manager_surface: ActionManager, enforcement: hard,
     attach: {level: action, action: certificate_mint}, evidence: {required: [SoDCheckEvidence]}}
sod:
  active: true
  rules:
    - {rule_id: two, conflict_type: audit_independence, roles: [author, reviewer], scope: task, because: Two heads.}
permissions:
  default: deny
  resolution: {specificity_order: [resource, role, tenant, global], tie: deny}
  allow:
    - {rule_id: all-read, scope: role, roles: [author, reviewer], action: tool_call, tools: [Read], because: Both read.}
  deny: []
break_glass:
  enabled: true
  expires_after: 30m
  attestation: {approver_role: reviewer, requires_reason: true}
  temporary_grants: [Bash]
  notifications: [{target: oncall, on_events: [request, open, expire, close]}]
  evidence: {required: [BreakGlassEvidence]}
trace:
  stamp: [charter_id, charter_hash, policy_release, agent_id, role, actor_id, session_id, task_id, flow_id, operation, model, tenant, adapter_mode, decision_id]
  require_spans: [
    governance.session, governance.flow, governance.operation, charter.load, charter.evaluate, charter.violation,
    policy.resolve, registry.lookup, sod.check, gate.evaluate, gate.justify, gate.bypass,
    permit.issue, permit.consume, permit.revoke, evidence.emit, evidence.verify,
    breakglass.open, breakglass.expire, breakglass.close, breakglass.notify, certificate.state, certificate.mint, certificate.verify]
  require_evidence: [GateResult]
