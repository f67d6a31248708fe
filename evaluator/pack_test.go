package evaluator_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/internal/fault"
)

const sound = `id: c
description: A trial.
constraints:
  - id: k
    rule: args.n > 1
    on_fail: BLOCK
    reason: No.
`

func withPack(mandate string, contracts ...string) (*evaluator.Policy, []evaluator.Diagnostic, error) {
	packs := evaluator.Packs{"own": {}, "staged": {"a.yaml": "{"}}
	for i, text := range contracts {
		packs["own"][fmt.Sprint(i, ".yaml")] = text
	}
	return packs.Compile("dir/p.yaml", []byte(mandate), nil)
}

func expectDiagnostic(t *testing.T, found []evaluator.Diagnostic, want string) {
	t.Helper()
	place, words, _ := strings.Cut(want, " … ")
	if len(found) != 1 || !strings.HasPrefix(found[0].Code+" "+found[0].String(), place) || !strings.Contains(found[0].Message, words) {
		t.Errorf("got %+v\nwant %s", found, want)
	}
}

func TestARefusalNamesContractConstraintFileAndLine(t *testing.T) {
	const file = " dir/packs/own/0.yaml:"
	const both = `: contract "c": constraint "k": `
	for _, c := range []struct{ old, new, want string }{
		{"args.n > 1", "args.n >", "bad_expression" + file + "5" + both + " … ends too early"},
		{"args.n > 1", "size(args.n) > 1", "outside_subset" + file + "5" + both},
		{"args.n > 1", "[1]", "wrong_type" + file + "5" + both},
		{"BLOCK", "WARN", "bad_value" + file + "6" + both},
		{"    on_fail: BLOCK\n", "", "missing_key" + file + "4" + both},
		{"No.", `" "`, "missing_key" + file + "4" + both + " … reason"},
		{"id: k\n    rule", "rule", "missing_key" + file + `4: contract "c": a constraint with no id`},
		{"id: c\n", "", "missing_key" + file + "1: a contract with no id"},
		{"description: A trial.\n", "", "missing_key" + file + `1: contract "c" … description`},
		{"id: c\n", "id: c\nfamilies: [egres]\n", "bad_value" + file + `2: contract "c" … did you mean "egress"`},
		{"id: c\n", "id: c\napply_when: a\n", "unknown_key" + file + `2 … did you mean "applies_when"`},
		{"id: c\n", "id: c\napplies_when: a = 1\n", "bad_expression" + file + `2: contract "c": applies_when`},
		{"No.\n", "No.\n  - {id: k, rule: true, on_fail: allow, reason: No.}\n", "duplicate_id" + file + "8" + both},
		{sound, "{id: c, description: A trial., constraints: []}", "empty_list" + file + "1"},
		{sound, "[]", `missing_pack dir/p.yaml:1 … holds no contract`},
		{sound, "id: [", "syntax" + file},
	} {
		_, _, err := withPack("{id: p, packs: own}", strings.Replace(sound, c.old, c.new, 1))
		expectDiagnostic(t, evaluator.Diagnose(err), c.want)
	}
	_, _, err := withPack("{id: p, packs: own}", sound, "\n"+sound)
	expectDiagnostic(t, evaluator.Diagnose(err), "duplicate_id dir/packs/own/1.yaml:2 … dir/packs/own/0.yaml:1")
	for mandate, want := range map[string]string{
		"{id: p, packs: [_drafts]}":                         "bad_name … never loaded",
		"{id: p, packs: [own, own]}":                        "duplicate_id",
		"{id: p, packs: [{name: baseline, contracts: []}]}": "missing_pack",
		"{id: p, tools: {a: []}}":                           "empty_list",
		"packs: [own]":                                      "missing_key dir/p.yaml:1 … id",
		"id: p\npacks: [own, stagd]":                        `missing_pack dir/p.yaml:2 … did you mean "staged"`,
		sound:                                               "misplaced",
		"{id: p, packs: own, rules: [{id: c/k, type: action_type, action_types: a, decision: block}]}": "duplicate_id" + file + "4",
		"{id: p, packs: own, rules: [{id: c, type: action_type, action_types: a, decision: block}]}":   "duplicate_id" + file + "1",
	} {
		_, _, err := withPack(mandate, sound)
		expectDiagnostic(t, evaluator.Diagnose(err), want)
	}
}

func TestWhatCanNeverBeKnownIsAWarning(t *testing.T) {
	const mandate = "{id: p, packs: [own, baseline, session], limits: {rows: 5, name: x, max_files_written: 1}}"
	for rule, want := range map[string]string{
		"session.secret_read == 0":            `unknown_name … did you mean "session.secrets_read"`,
		"session.is_egress":                   `unknown_name … did you mean "tool.is_egress"`,
		"tool.name.first == 1":                "unknown_name",
		"arg.n == arg.n":                      `unknown_name … did you mean "args.n"`,
		"amount > 1":                          `unknown_name … did you mean "args.amount"`,
		"tool.host in ['a.com', '*.b.com']":   `never_true … "*.b.com"`,
		"tool.name == 'mcp__a__*'":            `never_true … no wildcards`,
		"tool.path not in ['go.mod']":         `never_true … "go.mod"`,
		"('B.com' != tool.host)":              `never_true … "B.com"`,
		"not 'egres' in tool.families":        `never_true … did you mean "egress"`,
		"limits.rows > 1":                     `unknown_name … did you mean "mandate.limits.rows"`,
		"mandate.limits.row > 1":              `unknown_name … did you mean "mandate.limits.rows"`,
		"outcome.status == 'ok'":              "unknown_name … before the tool runs",
		"tool.is_egress == 'true'":            "never_known … a boolean",
		"session.calls < mandate.limits.name": "never_known … a string",
		"session.calls":                       "never_known",
		"args.a and 'rm' in tool.command":     "never_known … a list",
	} {
		_, warnings, err := withPack(mandate, strings.Replace(sound, "args.n > 1", rule, 1))
		if expectDiagnostic(t, warnings, want); err != nil || warnings[0].Line != 5 {
			t.Errorf("%s: %v", rule, err)
		}
	}
	for _, rule := range []string{"case.any.thing + args.x > 1", "mandate.ceilings.most == null or args.n < mandate.ceilings.most"} {
		if _, warnings, err := withPack(mandate, strings.Replace(sound, "args.n > 1", rule, 1)); err != nil || warnings != nil {
			t.Errorf("%s: %v, %v", rule, warnings, err)
		}
	}
	_, warnings, _ := withPack("{id: p, packs: session, limits: {max_written_files: 4}}")
	expectDiagnostic(t, warnings, `unknown_name dir/p.yaml:1 … did you mean "mandate.limits.max_files_written"`)
	_, warnings, _ = withPack("{id: p, unknown_agent: block, limits: {max_files_written: 4}}")
	expectDiagnostic(t, warnings, "unused")
}

func TestAContractOnARegisteredToolIsHeldToItsSchema(t *testing.T) {
	for _, c := range []struct{ applies, rule, want string }{
		{"tool.name == 'pay'", "args.ammount < 5", `unknown_name … did you mean "args.amount"`},
		{"agent.id == 'a' and 'pay' == tool.name", "args.payee.fee < '5'", "never_known … a number"},
		{"tool.name in ['mail', 'paay']", "args.x", `unknown_tool … did you mean "pay"`},
		{"tool.name == 'Pay'", "args.urgent", ""},
		{"tool.name == 'pay'", "args.count < 1.5 and args.mixed != 'a' and 'a' in args.tags and args.payee != null and (args.extra == null or args.extra > 1)", ""},
		{"tool.name == 'pay' or tool.name == 'mail'", "args.to != ''", ""},
	} {
		_, warnings, err := evaluator.Compile("p.yaml", []byte(demanding("", fmt.Sprintf("applies_when: %q,", c.applies), c.rule)), registry(t, paySchema))
		if c.want != "" {
			expectDiagnostic(t, warnings, c.want)
		} else if err != nil || warnings != nil {
			t.Errorf("%s: %v, %v", c.rule, warnings, err)
		}
	}
}

func TestTheNormalFormHasItsPacksWrittenIn(t *testing.T) {
	other := strings.Replace(sound, "id: c", "id: d\nfamilies: [write, READ]", 1)
	p, _, err := withPack("{id: p, packs: [own, session], unknown_tool: ALLOW, case: {}}", sound, other)
	if err != nil {
		t.Fatal(err)
	}
	respelt := `[{id: d, families: [read, write], description: " A trial.", constraints: [{reason: No., on_fail: Block, rule: "args.n > 1 ", id: k}]}]`
	same, _, _ := withPack("{packs: [own, session], id: p}", respelt, sound)
	restored, err := evaluator.Restore(p.Source(), p.Save(), nil)
	for _, again := range []*evaluator.Policy{same, compile(t, string(p.Source())), restored} {
		if err != nil || !bytes.Equal(again.Source(), p.Source()) || fmt.Sprint(again.Rules()) != fmt.Sprint(p.Rules()) {
			t.Errorf("got %s\nwant %s: %v", again.Source(), p.Source(), err)
		}
	}

	changed, _, _ := withPack("{id: p, packs: [own, session], limits: {a: 1}, unknown_tool: block}", strings.NewReplacer("> 1", "> 2", "A trial", "Another").Replace(sound))
	var changes []string
	for _, c := range evaluator.Diff(p, changed) {
		changes = append(changes, strings.Join(strings.Fields(c.Kind+" "+c.RuleID+" "+c.Path), " "))
	}
	if got, want := strings.Join(changes, "; "), "added limits; changed c description; added unknown_tool; changed c/k rule; removed d/k"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestAFolderAddsToTheBuiltInPackOfItsName(t *testing.T) {
	own := strings.Replace(sound, "id: c", "id: session.file_budget", 1)
	p, _, err := evaluator.Packs{"session": {"a.yaml": own, "b.yaml": sound}}.Compile("", []byte("{id: p, packs: session}"), nil)
	if err != nil {
		t.Fatal(err)
	}
	var ids []string
	for _, r := range p.Rules() {
		ids = append(ids, r.RuleID)
	}
	if got := strings.Join(ids, " "); got != "c/k session.credential_then_egress/no_egress_after_credential_read session.file_budget/k" {
		t.Error(got)
	}
}

// A pack's file is refused with its place, or the policy loads without it as the same policy.
func FuzzPack(f *testing.F) {
	for _, seed := range []string{
		sound, "id: [", "[]", "[1, {}]",
		strings.Replace(sound, "id: c", "id: session.file_budget\naction: 1.0\nfamilies: WRITE", 1),
		`[{"id":7,"description":"d","applies_when":true,"constraints":[{"id":"a/b","rule":" tool.name not in ['pay'] ","on_fail":"Allow","reason":"r"}]}]`,
		`[{id: b, description: d, applies_when: "tool.name == 'pay'", constraints: &k [{id: k, rule: -args.amount % 3 < case.n, on_fail: escalate, reason: r}]}, {id: a, description: d, constraints: *k}]`,
	} {
		f.Add(seed)
	}
	tools := registry(f, paySchema)
	f.Fuzz(func(t *testing.T, text string) {
		p, _, err := evaluator.Packs{"session": {"a.yaml": text}}.Compile("p.yaml", []byte("{id: p, packs: session, case: {n: 1}}"), tools)
		if err != nil {
			if found := evaluator.Diagnose(err); len(found) == 0 && !errors.Is(err, fault.TooLarge) {
				t.Fatalf("the refusal has no place: %v", err)
			}
			return
		}
		loaded, err := evaluator.Load(p.Source(), p.Tools())
		if err != nil || loaded.Hash() != p.Hash() || !slices.Equal(loaded.Rules(), p.Rules()) || len(evaluator.Diff(p, loaded)) > 0 {
			t.Fatalf("%s does not load as itself: %v", p.Source(), err)
		}
		call := newCall(t, "a", "s", "pay", `{"amount":1e3,"n":1}`)
		if got, again := newDesk(p).decide(call), newDesk(loaded).decide(call); !slices.Equal(got.Findings, again.Findings) {
			t.Fatalf("as written: %v\nas loaded: %v", got.Findings, again.Findings)
		}
	})
}
