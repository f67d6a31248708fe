id: refunds
description: A person approves large refunds, and nobody makes huge ones.
rules:
  - id: review
    type: argument
    tool: refund
    decision: escalate
    conditions: {field: amount, operator: ">", value: 500, currency: USD}
  - id: cap
    type: argument
    tool: refund
    decision: block
    conditions: {field: amount, operator: ">", value: 5000, currency: USD}
