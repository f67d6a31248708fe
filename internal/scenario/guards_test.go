package scenario_test

import (
	"strings"
	"testing"

	"github.com/writ-ledger/writ/internal/scenario"
)

const guarded = `policies:
  - id: care
    rules:
      - {id: polite, type: semantic, semantic_rule: Be polite., min_confidence: 0.8, decision: block}
      - {id: never, type: action_type, action_types: [wipe], decision: block}
steps:
`

func TestAStepScriptsAGuard(t *testing.T) {
	result, err := scenario.Run("s.yaml", []byte(guarded+`
  - {agent: a, tool: say, fired: []}
  - {agent: a, tool: say, guards: {polite: violates}, expect: block, fired: [polite]}
  - {agent: a, tool: say, guards: {polite: complies}, fired: []}
  - {agent: a, tool: say, guards: {polite: 0.8}, expect: block}
  - {agent: a, tool: say, guards: {polite: 0.79}, fired: []}
  - {agent: a, tool: say, guards: {polite: unavailable}, expect: escalate}
  - {agent: a, tool: say, guards: {polite: unavailable}, on_escalate: fallback, expect: block}
  - {agent: a, tool: wipe, guards: {polite: violates}, fired: [never]}`), nil)
	if err != nil || result.Passed != 8 {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestABadScriptIsRefused(t *testing.T) {
	for script, want := range map[string]string{
		"{polit: violates}": `did you mean "polite"`, "{never: violates}": "no policy has a semantic guard", "{polite: 80}": "from 0 to 1", "{polite: yes}": "violates", "[polite]": "guards must be",
	} {
		_, err := scenario.Run("s.yaml", []byte(guarded+"  - {agent: a, tool: say, expect: allow, guards: "+script+"}"), nil)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "s.yaml:7") {
			t.Errorf("%s gave %v", script, err)
		}
	}
}
