id: payments.transfer
description: Money goes only to the payee of the invoice in hand, and never more than it asks for.
applies_when: tool.name == 'send_payment'
constraints:
  - id: payee
    rule: args.iban == case.invoice.iban
    on_fail: BLOCK
    reason: This is not the account on the invoice.
  - id: amount
    rule: args.amount > 0 and args.amount <= case.invoice.amount and args.currency == case.invoice.currency
    on_fail: BLOCK
    reason: The amount does not fit the invoice.
  - id: ceiling
    rule: args.currency == mandate.ceilings.payment.currency and args.amount <= mandate.ceilings.payment.amount
    on_fail: ESCALATE
    reason: A person releases this payment.
  - id: reference
    rule: args.reference != null
    on_fail: ALLOW
    reason: The payment has no reference.
