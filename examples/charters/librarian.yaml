# One agent that reads the handbook, and nothing else.
charter_dsl: "0.1"
kind: agent_charter

metadata:
  charter_id: librarian
  version: "1.0.0"
  status: accepted
  policy_release: "2026.1"
  authored_by: governance
  implemented_by: platform
  ratification:
    hash: sha256:b6acf52c1f83d9b1b06911a9117813a30f1dd1f6c9bd89012f26d43821bc1549
    signed_at: "2026-06-01T09:00:00Z"

agents:
  - agent_id: librarian
    actor_id_source: branch_id
    role: reader
    allowed_models: [small-1]
    allowed_tools: [open_page]

registry:
  snapshot: ratification_time
  entries:
    - {category: tool, value: open_page, scope: role, scope_id: reader, reason: Answers come from the handbook., evidence_refs: [review-14]}
    - {category: path_prefix, value: /srv/handbook/, scope: role, scope_id: reader, reason: The handbook is kept here., evidence_refs: [review-14]}

constraints:
  - constraint_id: inside-handbook
    description: Only pages of the handbook are opened.
    gate_id: enforce_path_prefix
    manager_surface: ActionManager
    enforcement: hard
    attach: {level: action, action: tool_call}
    evidence: {required: [GateResult]}

sod: {active: true, rules: []}

permissions:
  default: deny
  resolution: {specificity_order: [resource, role, tenant, global], tie: deny}
  allow:
    - {rule_id: read, scope: role, roles: [reader], action: tool_call, tools: [open_page], because: Reading is its whole job.}
  deny:
    - {rule_id: no-salaries, scope: resource, action: tool_call, resources: [/srv/handbook/salaries/], because: Pay is confidential.}

trace:
  stamp: [charter_id, agent_id, role]
  require_spans: [governance.operation, gate.evaluate]
  require_evidence: [GateResult]
