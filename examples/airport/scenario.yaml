tools: tools.json
policies: [airport.yaml]
agents:
  hvac-a1: {departments: [terminal-a]}
  hvac-a2: {departments: [terminal-a]}
  hvac-b1: {departments: [terminal-b]}
steps:
  - {agent: payments, tool: payment, arguments: {amount: 25000, currency: EUR}, expect: allow}
  - {agent: payments, tool: payment, arguments: {amount: 25000.01, currency: EUR}, expect: block, fired: [payment-cap]}
  - {agent: payments, tool: payment, arguments: {amount: "90", currency: EUR}, expect: block}
  - {agent: payments, tool: payment, arguments: {amount: 90, currency: GBP}, expect: block}

  # Two agents use up their terminal's twelve changes.
  - {at: 0, agent: hvac-a1, tool: hvac_setpoint_lower}
  - {at: 10, agent: hvac-a2, tool: hvac_setpoint_lower}
  - {at: 20, agent: hvac-a1, tool: hvac_setpoint_lower}
  - {at: 30, agent: hvac-a2, tool: hvac_setpoint_lower}
  - {at: 40, agent: hvac-a1, tool: hvac_setpoint_lower}
  - {at: 50, agent: hvac-a2, tool: hvac_setpoint_lower}
  - {at: 60, agent: hvac-a1, tool: hvac_setpoint_raise}
  - {at: 70, agent: hvac-a2, tool: hvac_setpoint_raise}
  - {at: 80, agent: hvac-a1, tool: hvac_setpoint_raise}
  - {at: 90, agent: hvac-a2, tool: hvac_setpoint_raise}
  - {at: 100, agent: hvac-a1, tool: hvac_setpoint_raise}
  - {at: 110, agent: hvac-a2, tool: hvac_setpoint_raise, expect: allow}
  - {name: the thirteenth, at: 120, agent: hvac-a1, tool: hvac_setpoint_raise, expect: escalate}
  - {name: another terminal, at: 120, agent: hvac-b1, tool: hvac_setpoint_raise, expect: allow}
  - {name: the first has left the window, at: 600, agent: hvac-a1, tool: hvac_setpoint_raise, expect: allow}
