tools: ../tools.yaml
policies: [../workflow.yaml]
steps:
  - {agent: starter, model: small-1, adapter_mode: boundary, tool: run_claims_workflow, arguments: {claim_id: C-17}, fired: []}
  - {agent: starter, model: small-1, adapter_mode: boundary, tool: run_claims_workflow, arguments: {claim_id: 17}, fired: [valid-claim]}
  - {agent: starter, model: small-1, adapter_mode: boundary, tool: run_claims_workflow, arguments: {claim_id: C-17, approve: true}, fired: [valid-claim]}
  - {name: a tool inside the workflow is not its to call, agent: starter, model: small-1, tool: pay_claim, expect: block}
