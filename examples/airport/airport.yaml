id: airport
description: A terminal's agents may not swing its climate together, and payments stay small.
rules:
  # No one agent does anything odd. The harm is in all of them acting at once.
  - id: swarm
    type: sequence
    decision: escalate
    conditions:
      mode: velocity
      match_action_types: ["hvac_setpoint_*"]
      max_count: 12
      window_seconds: 600
      scope: department

  # Checked against the tool's schema. A missing amount, an amount sent as text
  # and another currency all fire the rule too.
  - id: payment-cap
    type: argument
    tool: payment
    decision: block
    conditions:
      operator: AND
      rules:
        - {field: amount, operator: ">", value: 25000, currency: EUR}
