package threshold

import (
	"fmt"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/evaluator"
)

const desk = `
id: desk
rules:
  - {id: cap, type: metadata, decision: block, conditions: {field: amount, operator: ">", value: 500}}
  - {id: two, type: metadata, decision: block, conditions: {rules: [{field: amount, operator: ">", value: 5}, {field: pay.fee, operator: not_between, value: [1, 2]}]}}
  - {id: twice, type: metadata, decision: block, conditions: {operator: OR, rules: [{field: n, operator: "<", value: 3}, {field: n, operator: ">", value: 4}]}}
  - {id: burst, type: sequence, decision: block, conditions: {mode: velocity, match_action_types: pay, max_count: 12, window_seconds: 600}}
  - {id: leak, type: sequence, decision: block, conditions: {mode: ordered, steps: [a, b], window_seconds: 30}}
  - {id: never, type: action_type, decision: block, action_types: [drop]}
  - {type: metadata, decision: block, conditions: {field: note, operator: length_gt, value: 80}}
packs: [own]
limits: {rows: 1000, region: eu}
ceilings: {files: {read: 7}}
`

func compile(t *testing.T, texts ...string) (drafts []*evaluator.Policy) {
	t.Helper()
	packs := evaluator.Packs{"own": {"c.yaml": "{id: c, description: Few., constraints: [{id: rows, rule: args.rows <= mandate.limits.rows, on_fail: BLOCK, reason: No.}]}"}}
	for _, text := range texts {
		p, _, err := packs.Compile("p.yaml", []byte(text), nil)
		if err != nil {
			t.Fatal(err)
		}
		drafts = append(drafts, p)
	}
	return drafts
}

func found(drafts []*evaluator.Policy, name string) string {
	t, err := Find(drafts, name)
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("=%s %s", t.Name, t.Current)
}

func TestNames(t *testing.T) {
	one, two := compile(t, desk), compile(t, desk, `{id: other, rules: [{id: cap, type: metadata, decision: block, conditions: {field: n, operator: ">", value: 1}}]}`)
	for name, want := range map[string]string{
		"cap": "=cap.amount 500", "cap.amount": "=cap.amount 500", "desk/cap": "=cap.amount 500", "metadata-7": "=metadata-7.note 80",
		"two.amount": "=two.amount 5", "two.pay.fee.high": "=two.pay.fee.high 2", "twice.n#2": "=twice.n#2 4",
		"burst": "=burst.max_count 12", "burst.window_seconds": "=burst.window_seconds 600", "leak": "=leak.window_seconds 30",
		"limits.rows": "=limits.rows 1000", "ceilings.files.read": "=ceilings.files.read 7",

		"two":           `"two" could mean 3 numbers: name one of two.amount (now 5), two.pay.fee.low (now 1), two.pay.fee.high (now 2)`,
		"two.pay.fee":   "could mean 2 numbers",
		"twice.n":       "twice.n#1 (now 3), twice.n#2 (now 4)",
		"never":         `the rule "never" has no number of its own`,
		"c/rows":        `the rule "c/rows" has no number of its own`,
		"brust":         `did you mean "burst"?`,
		"limits.region": `no number is named "limits.region"`,
		"":              "name the number",
	} {
		if got := found(one, name); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", name, got, want)
		}
	}
	for name, want := range map[string]string{
		"cap": "desk/cap.amount (now 500), other/cap.n (now 1)", "other/cap": "=other/cap.n 1", "burst": "=desk/burst.max_count 12",
	} {
		if got := found(two, name); !strings.Contains(got, want) {
			t.Errorf("%q of two drafts: got %s, want %s", name, got, want)
		}
	}
}

func TestValues(t *testing.T) {
	drafts := compile(t, desk)
	try := func(text string) (versions [][]*evaluator.Policy, err error) {
		name, values, err := Split(text)
		if err != nil {
			return nil, err
		}
		threshold, err := Find(drafts, name)
		if err != nil {
			return nil, err
		}
		return threshold.Variants(drafts, values)
	}
	versions, err := try("cap = 5e2, -0.05")
	if err != nil || versions[0][0].Hash() != drafts[0].Hash() || versions[1][0].Hash() != compile(t, strings.Replace(desk, "500", "-0.05", 1))[0].Hash() {
		t.Errorf("the versions are not those that their author would have written: %v", err)
	}
	for text, want := range map[string]string{
		"cap":                              "is not a name and its values",
		"cap=":                             "at least one value",
		"cap=500,1,000":                    `"1,000" would be two of them: write "1000"`,
		"cap=1,500,2,500":                  "values 2 and 4 are both 500",
		"cap=1,1.0":                        "values 1 and 2 are both 1",
		"cap=1,,2":                         "value 2 is empty",
		"cap=1,2k":                         `value 2, "2k", is not a number`,
		"cap=1e999999999":                  "past the limit of 100 digits",
		"cap=1" + strings.Repeat(",2", 32): "33 values are past the limit of 32",
		"burst=1,2.5":                      "burst.max_count cannot be 2.5: max_count must be",
		"burst.window_seconds=0":           "burst.window_seconds cannot be 0",
		"two.pay.fee.low=3":                "upside down",
	} {
		if _, err := try(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}
