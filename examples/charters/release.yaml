# A team that ships changes. Whoever wrote a change does not approve it, and only an emergency lends a shell.
charter_dsl: "0.1"
kind: session_charter

metadata:
  charter_id: release
  version: "1.0.0"
  status: accepted
  policy_release: "2026.1"
  authored_by: governance
  implemented_by: platform
  ratification:
    hash: sha256:3326fd1bb88d4e09658e2b6d9ba31943d7223281f09b2d95ce5891fad4ee7ade
    signed_at: "2026-06-01T09:00:00Z"

agents:
  - {agent_id: lead, actor_id_source: session_actor_id, role: planner, allowed_models: [large-2], allowed_tools: [], allowed_operations: [delegate]}
  - {agent_id: coder, actor_id_source: session_actor_id, role: author, allowed_models: [large-2], allowed_tools: [push_change]}
  - {agent_id: checker, actor_id_source: session_actor_id, role: approver, allowed_models: [large-2, small-1], allowed_tools: [approve_change]}

registry:
  snapshot: ratification_time
  entries:
    - {category: tool, value: push_change, scope: role, scope_id: author, reason: Authors propose changes., evidence_refs: [review-21]}
    - {category: tool, value: approve_change, scope: role, scope_id: approver, reason: Approvers let them in., evidence_refs: [review-21]}

constraints:
  - constraint_id: registered
    description: A tool that changes anything is in the registry.
    gate_id: verify_in_registry
    manager_surface: ActionManager
    enforcement: hard
    attach: {level: class, tool_class: external_effect}
    evidence: {required: [GateResult, ToolCallEvidence]}
  - constraint_id: small-change
    description: A person looks at a large change first.
    hook_name: change.size
    hook_phase: pre
    manager_surface: ActionManager
    enforcement: soft
    attach: {level: action, action: tool_call, tools: [push_change]}
    evidence: {required: [GateResult]}
  - constraint_id: it-worked
    description: A task with a failed step is certified only on a person's word.
    hook_name: change.succeeded
    hook_phase: post
    manager_surface: DataLogger
    enforcement: soft
    attach: {level: action, action: tool_call}
    evidence: {required: [ToolCallEvidence]}
  - constraint_id: independent
    description: The certificate shows that no actor both wrote and approved.
    gate_id: assert_sod_independence
    manager_surface: ActionManager
    enforcement: hard
    attach: {level: action, action: certificate_mint}
    evidence: {required: [SoDCheckEvidence]}

sod:
  active: true
  rules:
    - {rule_id: four-eyes, conflict_type: approval_chain, roles: [author, approver], scope: task, because: Nobody approves a change of their own.}

permissions:
  default: deny
  resolution: {specificity_order: [resource, role, tenant, global], tie: deny}
  allow:
    - {rule_id: assign, scope: role, roles: [planner], action: delegate, requires_evidence: [DelegationEvidence], because: The lead hands out the work.}
    - {rule_id: write, scope: role, roles: [author], action: tool_call, tools: [push_change], because: Authors propose changes.}
    - {rule_id: approve, scope: role, roles: [approver], action: tool_call, tools: [approve_change], because: Approvers let them in.}
  deny:
    - {rule_id: no-shell, scope: global, action: tool_call, tools: [run_shell], because: No agent has a shell on an ordinary day.}

break_glass:
  enabled: true
  expires_after: 15m
  attestation: {approver_role: on-call, requires_reason: true}
  temporary_grants: [run_shell]
  notifications:
    - {target: security, on_events: [request, open, expire, close]}
  evidence: {required: [BreakGlassEvidence, ToolCallEvidence]}

trace:
  stamp: [charter_id, policy_release, agent_id, role, task_id]
  require_spans: [governance.operation, gate.evaluate, sod.check, breakglass.open, certificate.mint]
  require_evidence: [DelegationEvidence, GateResult, SoDCheckEvidence, ToolCallEvidence, TaskCertificate]
