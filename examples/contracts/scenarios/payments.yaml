policies: [../bank.yaml]
steps:
  - {name: no invoice is in hand, agent: treasury, session: i-1, tool: send_payment, arguments: {iban: DE01, amount: 5, currency: EUR}, expect: block}
  - case: {invoice: {iban: DE01, amount: 12000, currency: EUR}}
    agent: treasury
    session: i-1
    tool: send_payment
    arguments: {iban: DE01, amount: 10000, currency: EUR, reference: i-1}
    fired: []
  - {agent: treasury, session: i-1, tool: send_payment, arguments: {iban: DE02, amount: 5, currency: EUR, reference: i-1}, fired: [payments.transfer/payee]}
  - {agent: treasury, session: i-1, tool: send_payment, arguments: {iban: DE01, amount: -5, currency: EUR, reference: i-1}, fired: [payments.transfer/amount]}
  - {name: text is no number, agent: treasury, session: i-1, tool: send_payment, arguments: {iban: DE01, amount: "5", currency: EUR, reference: i-1}, expect: block}
  - {agent: treasury, session: i-1, tool: send_payment, arguments: {iban: DE01, amount: 10000.01, currency: EUR, reference: i-1}, expect: escalate}
  - name: a missing reference is only recorded
    agent: treasury
    session: i-1
    tool: send_payment
    arguments: {iban: DE01, amount: 5, currency: EUR}
    expect: allow
    fired: [payments.transfer/reference]
