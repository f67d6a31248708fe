# An agent that starts someone else's workflow. Writ sees what goes in and that it ended, and no step inside it.
charter_dsl: "0.1"
kind: agent_charter

metadata:
  charter_id: workflow
  version: "1.0.0"
  status: accepted
  policy_release: "2026.1"
  authored_by: governance
  implemented_by: platform
  ratification:
    hash: sha256:2d90e557a32cfe1606173ee63ecc975276b0513922fedea54b3b4007250469e6
    signed_at: "2026-06-01T09:00:00Z"

agents:
  - {agent_id: starter, actor_id_source: branch_id, role: caller, allowed_models: [small-1], allowed_tools: [run_claims_workflow]}

registry:
  snapshot: ratification_time
  entries:
    - {category: tool, value: run_claims_workflow, scope: agent, scope_id: starter, reason: The vendor's workflow has one entrance., evidence_refs: [review-30]}

constraints:
  - constraint_id: valid-claim
    description: The workflow gets only what its schema takes.
    gate_id: validate_adapter_input
    manager_surface: ActionManager
    enforcement: hard
    attach: {level: action, action: tool_call}
    evidence: {required: [GateResult]}
  - constraint_id: boundary-only
    description: The evidence says nothing of the workflow's own tools.
    gate_id: assert_boundary_only_evidence
    manager_surface: DataLogger
    enforcement: hard
    attach: {level: action, action: evidence_emit}
    evidence: {required: [AdapterInvocationEvidence]}

sod: {active: true, rules: []}

permissions:
  default: deny
  resolution: {specificity_order: [resource, role, tenant, global], tie: deny}
  allow:
    - {rule_id: start, scope: role, roles: [caller], action: tool_call, tools: [run_claims_workflow], because: Starting the workflow is all that it does.}
  deny: []

trace:
  stamp: [charter_id, agent_id, adapter_mode]
  require_spans: [governance.operation, evidence.emit]
  require_evidence: [AdapterInvocationEvidence]
