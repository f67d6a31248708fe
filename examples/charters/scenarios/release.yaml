policies: [../release.yaml]
steps:
  - {agent: lead, model: large-2, operation: delegate, tool: delegate, task_id: t1, arguments: {to: coder}, fired: []}
  - {name: the lead does no work itself, agent: lead, model: large-2, tool: push_change, task_id: t1, arguments: {lines: 1}, expect: block}
  - {agent: coder, model: large-2, actor_id: run-1, task_id: t1, tool: push_change, arguments: {lines: 900}, fired: [small-change], expect: escalate}
  - {agent: coder, model: large-2, actor_id: run-1, task_id: t1, tool: push_change, arguments: {lines: 90}, fired: []}
  - {name: the author may not approve, agent: checker, model: small-1, actor_id: run-1, task_id: t1, tool: approve_change, fired: [four-eyes]}
  - {name: nor may nobody in particular, agent: checker, model: small-1, task_id: t1, tool: approve_change, fired: [four-eyes]}
  - {name: another actor may, agent: checker, model: small-1, actor_id: run-2, task_id: t1, tool: approve_change, fired: []}
  - {name: and so may the author in another task, agent: checker, model: small-1, actor_id: run-1, task_id: t2, tool: approve_change, fired: []}

  - {agent: coder, model: large-2, actor_id: run-3, task_id: outage, tool: run_shell, fired: [charter/allowed_tools, no-shell, registered]}
  - {break_glass: open, agent: coder, model: large-2, actor_id: run-3, task_id: outage, tool: run_shell, fired: []}
  - {name: only in that task, agent: coder, model: large-2, actor_id: run-3, task_id: t3, tool: run_shell, expect: block}
  - {name: only that tool, agent: coder, model: large-2, actor_id: run-3, task_id: outage, tool: approve_change, expect: block}
  - {at: 899, agent: coder, model: large-2, actor_id: run-3, task_id: outage, tool: run_shell, expect: allow}
  - {name: it ends by itself, at: 900, agent: coder, model: large-2, actor_id: run-3, task_id: outage, tool: run_shell, expect: block}
