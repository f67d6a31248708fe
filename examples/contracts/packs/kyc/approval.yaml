id: kyc.approval
description: A customer is approved only once we know who they are, and that we may serve them.
applies_when: tool.name == 'approve_customer'
constraints:
  - id: same_customer
    rule: args.customer_id == case.customer_id
    on_fail: BLOCK
    reason: This session was opened for another customer.
  - id: identity
    rule: case.identity.verified
    on_fail: BLOCK
    reason: The customer's identity has not been verified.
  - id: sanctions
    rule: case.sanctions.screened and case.sanctions.matches == 0 and case.country not in mandate.limits.barred_countries
    on_fail: BLOCK
    reason: Screening has not cleared this customer.
  - id: risk
    rule: case.risk_score <= mandate.limits.max_risk_score
    on_fail: ESCALATE
    reason: A compliance officer decides on this customer.
