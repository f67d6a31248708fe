# A draft with every key. Tests change it by its text, so each of them names a piece that stands here.
charter_dsl: "0.1"
kind: session_charter

metadata:
  charter_id: month_end
  version: "2.1.0"
  status: draft
  policy_release: autumn
  authored_by: controller
  implemented_by: platform
  ratification:
    hash: null
    signed_at: "2026-01-05T09:00:00Z"

agents:
  - agent_id: posting-bot
    actor_id_source: branch_id
    role: clerk
    allowed_models: [small, large]
    allowed_tools: [books.read, books.post]
  - agent_id: checking-bot
    actor_id_source: session_actor_id
    role: checker
    allowed_models: [large]
    allowed_tools: [books.read]
    allowed_operations: [delegate]

registry:
  snapshot: ratification_time
  entries:
    - category: tool
      value: books.read
      scope: global
      scope_id: everyone
      reason: Both need the figures.
      evidence_refs: [minute-4, minute-9]
    - {category: tool, value: books.post, scope: role, scope_id: clerk, reason: Clerks post., evidence_refs: []}
    - {category: model, value: small, scope: agent, scope_id: posting-bot, reason: It is cheap., evidence_refs: []}
    - {category: url, value: "https://rates.example/day?base=EUR", scope: tenant, scope_id: north, reason: Rates., evidence_refs: []}
    - {category: mcp_endpoint, value: "https://books.example/mcp", scope: session, scope_id: close-1, reason: The books., evidence_refs: []}
    - {category: path_prefix, value: /srv/books/, scope: global, scope_id: everyone, reason: The files., evidence_refs: []}

constraints:
  - constraint_id: registered
    description: Only what was approved is used.
    gate_id: verify_in_registry
    manager_surface: ActionManager
    enforcement: hard
    attach: {level: class, tool_class: external_effect}
    evidence: {required: [GateResult]}
  - constraint_id: no_rewrite
    description: History stays as it is.
    hook_name: baseline.forced_push
    hook_phase: post
    manager_surface: DataLogger
    enforcement: soft
    attach: {level: action, action: tool_call, tools: [books.post]}
    evidence: {required: [GateResult, ToolCallEvidence]}

sod:
  active: true
  rules:
    - rule_id: four_eyes
      conflict_type: record_custody
      roles: [clerk, checker]
      scope: task
      because: Nobody checks their own entry.
    - {rule_id: apart, conflict_type: approval_chain, roles: [checker, clerk], scope: session, because: Nor in one sitting.}

permissions:
  default: deny
  resolution:
    specificity_order: [resource, role, tenant, global]
    tie: deny
  allow:
    - rule_id: post
      scope: role
      roles: [clerk]
      action: tool_call
      tools: [books.post]
      resources: [/srv/books/open/]
      requires_evidence: [ToolCallEvidence]
      because: Clerks keep the open month.
    - {rule_id: read, scope: global, action: tool_call, tools: [books.read], because: Anyone may look.}
    - {rule_id: hand_over, scope: role, roles: [checker], action: delegate, requires_evidence: [DelegationEvidence], because: Checkers assign.}
  deny:
    - {rule_id: shut, scope: resource, action: tool_call, resources: [/srv/books/closed/], because: A closed month is final.}
    - {rule_id: no_shell, scope: global, action: tool_call, tools: [shell], because: Nobody needs one.}

break_glass:
  enabled: true
  expires_after: 15m
  attestation: {approver_role: treasurer, requires_reason: true}
  temporary_grants: [books.reopen]
  notifications:
    - {target: finance-desk, on_events: [open, close]}
    - {target: audit-desk, on_events: [request]}
  evidence: {required: [BreakGlassEvidence]}

trace:
  stamp: [charter_id, role]
  require_spans: [gate.evaluate, sod.check]
  require_evidence: [GateResult, TaskCertificate]
