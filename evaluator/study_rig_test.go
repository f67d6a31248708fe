package evaluator_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/scenario"
	"github.com/writ-ledger/writ/schemas"
)

func readFile(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func toolsIn(t testing.TB, text string) schemas.Registry {
	t.Helper()
	read, _, err := schemas.Read("tools.yaml", []byte(text), "")
	if err != nil {
		t.Fatal(err)
	}
	tools := schemas.Registry{}
	for _, tool := range read {
		tools.Put(tool)
	}
	return tools
}

// examplePacks reads those beside an example.
func examplePacks(t testing.TB, dir string) evaluator.Packs {
	packs := evaluator.Packs{}
	names, _ := filepath.Glob(filepath.Join("../examples", dir, "packs/*/*"))
	for _, name := range names {
		pack := filepath.Base(filepath.Dir(name))
		if packs[pack] == nil {
			packs[pack] = map[string]string{}
		}
		packs[pack][filepath.Base(name)] = readFile(t, name)
	}
	return packs
}

// failures plays a generated scenario on the text of a policy. It fails only if either is not valid.
func failures(generated, policy string, packs evaluator.Packs) (failed []scenario.Step, err error) {
	files := map[string]string{"p.yaml": policy}
	for pack, texts := range packs {
		for name, text := range texts {
			files["packs/"+pack+"/"+name] = text
		}
	}
	result, err := scenario.Run("s.yaml", []byte(generated), files)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(result.Steps, func(s scenario.Step) bool { return s.Failure == "" }), nil
}

// lastVerdict decides steps as a workspace would.
func lastVerdict(t testing.TB, p *evaluator.Policy, steps []evaluator.Step) (verdict events.Verdict, allAllowed bool) {
	t.Helper()
	d, allAllowed := newDesk(p.Enforced()), true
	for _, step := range steps {
		call, err := events.ParseCall(step.Call)
		if err != nil {
			t.Fatal(err)
		}
		d.at.Unguarded = true
		d.at.Roster.Set(call.AgentID, step.Departments)
		d.at.Registered, d.at.OnEscalate = !step.Unset, call.OnEscalate
		for i := range max(step.Repeat, 1) {
			d.at.Time = start + events.Time((step.At+step.Every*float64(i))*1e6+0.5)
			verdict = d.decide(call).Decision
			allAllowed = allAllowed && verdict == events.Allow
		}
	}
	return verdict, allAllowed
}

// An inventor writes mandates on the tool pay, and calls of it.
type inventor struct{ *rand.Rand }

func (r inventor) pick(choices ...string) string { return choices[r.IntN(len(choices))] }

func (r inventor) comparison() string {
	var field, operator, operand string
	switch r.IntN(7) {
	case 0, 1:
		field, operator, operand = r.pick("amount", "count", "items[].amount", "payee.fee"), r.pick(">", ">=", "<", "<=", "==", "!="), r.pick("0", "3", "10", "50")
		if field == "amount" {
			operand += r.pick("", ".5", ", currency: SAR")
		}
	case 2:
		field, operator, operand = r.pick("amount", "count"), r.pick("between", "not_between", "in", "not_in"), r.pick("[3, 10]", "[0, 50]")
	case 3:
		field, operator, operand = r.pick("name", "payee.iban"), r.pick("==", "!=", "starts_with", "ends_with", "contains", "not_contains", "matches"), r.pick("ab", "b", "cab")
	case 4:
		field, operator, operand = "currency", r.pick("in", "not_in"), r.pick("[SAR]", "[AED, USD]")
	case 5:
		field, operator, operand = "tags", r.pick("contains_any", "contains_all", "subset_of"), r.pick("[a]", "[a, b]")
	default:
		if field, operator, operand = r.pick("name", "tags", "items"), r.pick("length_gt", "length_lt", "exists", "not_exists"), r.pick("1", "2"); strings.HasSuffix(operator, "exists") {
			operand = "true"
		}
	}
	return fmt.Sprintf("{field: %q, operator: %q, value: %s%s}", field, operator, operand, r.pick("", "", ", on_missing: ignore"))
}

func (r inventor) condition(depth int) string {
	if depth == 0 || r.IntN(3) == 0 {
		return r.comparison()
	}
	return fmt.Sprintf("{operator: %s, rules: [%s, %s]}", r.pick("AND", "AND", "OR"), r.condition(depth-1), r.condition(depth-1))
}

func (r inventor) rule(id int) string {
	head := fmt.Sprintf("{id: r%d, decision: %s, ", id, r.pick("block", "block", "escalate", "allow"))
	window := r.pick("window_seconds: 1", "window_seconds: 60", "window_seconds: 600", "period: day, timezone: Asia/Kathmandu") +
		", scope: " + r.pick("agent", "session", "department", "workspace", "department, department_id: b") + r.pick("", ", count: attempts") + "}}"
	switch r.IntN(10) {
	case 0:
		return head + "type: sequence, conditions: {mode: velocity, match_action_types: [" + r.pick("pay", "'p*'", "pay, '*'") + "], max_count: " + r.pick("0", "1", "3", "8") + ", " + window
	case 1:
		return head + "type: sequence, conditions: {mode: sum, tool: pay, field: " + r.pick("amount", "count", "amount, currency: SAR", "'items[].amount'") + ", max_sum: " + r.pick("0", "7.5", "100") + ", " + window
	case 2:
		return head + "type: sequence, conditions: {mode: ordered, steps: [" + r.pick("look", "[look, 'x*'], pay") + ", pay], " + window
	case 3:
		return head + r.pick("type: temporal, blocked_hours: [0, 1, 22], timezone: Europe/Berlin}", "type: temporal, blocked_days: [6, 7]}", "type: temporal, blocked_days: [1]}", "type: action_type, action_types: ['x*']}", "type: content_pattern, patterns: ['a(b|cd)+$']}")
	case 4:
		return head + "type: metadata, " + r.pick("", "tool: pay, ") + "conditions: " + r.condition(1) + "}"
	}
	return head + "type: argument, tool: pay, conditions: " + r.condition(2) + "}"
}

func (r inventor) rules() (rules []string) {
	for i := range 1 + r.IntN(4) {
		rules = append(rules, r.rule(i))
	}
	return rules
}

func (r inventor) header() string {
	return r.pick("", "", "agents: [x]\n", "agents: [x, z]\n", "departments: [a, b]\n", "agents: [x]\ndepartments: [a]\n", "unknown_agent: block\n", "mode: shadow\n")
}

func mandateOf(header string, rules []string) string {
	return "id: p\n" + header + "rules: [" + strings.Join(rules, ",\n  ") + "]"
}

func (r inventor) arguments() string {
	number := func() string { return r.pick("-1", "0", "2", "3", "4", "7", "10", "11", "49", "50", "51", "900") }
	text := func() string { return r.pick(`""`, `"a"`, `"ab"`, `"b"`, `"abc"`, `"cab"`, `"xx"`, `"xcabx"`) }
	members := []string{
		`"amount":` + number() + r.pick("", "", ".25", ".75"), `"count":` + number(), `"name":` + text(), `"currency":` + r.pick(`"SAR"`, `"SAR"`, `"AED"`, `"USD"`),
		`"tags":` + r.pick(`[]`, `["a"]`, `["b"]`, `["a","b"]`, `["a","b","c"]`), `"payee":{"fee":` + number() + `,"iban":` + text() + `}`, `"items":[{"amount":` + number() + `}]`,
	}
	return "{" + strings.Join(slices.DeleteFunc(members, func(string) bool { return r.IntN(12) == 0 }), ",") + "}"
}
