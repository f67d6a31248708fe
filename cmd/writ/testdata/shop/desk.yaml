id: desk
description: Refunds stay small and few.
rules:
  - id: big
    type: argument
    tool: refund
    decision: block
    conditions: {operator: AND, rules: [{field: amount, operator: ">", value: 50}]}
  - id: pace
    type: sequence
    decision: escalate
    conditions: {mode: velocity, match_action_types: [refund], max_count: 2, window_seconds: 3600, scope: workspace}
