package scenario_test

import (
	"testing"

	"github.com/writ-ledger/writ/internal/scenario"
)

func TestAScenarioKnowsShadowsAndUnknownAgents(t *testing.T) {
	result, err := scenario.Run("s.yaml", []byte(`
agents: {ada: {}}
policies:
  - {id: p, unknown_agent: block}
  - {id: p, mode: shadow, rules: [{id: daily, type: sequence, decision: block, conditions: {mode: velocity, match_action_types: t, max_count: 1, period: day}}]}
steps:
  - {agent: ada, tool: t, shadow_fired: []}
  - {agent: ada, tool: t, expect: allow, fired: [], shadow_fired: [daily]}
  - {agent: bo, tool: t, fired: [unknown_agent]}
  - {agent: bo, tool: t, expect: block}
  - {at: 86400, agent: ada, tool: t, shadow_fired: [daily]}
`), nil)
	if err != nil || result.Passed != 4 || result.Steps[4].Failure != "expected daily to fire in shadow, got no rule" {
		t.Errorf("got %+v: %v", result, err)
	}
}
