package charter

import (
	"bytes"
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/evaluator/internal/contract"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
)

//go:embed testdata/full.yaml
var fullFile string

// fullWith returns the full charter with each old text, the first time that it stands, replaced by the next.
func fullWith(t *testing.T, changes ...string) string {
	t.Helper()
	text := strings.ReplaceAll(fullFile, "\r\n", "\n")
	for change := range slices.Chunk(changes, 2) {
		if !strings.Contains(text, change[0]) {
			t.Fatalf("the charter has no %q", change[0])
		}
		text = strings.Replace(text, change[0], change[1], 1)
	}
	return text
}

func readText(text string, given Given) ([]byte, *source.Report) {
	report := &source.Report{File: "c.yaml"}
	normal, _ := Read([]byte(text), given, report)
	return normal, report
}

func readSound(t *testing.T, text string, given Given) []byte {
	t.Helper()
	normal, report := readText(text, given)
	if normal == nil || len(report.Errors)+len(report.Warnings) > 0 {
		t.Fatalf("errors %v, warnings %v", report.Errors, report.Warnings)
	}
	return normal
}

func treeOf(text string) *value.Value {
	return source.Parse("c.yaml", []byte(text), new(source.Report))
}

func codesIn(list []source.Diagnostic) (codes []string) {
	for _, d := range list {
		codes = append(codes, d.Code)
	}
	return codes
}

func eachNode(v *value.Value, visit func(*value.Value)) {
	visit(v)
	for i := range v.Items {
		eachNode(&v.Items[i], visit)
	}
}

func TestSpellingNeverChangesTheHash(t *testing.T) {
	want := readSound(t, fullWith(t), Given{})
	reversed := treeOf(fullWith(t))
	eachNode(reversed, func(v *value.Value) {
		if v.Key != "specificity_order" {
			slices.Reverse(v.Items)
		}
	})
	for name, text := range map[string]string{
		"reversed JSON": string(reversed.AppendJSON(nil)),
		"comments":      strings.ReplaceAll(fullWith(t), "\n", "  # lambda *\r\n\r\n"),
		"mark":          "\ufeff" + fullWith(t),
		"repeats":       fullWith(t, "[small, large]", "[large, small, large]", "[clerk, checker]", "[clerk, checker, clerk]"),
		"case":          fullWith(t, "hard", "HARD", "[GateResult]", "[gateresult]", "[resource,", "[Resource,", "sod.check", "SoD.Check"),
		"number":        fullWith(t, `"0.1"`, "0.1"),
		"wrapping":      fullWith(t, "Both need the", ">\n        Both  need\n        the"),
		"duration":      fullWith(t, "15m", "900s"),
		"events":        fullWith(t, "[open, close]}", "[breakglass.opened]}\n    - {target: finance-desk, on_events: [Closed]}"),
		"empty list":    fullWith(t, "rule_id: read,", "rule_id: read, roles: [],"),
		"status":        fullWith(t, "status: draft", "status: proposed", "2026-01-05T09:00:00Z", "2027-02-01"),
		"anchor":        fullWith(t, "scope_id: everyone", "scope_id: &all everyone", "scope_id: everyone", "scope_id: *all"),
	} {
		if got, report := readText(text, Given{}); !bytes.Equal(got, want) {
			t.Errorf("%s changes it: %v", name, report.Errors)
		}
	}
	absent, null := treeOf(fullWith(t)), treeOf(fullWith(t))
	absent.Delete("break_glass")
	null.Set("break_glass", *treeOf("null"))
	if !bytes.Equal(readSound(t, string(absent.AppendJSON(nil)), Given{}), readSound(t, string(null.AppendJSON(nil)), Given{})) {
		t.Error("a null break_glass is not the same as none")
	}
}

// Each leaf becomes a new text, and then each word that a charter knows, so that enums change validly too.
func TestEveryLeafIsHashed(t *testing.T) {
	document, want := treeOf(fullWith(t)), readSound(t, fullWith(t), Given{})
	others := map[string]string{
		"actor_id_source": "branch_id", "scope": "tenant", "category": "url", "gate_id": UnderPrefix, "hook_name": "baseline.own_gate",
		"hook_phase": "pre", "manager_surface": "MessageManager", "enforcement": "advisory", "tool_class": ReadOnly, "conflict_type": "access_control",
		"expires_after": "16m", "version": "2.1.1", "stamp": "model", "require_spans": "gate.bypass", "on_events": "expire",
		"required": "SoDCheckEvidence", "requires_evidence": "SoDCheckEvidence", "require_evidence": "SoDCheckEvidence",
	}
	var walk func(v *value.Value, key string)
	walk = func(v *value.Value, key string) {
		if v.Key != "" {
			key = v.Key
		}
		if key == "status" || key == "ratification" {
			return
		}
		for i := range v.Items {
			walk(&v.Items[i], key)
		}
		original := *v
		for _, text := range []string{v.Text + "x", v.Text + "x/", others[key]} {
			if v.Text = text; v.Is(value.Bool) {
				v.Text = "false"
			}
			if v.Is(value.Scalar) && v.Text != original.Text {
				if got, _ := readText(string(document.AppendJSON(nil)), Given{}); bytes.Equal(got, want) {
					t.Errorf("line %d: %s may be %q for %q", v.Line, key, v.Text, original.Text)
				}
			}
		}
		*v = original
	}
	walk(document, "")
}

func TestNoShapeMakesReadPanicOrStaySilent(t *testing.T) {
	document := treeOf(fullWith(t))
	eachNode(document, func(v *value.Value) {
		original := *v
		for _, text := range []string{`null`, `7`, `""`, `[]`, `{}`, `[[1], {"a": 1}]`, `"${A}"`} {
			*v = *treeOf(text)
			v.Key = original.Key
			if normal, report := readText(string(document.AppendJSON(nil)), Given{}); (normal == nil) != (len(report.Errors) > 0) {
				t.Errorf("%s on line %d: errors %v", text, original.Line, report.Errors)
			}
		}
		*v = original
	})
}

func TestAHookIsCompiledInAndHashed(t *testing.T) {
	text := fullWith(t, "baseline.forced_push", "went_well")
	pack := func(rule string) Given {
		return Given{Packs: contract.Packs{"own": {"a.yaml": "id: went_well\ndescription: d\nconstraints:\n- {id: k, on_fail: block, reason: r, rule: '" + rule + "'}"}}}
	}
	if bytes.Equal(readSound(t, text, pack(`outcome.status == "ok"`)), readSound(t, text, pack(`outcome.status != "ok"`))) {
		t.Error("the contract is not hashed")
	}
	_, report := readText(text, pack("1 +"))
	if len(report.Errors) != 1 || report.Errors[0].File != "packs/own/a.yaml" || report.Errors[0].Line != 4 {
		t.Errorf("a broken contract gives %v", report.Errors)
	}
	early := fullWith(t, "baseline.forced_push", "went_well", "phase: post", "phase: pre", "status: draft", "status: accepted")
	given := pack(`outcome.status == "ok"`)
	given.Sealing = true
	if _, report = readText(early, given); !slices.Equal(codesIn(report.Errors), []string{"unknown_name"}) {
		t.Errorf("a contract's warning in an accepted charter gives %v", report.Errors)
	}
}

func TestIs(t *testing.T) {
	for text, want := range map[string]bool{
		fullFile: true, fullWith(t, `charter_dsl: "0.1"`, ""): true, fullWith(t, "  version", "\tversion"): true,
		"kind: agent_charter": true, "metadata: {charter_id: a}": true, `{"kind": "x", "charter_dsl": "0.1",`: true,
		"id: m\nrules: []": false, "id: m\nkind: agent_charter": false, "[]": false, "": false,
		"id: m\ndescription: |\n  charter_dsl: 1\nrules: [": false,
	} {
		if Is(treeOf(text), []byte(text)) != want {
			t.Errorf("Is(%.60q) is not %v", text, want)
		}
	}
}

// Work that grew with the square of these sizes would never end.
func TestLargeCharters(t *testing.T) {
	many := func(count int, format string) string {
		var text strings.Builder
		for i := range count {
			fmt.Fprintf(&text, format, i)
		}
		return text.String()
	}
	const rule = "    - rule_id: %s%%[1]d\n      scope: role\n      action: tool_call\n      resources: [/%[1]s/%%[1]d/]\n      because: b\n"
	for name, c := range map[string]struct {
		text  string
		sound bool
	}{
		"rules":     {fullWith(t, "  allow:\n", "  allow:\n"+many(6000, fmt.Sprintf(rule, "a")), "  deny:\n", "  deny:\n"+many(6000, fmt.Sprintf(rule, "d"))), true},
		"strangers": {fullWith(t, "[books.read, ", "["+many(100_000, "t%d, ")), false},
		"tabs":      {strings.Repeat("\t\n", 1_000_000), false},
		"marks":     {fullWith(t, "Both need", strings.Repeat("<a/$", 400_000)), false},
	} {
		if normal, report := readText(c.text, Given{}); (normal != nil) != c.sound {
			t.Errorf("%s has %d errors", name, len(report.Errors))
		}
	}
}
