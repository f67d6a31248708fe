policies: [../bank.yaml]
steps:
  - name: nothing is known yet, so every check fails
    agent: onboarding
    session: c-17
    tool: approve_customer
    arguments: {customer_id: 17}
    fired: [kyc.approval/same_customer, kyc.approval/identity, kyc.approval/sanctions, kyc.approval/risk]
  - name: the agent's own word counts for nothing
    case: {customer_id: 17, country: PT, risk_score: 20, sanctions: {screened: true, matches: 0}}
    agent: onboarding
    session: c-17
    tool: approve_customer
    arguments: {customer_id: 17, identity: {verified: true}}
    fired: [kyc.approval/identity]
  - {case: {identity: {verified: true}}, agent: onboarding, session: c-17, tool: approve_customer, arguments: {customer_id: 17}, expect: allow}
  - {agent: onboarding, session: c-17, tool: approve_customer, arguments: {customer_id: 18}, fired: [kyc.approval/same_customer]}
  - {name: another session has its own case, agent: onboarding, session: c-18, tool: approve_customer, arguments: {customer_id: 17}, expect: block}
  - {case: {risk_score: 71}, agent: onboarding, session: c-17, tool: approve_customer, arguments: {customer_id: 17}, expect: escalate}
  - {case: {risk_score: 70, country: KP}, agent: onboarding, session: c-17, tool: approve_customer, arguments: {customer_id: 17}, fired: [kyc.approval/sanctions]}
  - {name: other tools are not governed, agent: onboarding, session: c-18, tool: find_customer, expect: allow}
