id: bank
description: Customers are approved, and paid for, only on what the bank's own systems have established.
agents: [onboarding, treasury]
limits:
  max_risk_score: 70
  barred_countries: [IR, KP]
ceilings:
  payment: {amount: 10000, currency: EUR}
case:                       # until an admin puts something else for an agent session
  sanctions: {screened: false}
packs: [kyc, payments]
