package scenario

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
)

var files = map[string]string{
	"tools.json":  `[{"name": "pay", "schema": {"properties": {"amount": {"type": "number"}}}}]`,
	"schema.json": `{"properties": {"amount": {"type": "number"}}}`,
	"cap.yaml":    "type: argument\nid: cap\ntool: pay\ndecision: block\nconditions: {field: amount, operator: '>', value: 10}",
	"burst.yaml":  "{id: burst, type: sequence, decision: escalate, conditions: {mode: velocity, match_action_types: [pay], max_count: 1, window_seconds: 60, scope: department}}",
	"bad.yaml":    "id: bad\n\nrule: []",
	"big.json":    `{"type": "object"}` + strings.Repeat(" ", limit.DocumentMaxBytes-100),
}

const (
	setUp   = "tools: tools.json\npolicies: [cap.yaml, burst.yaml]\n"
	oneStep = "\nsteps: [{agent: a, tool: x, expect: allow}]"
)

func TestRun(t *testing.T) {
	result, err := Run("s.yaml", []byte(setUp+`agents: {a: {departments: [d, d]}, b: {departments: d}, c: null}
steps:
  - {agent: a, tool: pay, arguments: {amount: 11}, expect: BLOCK, fired: cap}
  - {at: 1, agent_id: a, action_type: pay, metadata: {amount: 10}, fired: []}
  - {agent: c, session: 1, tool: pay, arguments: {amount: 1}}
  - {at: 60.999999, agent: b, tool: pay, arguments: {amount: 11}, fired: [cap, burst]}
  - {name: wrong, agent: b, tool: pay, arguments: {amount: 1}, expect: allow}
  - {at: 61, agent: b, tool: pay, arguments: {amount: 1}, expect: allow, fired: [burst]}
`), files)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, s := range result.Steps {
		got = append(got, fmt.Sprintf("%d:%d %s %s/%s/%s", s.Step, s.Line, s.AgentID, s.Decision, s.Name, s.Failure))
	}
	want := []string{
		"1:5 a block//", "2:6 a allow//", "3:7 c allow//", "4:8 b block//",
		"5:9 b escalate/wrong/expected allow, got escalate", "6:10 b allow//expected burst to fire, got no rule",
	}
	if !slices.Equal(got, want) || result.Passed != 3 || result.Failed != 2 {
		t.Errorf("%d passed, %d failed: %q", result.Passed, result.Failed, got)
	}
}

func TestWaysToGiveTools(t *testing.T) {
	for tools, path := range map[string]string{
		"tools.json": "tools.json", "[tools.json, tools.json]": "tools.json", "{pay: schema.json}": "schema.json",
		"{pay: " + files["schema.json"] + "}": "", files["tools.json"]: "",
	} {
		text := []byte("tools: " + tools + "\npolicies: cap.yaml\nsteps: [{agent: a, tool: pay, expect: block}]")
		if got := References("s.yaml", text); !slices.Equal(got, strings.Fields(path+" cap.yaml")) {
			t.Errorf("%s names %q", tools, got)
		}
		if result, err := Run("s.yaml", text, files); err != nil || result.Passed != 1 {
			t.Errorf("%s: %+v, %v", tools, result, err)
		}
	}
	if got := References("s.yaml", []byte("tools: [")); got != nil {
		t.Error(got)
	}
}

func TestAPolicyWrittenInPlace(t *testing.T) {
	result, err := Run("s.yaml", []byte("\npolicies:\n  - id: off\n    rules: [{type: action_type, action_types: y, decision: allow}]\n    status: suspended\nsteps: [{agent: a, tool: x, expect: block, fired: [status]}]"), nil)
	if err != nil || result.Passed != 1 || len(result.Warnings) != 1 || !strings.HasPrefix(result.Warnings[0].String(), "s.yaml:5: status") {
		t.Errorf("%+v, %v", result, err)
	}
}

func TestRefusals(t *testing.T) {
	step := func(keys string) string {
		return setUp + "steps:\n  - {at: 5, agent: a, tool: x, expect: allow}\n  - {" + keys + "}"
	}
	for _, c := range [][3]string{
		{"", "s.yaml:1", "empty"},
		{"- a", "s.yaml:1", "must be an object"},
		{setUp, "s.yaml:1", `needs "steps"`},
		{oneStep, "s.yaml:2", `needs "policies"`},
		{setUp + "agent: {}" + oneStep, "s.yaml:3", `did you mean "agents"`},
		{setUp + "agents: [a]" + oneStep, "s.yaml:3", "agents must be an object"},
		{setUp + "agents: {a: {department: d}}" + oneStep, "s.yaml:3", `did you mean "departments"`},
		{setUp + "agents: {a: {departments: [" + strings.Repeat("d,", limit.AgentMaxDepartments+1) + "]}}" + oneStep, "s.yaml:3", "limit of 64"},
		{setUp + "start: 01/02/2026" + oneStep, "s.yaml:3", "ambiguous"},
		{"policies: gone.yaml" + oneStep, "s.yaml:1", `no file "gone.yaml"`},
		{"policies: bad.yaml" + oneStep, "bad.yaml:3", `did you mean "rules"`},
		{"policies: cap.yaml" + oneStep, "cap.yaml:3", "not registered"},
		{"policies:\n  - id: p\n\n    rule: []" + oneStep, "s.yaml:4", `did you mean "rules"`},
		{"policies:\n  - burst.yaml\n  - burst.yaml" + oneStep, "s.yaml:3", "named twice"},
		{"policies:\n  - burst.yaml\n  - id: burst" + oneStep, "s.yaml:3", "two policies"},
		{"policies: []\ntools:\n  - tools.json\n  - {name: PAY, schema: {}}" + oneStep, "s.yaml:4", "defined twice"},
		{"policies: []\ntools:\n  pay: {type: string}" + oneStep, "s.yaml:3", "must describe an object"},
		{"policies: []\ntools: {a: big.json, b: big.json, c: big.json, d: big.json,\n  e: big.json}" + oneStep, "s.yaml:3", "limit of 32 MiB"},
		{setUp + "steps: [{agent: a, tool: x}]", "s.yaml:3", "cannot fail"},
		{setUp + "steps: [x]", "s.yaml:3", "a step must be an object"},
		{step("agent: a"), "s.yaml:5", "no action_type"},
		{step("agent: a, tool: x, expected: allow"), "s.yaml:5", `did you mean "expect"`},
		{step("agent: a, tool: x, expect: deny"), "s.yaml:5", "one of allow, escalate, block"},
		{step("agent: a, tool: x, fired: [caps]"), "s.yaml:5", `did you mean "cap"`},
		{step("agent: a, tool: x, fired: [status]"), "s.yaml:5", "no policy has a rule"},
		{step("agent: a, tool: x, at: 4"), "s.yaml:5", "goes back in time"},
		{step("agent: a, tool: x, at: 5m"), "s.yaml:5", "must be a number"},
		{step("agent: a, tool: x, at: -1"), "s.yaml:5", "from 0 to"},
		{step(fmt.Sprint("agent: a, tool: x, at: ", int64(limit.ScenarioMaxSeconds+1))), "s.yaml:5", "from 0 to"},
	} {
		result, err := Run("s.yaml", []byte(c[0]), files)
		got := source.ErrorsIn(err)
		if result != nil || !errors.Is(err, fault.Invalid) || len(got) != 1 || !strings.HasPrefix(got[0].String(), c[1]+": ") || !strings.Contains(got[0].Message, c[2]) {
			t.Errorf("%q: got %v, want %s: %s", c[0], got, c[1], c[2])
		}
	}
	if _, err := Run("s.yaml", make([]byte, limit.DocumentMaxBytes+1), nil); !errors.Is(err, fault.TooLarge) {
		t.Error(err)
	}
}
