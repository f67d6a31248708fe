package evaluator_test

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/internal/scenario"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/schemas"
)

var (
	operatorNames = strings.Fields("== != in not_in > >= < <= between not_between matches starts_with ends_with contains not_contains contains_any contains_all subset_of length_gt length_lt exists not_exists AND OR")
	inExpression  = regexp.MustCompile(`[<>]=?|[=!]=|\bnot in\b|\bin\b|\band\b|\bor\b|\bnot |[+]|\b\d+\b`)
)

// changes returns what may stand in place of one node: each other operator, or a bound that is a little or far off.
func changes(v *value.Value) (texts []string) {
	switch {
	case v.Key == "operator":
		return operatorNames
	case v.Kind == value.Number:
		n, _ := new(big.Rat).SetString(v.Text)
		for _, by := range []string{"1", "-1", "0.01", "-0.01", v.Text} {
			step, _ := new(big.Rat).SetString(by)
			texts = append(texts, strings.TrimSuffix(new(big.Rat).Add(n, step).FloatString(2), ".00"))
		}
	case v.Kind == value.String && (v.Key == "rule" || v.Key == "applies_when"):
		for _, at := range inExpression.FindAllStringIndex(v.Text, -1) {
			word, others := v.Text[at[0]:at[1]], strings.Fields("< <= > >= == !=")
			if swapped, ok := map[string]string{"in": "not in", "not in": "in", "and": "or", "or": "and", "not ": "", "+": "-"}[word]; ok {
				others = []string{swapped}
			} else if value.IsNumber(word) {
				others = changes(&value.Value{Kind: value.Number, Text: word})[:2]
			}
			for _, other := range others {
				texts = append(texts, v.Text[:at[0]]+other+v.Text[at[1]:])
			}
		}
	}
	return texts
}

func mutate(document, v *value.Value, yield func(what, text string)) {
	was := v.Text
	for _, text := range changes(v) {
		if v.Text = text; text != was {
			yield(fmt.Sprintf("%s: %s to %s", v.Key, was, text), string(document.AppendJSON(nil)))
		}
	}
	v.Text = was
	for i := range v.Items {
		mutate(document, &v.Items[i], yield)
	}
}

type example struct {
	text  string
	tools schemas.Registry
	packs evaluator.Packs
}

// exampleMandates are those in examples, and those in the reference.
func exampleMandates(t *testing.T) map[string]example {
	all := map[string]example{}
	for _, name := range []string{"airport", "refunds"} {
		all[name] = example{text: readFile(t, "../examples/"+name+"/"+name+".yaml"), tools: toolsIn(t, readFile(t, "../examples/"+name+"/tools.json"))}
	}
	for _, name := range []string{"bank", "developer"} {
		all[name] = example{text: readFile(t, "../examples/contracts/"+name+".yaml"), packs: examplePacks(t, "contracts")}
	}
	blocks := map[string]string{}
	for _, m := range regexp.MustCompile("(?s)```yaml\r?\n# (\\S+)(.*?)```").FindAllStringSubmatch(readFile(t, "../docs/mandates.md"), -1) {
		blocks[m[1]] = m[2]
	}
	for _, name := range []string{"refunds.yaml", "guards.yaml", "hours.yaml"} {
		all[name] = example{text: blocks[name], tools: toolsIn(t, blocks["tools.yaml"])}
	}
	return all
}

// These mutants decide every call as the original does. Any other that compiles counts as a change in behaviour.
var harmless = regexp.MustCompile(strings.Join([]string{
	`^airport, operator: AND to OR$`,                                                          // of a group of one
	`^guards.yaml, : (1 to 0.99|10 to 10.01)$`, `^developer, max_files_written: 40 to 40.01$`, // bounds on whole numbers
	`^developer, .* to session.secrets_read <= 0$`,                                     // a count
	`^developer, .* to mandate.limits.max_files_written ([<>]=? null and|!= null or) `, // the limit is set, and only a new file can pass it
}, "|"))

func TestGeneratedTestsCatchMutants(t *testing.T) {
	caught, made := 0, 0
	for name, e := range exampleMandates(t) {
		p, _, err := e.packs.Compile("p.yaml", []byte(e.text), e.tools)
		if err != nil {
			t.Fatal(name, err)
		}
		suite := p.Tests(e.tools)
		generated := scenario.Write(p, "p.yaml", suite)
		if failed, err := failures(generated, string(p.Source()), nil); err != nil || len(failed)+len(suite.Unfired) > 0 || !suite.Complete {
			t.Fatalf("%s: %v %+v %v", name, err, failed, suite.Unfired)
		}
		document, _ := value.Parse(p.Source(), 64)
		mutate(&document, &document, func(what, text string) {
			if _, _, err := evaluator.Compile("p.yaml", []byte(text), e.tools); err != nil {
				return
			}
			switch failed, err := failures(generated, text, nil); {
			case err != nil || len(failed) > 0 && harmless.MatchString(name+", "+what):
				t.Fatal(name, what, failed, err)
			case len(failed) > 0:
				made, caught = made+1, caught+1
			case !harmless.MatchString(name + ", " + what):
				made++
				t.Logf("survived in %s, %s", name, what)
			}
		})
	}
	if t.Logf("caught %d of %d", caught, made); made < 200 || caught*100 < made*95 {
		t.Error("that is too few")
	}
}

func TestAPolicyPassesItsGeneratedTests(t *testing.T) {
	tools, r := registry(t, paySchema), inventor{rand.New(rand.NewPCG(8, 1))}
	for range 150 {
		rules := r.rules()
		if r.IntN(6) == 0 {
			rules = append(rules, "{type: semantic, decision: block, semantic_rule: Be kind., min_confidence: "+r.pick("0", "0.8", "1")+"}")
		}
		text := mandateOf(r.header(), rules)
		p := compileWith(t, tools, text)
		suite := p.Tests(tools)
		generated := scenario.Write(p, "p.yaml", suite)
		if failed, err := failures(generated, text, nil); err != nil || len(failed) > 0 || !suite.Complete {
			t.Fatalf("%s\n%s\n%v %+v", text, generated, err, failed)
		}
		if again := scenario.Write(p, "p.yaml", p.Tests(tools)); again != generated {
			t.Fatalf("%s gave two scenarios:\n%s\n%s", text, generated, again)
		}
	}
}

func TestTheChartersPassTheirGeneratedTests(t *testing.T) {
	tools, packs := toolsIn(t, readFile(t, "../examples/charters/tools.yaml")), examplePacks(t, "charters")
	for name, want := range map[string]string{
		"librarian": "charter/allowed_operations charter/allowed_tools charter/default_deny charter/model inside-handbook no-salaries",
		"release":   "charter/allowed_operations charter/allowed_tools charter/default_deny charter/model four-eyes no-shell registered small-change",
		"workflow":  "charter/allowed_operations charter/allowed_tools charter/default_deny charter/model valid-claim",
	} {
		text := readFile(t, "../examples/charters/"+name+".yaml")
		p, _, err := packs.Compile("p.yaml", []byte(text), tools)
		if err != nil {
			t.Fatal(err)
		}
		suite := p.Tests(tools)
		var fired []string
		for _, step := range slices.Concat(suite.Plays...) {
			fired = append(fired, step.Fired...)
		}
		if got := strings.Join(slices.Compact(slices.Sorted(slices.Values(fired))), " "); got != want {
			t.Errorf("%s fires %s", name, got)
		}
		if failed, err := failures(scenario.Write(p, "p.yaml", suite), text, packs); err != nil || len(failed) > 0 {
			t.Errorf("%s: %v %+v", name, err, failed)
		}
	}
}

const onPay = "type: argument, tool: pay, decision: block, conditions: "

func limitOf(id string, most int, rest string) string {
	return fmt.Sprintf("{id: %s, type: sequence, decision: block, conditions: {mode: velocity, match_action_types: [pay], max_count: %d, %s}}", id, most, rest)
}

func TestRulesThatNoTestFires(t *testing.T) {
	const impossible = "{operator: AND, rules: [{field: count, operator: '>', value: 4}, {field: count, operator: '<', value: 5}]}"
	for rules, want := range map[string]string{
		"{id: a, " + onPay + impossible + "}": "a: only a call with a missing",
		"{id: a, type: metadata, decision: block, conditions: {operator: AND, rules: [{field: n, operator: exists}, {field: n, operator: not_exists}]}}":                                             "a: no call was found",
		`{id: a, type: content_pattern, decision: block, patterns: ['\bgit\b.*\bpush\b.*--force']}`:                                                                                                  "",
		limitOf("a", 500, "period: month") + "," + limitOf("b", 50, "period: day") + ", {type: temporal, decision: block, blocked_days: [6, 7]}":                                                     "",
		"{id: a, action_types: [other], " + onPay + "{field: count, operator: exists}}":                                                                                                              "a: no action type fits",
		limitOf("a", 5, "window_seconds: 60") + "," + limitOf("b", 9, "window_seconds: 60"):                                                                                                          "b: other rules stop the calls",
		limitOf("a", 12, "window_seconds: 60, scope: department") + "," + limitOf("b", 60, "window_seconds: 60, scope: workspace"):                                                                   "",
		limitOf("a", 1_000_000, "window_seconds: 60"):                                                                                                                                                "a: it takes more than 100000 calls",
		limitOf("a", 5, "window_seconds: 60") + "," + limitOf("b", 90, "window_seconds: 3600"):                                                                                                       "",
		limitOf("a", 5, "window_seconds: 60") + "," + limitOf("b", 30, "window_seconds: 60, scope: workspace"):                                                                                       "",
		"{id: a, " + onPay + "{field: amount, operator: '>', value: 7}}, {id: b, type: sequence, decision: block, conditions: {mode: sum, tool: pay, field: amount, max_sum: 1000, period: week}}":   "",
		"{id: a, " + onPay + "{operator: AND, rules: [{field: name, operator: starts_with, value: a}, {field: name, operator: ends_with, value: z}, {field: name, operator: length_gt, value: 1}]}}": "",
	} {
		got := ""
		for _, u := range compile(t, "["+rules+"]").Tests(nil).Unfired {
			got += u.RuleID + ": " + u.Why
		}
		if !strings.HasPrefix(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", rules, got, want)
		}
	}
}

func TestAStudyMayRunOutOfWorkAnywhere(t *testing.T) {
	tools, r, cut := registry(t, paySchema), inventor{rand.New(rand.NewPCG(8, 4))}, 0
	pairs := [][2]*evaluator.Policy{
		{resealed(t, "librarian"), resealed(t, "release")},
		{compile(t, "id: p\n"+packOf("session.calls < 3")), compile(t, "id: p\npacks: [session]\nlimits: {max_files_written: 2}")},
	}
	for range 25 {
		pairs = append(pairs, [2]*evaluator.Policy{compile(t, mandateOf(r.header(), r.rules())), compile(t, mandateOf(r.header(), r.rules()))})
	}
	for _, pair := range pairs {
		for work := 0; work < 3000; work += 1 + work/3 {
			if !evaluator.StudyWithin(pair[0], pair[1], tools, work) {
				cut++
			} else if work == 0 {
				t.Errorf("%s was studied for nothing", pair[1].Source())
			}
		}
	}
	if cut < 10*len(pairs) {
		t.Errorf("only %d were cut short", cut)
	}
}
