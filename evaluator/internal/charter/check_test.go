package charter

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/evaluator/internal/contract"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

var staleHash = "sha256:" + strings.Repeat("0", 64)

// A slip is one change to the full charter. at is text on the line of its one diagnostic, if that is not the
// line on which the first change begins. says is part of the message.
type slip struct {
	code, says, at string
	changes        []string
}

func slipOf(code, says, at string, changes ...string) slip { return slip{code, says, at, changes} }

var slips = []slip{
	slipOf("syntax", "quote", "", `"2.1.0"`, `'2.1.0`),
	slipOf("tab", "column 1", "", "  version", "\tversion"),
	slipOf("tab", `a\tdraft`, "", "A draft", "a\tdraft"),
	slipOf("repeated_key", "charter_id", "", `version: "2.1.0"`, "charter_id: again"),
	slipOf("alias_bomb", "2 MiB", "", "sod:", "a: [&a "+strings.Repeat("x", 3000)+", &b ["+strings.Repeat("*a,", 30)+"], "+strings.Repeat("*b,", 30)+"]\nsod:"),
	slipOf("too_deep", "128", "", "autumn", strings.Repeat("[", 200)),
	slipOf("too_large", "2 MiB", "", "# A draft", "#"+strings.Repeat("x", limit.PolicyMaxBytes)),
	slipOf("executable_token", "__import__", "", "Rates.", "__import__"),
	slipOf("executable_token", "eval(", "", "Rates.", "eval(a)"),
	slipOf("executable_token", "exec(", "", "hard", "exec(a)"),
	slipOf("executable_token", "lambda", "", "value: books.post", "value: lambda.post"),
	slipOf("executable_token", "subprocess", "", "Clerks keep", "A subprocess keeps"),
	slipOf("placeholder", "${WHO}", "", "role: clerk", "role: ${WHO}"),
	slipOf("placeholder", "{{ who }}", "", "controller", "{{ who }}"),
	slipOf("placeholder", "${A}", "", "[small, large]", "[${A}]"),
	slipOf("placeholder", `"..."`, "", "autumn", "..."),
	slipOf("placeholder", "<team>", "", "platform", "human:<team>"),
	slipOf("placeholder", "$HOME", "", "value: /srv/books/", "value: $HOME/books/"),
	slipOf("wildcard", "books.*", "", "[books.read]", "[books.*]"),
	slipOf("wildcard", `"*"`, "", "[books.read]", "[*]"),
	slipOf("wildcard", "books.rea?", "", "value: books.read", "value: books.rea?"),
	slipOf("wildcard", "/srv/*/", "", "/srv/books/,", "/srv/*/,"),
	slipOf("wildcard", "[ab]", "", "[books.reopen]", `["books.[ab]"]`),
	slipOf("unknown_key", `did you mean "tools"`, "", "tools: [shell]", "tols: [shell]"),
	slipOf("wrong_type", "a list", "", "[small, large]", "small"),
	slipOf("wrong_type", "no value", "", "tools: [shell]", "tools: null"),
	slipOf("wrong_type", "yes", "", "active: true", "active: yes"),
	slipOf("bad_name", "256", "", "month_end", strings.Repeat("n", 257)),
	slipOf("bad_name", "space", "", "[shell]", `["shell "]`),
	slipOf("bad_name", "seen", "", "[shell]", `["she\u200bll"]`),
	slipOf("empty_text", "reason", "", "Rates.", `" "`),
	slipOf("text_too_long", "1024", "", "Rates.", strings.Repeat("r", 1025)),
	slipOf("bad_dsl_version", "0.2", "", `"0.1"`, `"0.2"`),
	slipOf("bad_kind", `did you mean "session_charter"`, "", "session_charter", "sesion_charter"),
	slipOf("bad_version", "2.1", "", `"2.1.0"`, "2.1"),
	slipOf("bad_version", "02.1.0", "", "2.1.0", "02.1.0"),
	slipOf("bad_status", "live", "", "status: draft", "status: live"),
	slipOf("bad_signed_at", "today", "", "2026-01-05T09:00:00Z", "today"),
	slipOf("missing_hash", "seal", "ratification:", "status: draft", "status: accepted"),
	slipOf("missing_hash", "superseded", "ratification:", "status: draft", "status: superseded"),
	slipOf("bad_hash", "sha256:<hex>", "", "hash: null", "hash: sha256:<hex>"),
	slipOf("hash_mismatch", staleHash, "", "hash: null", "hash: "+staleHash, "status: draft", "status: accepted"),
	slipOf("agent_count", "not 2", "agents:", "session_charter", "agent_charter"),
	slipOf("bad_actor_source", "branch", "", "branch_id", "branch"),
	slipOf("duplicate_agent", "line 17", "", "checking-bot", "posting-bot"),
	slipOf("unregistered_tool", `did you mean "books.read"`, "", "[books.read]", "[Books.read]"),
	slipOf("bad_snapshot", "now", "", "ratification_time", "now"),
	slipOf("bad_category", "tools", "", "category: tool", "category: tools"),
	slipOf("bad_entry_scope", "world", "", "scope: global", "scope: world"),
	slipOf("bad_path_prefix", `mean "/srv/books/"`, "", "/srv/books/,", "/srv/books,"),
	slipOf("bad_path_prefix", `mean "/srv/books/"`, "", "/srv/books/,", "srv/books/,"),
	slipOf("unclean_path", `mean "/books/"`, "", "/srv/books/,", "/srv/../books/,"),
	slipOf("unclean_path", "//open", "", "/books/open/", "/books//open/"),
	slipOf("unknown_agent", `did you mean "posting-bot"`, "", "scope_id: posting-bot", "scope_id: postingbot"),
	slipOf("unknown_role", `did you mean "clerk"`, "", "scope_id: clerk", "scope_id: Clerk"),
	slipOf("unknown_role", "boss", "", "[clerk, checker]", "[clerk, boss]"),
	slipOf("unknown_role", "boss", "", "roles: [clerk]", "roles: [boss]"),
	slipOf("duplicate_constraint", "registered", "", "no_rewrite", "registered"),
	slipOf("duplicate_rule", "read", "", "no_shell", "read"),
	slipOf("duplicate_rule", "registered", "", "four_eyes", "registered"),
	slipOf("reserved_id", "paused", "", "four_eyes", "paused"),
	slipOf("reserved_id", OwnPrefix+"a", "", "no_rewrite", OwnPrefix+"a"),
	slipOf("gate_and_hook", "forced_push", "hook_name", "hook_phase: post", "gate_id: "+InRegistry),
	slipOf("no_binding", "registered", "constraint_id: registered", "gate_id: "+InRegistry, ""),
	slipOf("hook_without_phase", "forced_push", "hook_name", "hook_phase: post", ""),
	slipOf("phase_without_hook", UnderPrefix, "hook_phase", "hook_name: baseline.forced_push", "gate_id: "+UnderPrefix),
	slipOf("unknown_gate", "did you mean", "", InRegistry, "verify_registry"),
	slipOf("unknown_hook", `did you mean "baseline.forced_push"`, "", "baseline.forced_push", "forced_push"),
	slipOf("ambiguous_hook", "packs/b/x.yaml:1", "", "baseline.forced_push", "twice"),
	slipOf("bad_phase", "later", "", "phase: post", "phase: later"),
	slipOf("post_hook_on_mint", Mint, "hook_phase", "action: tool_call, tools: [books.post]", "action: "+Mint),
	slipOf("bad_surface", "Logger", "", "DataLogger", "Logger"),
	slipOf("bad_enforcement", "firm", "", "hard", "firm"),
	slipOf("bad_level", "tool", "", "level: class", "level: tool"),
	slipOf("unknown_class", "risky", "", ExternalEffect, "risky"),
	slipOf("class_without_tool_class", "tool_class", "", ", tool_class: external_effect", ""),
	slipOf("level_without_action", "action", "", "action: tool_call, ", ""),
	slipOf("mixed_attach", "tools", "", "level: class", "level: class, tools: [a]"),
	slipOf("unknown_action", `did you mean "tool_call"`, "", "action: tool_call", "action: toolcall"),
	slipOf("unknown_action", `did you mean "tool_call"`, "", "resource, action: tool_call", "resource, action: Tool-Call"),
	slipOf("unknown_evidence", "Hunch", "", "[GateResult]", "[Hunch]"),
	slipOf("impossible_evidence", "TaskCertificate", "", "[GateResult]", "[TaskCertificate]"),
	slipOf("impossible_evidence", "DelegationEvidence", "", "[ToolCallEvidence]", "[DelegationEvidence]"),
	slipOf("impossible_evidence", "ToolCallEvidence", "", "[DelegationEvidence]", "[ToolCallEvidence]"),
	slipOf("impossible_evidence", "not enabled", "", "[GateResult]", "[BreakGlassEvidence]", "enabled: true", "enabled: false"),
	slipOf("sod_inactive", "active: false", "", "active: true", "active: false", "status: draft", "status: accepted", "hash: null", "hash: "+staleHash),
	slipOf("bad_conflict_type", "feud", "", "record_custody", "feud"),
	slipOf("sod_roles", "has 1", "", "[clerk, checker]", "[clerk, clerk]"),
	slipOf("bad_sod_scope", "year", "", "scope: task", "scope: year"),
	slipOf("default_not_deny", "allow", "", "default: deny", "default: allow"),
	slipOf("tie_not_deny", "allow", "", "tie: deny", "tie: allow"),
	slipOf("bad_specificity_order", `"role, resource`, "", "[resource, role,", "[role, resource,"),
	slipOf("bad_permission_scope", "agent", "", "scope: resource", "scope: agent"),
	slipOf("bad_duration", "15", "", "15m", "15"),
	slipOf("bad_duration", "0s", "", "15m", "0s"),
	slipOf("expiry_too_long", "1801s", "", "15m", "1801s"),
	slipOf("unknown_event", "shatter", "", "[request]", "[shatter]"),
	slipOf("unknown_stamp", "mood", "", "[charter_id, role]", "[mood]"),
	slipOf("unknown_span", `did you mean "sod.check"`, "", "sod.check", "sod.checks"),

	slipOf("unused_entry", "allowed_models", "value: small", "[small, large]", "[large]"),
	slipOf("unused_entry", "in its scope", "", "scope_id: clerk", "scope_id: checker"),
	slipOf("unused_entry", "repeats", "", "category: path_prefix, value: /srv/books/", "category: tool, value: books.read"),
	slipOf("unused_entry", InRegistry, "category: url", InRegistry, UnderPrefix, "category: mcp_endpoint, value: \"https://books.example/mcp\"", "category: path_prefix, value: /a/"),
	slipOf("unreachable_rule", "allowed_tools", "rule_id: post", "roles: [clerk]", "roles: [checker]"),
	slipOf("unreachable_rule", "allowed_operations", "hand_over", "[delegate]", "[]"),
	slipOf("unreachable_rule", "own operation", "", "action: delegate", "action: "+Mint),
	slipOf("unreachable_rule", `"shut"`, "rule_id: post", "/srv/books/closed/", "/srv/"),
	slipOf("unreachable_rule", `"no_shell"`, "rule_id: read", "[shell]", "[shell, books.read, books.post]"),
}

func TestEachSlipIsFoundAlone(t *testing.T) {
	given := Given{Packs: contract.Packs{"a": {"x.yaml": "id: twice"}, "b": {"x.yaml": "id: twice"}}}
	for _, s := range slips {
		t.Run(s.code, func(t *testing.T) {
			text := fullWith(t, s.changes...)
			before, _, _ := strings.Cut(fullWith(t), s.changes[0])
			if s.at != "" {
				before, _, _ = strings.Cut(text, s.at)
			}
			normal, report := readText(text, given)
			all, warns := slices.Concat(report.Errors, report.Warnings), s.code == "unused_entry" || s.code == "unreachable_rule"
			if line := strings.Count(before, "\n") + 1; len(all) != 1 || all[0].Code != s.code || all[0].Line != line || !strings.Contains(all[0].Message, s.says) || (normal != nil) != warns {
				t.Fatalf("want %q on line %d, got %v: %v", s.says, line, codesIn(all), all)
			}
			if warns {
				normal, report = readText(strings.Replace(text, "status: draft", "status: accepted", 1), Given{Sealing: true})
				if normal != nil || !slices.Equal(codesIn(report.Errors), []string{s.code}) || len(report.Warnings) > 0 {
					t.Errorf("accepted, it has the errors %v", report.Errors)
				}
			}
		})
	}
}

func TestSlipsOfShape(t *testing.T) {
	alone := func(d *value.Value) {
		d.Get("agents").Items, d.Get("sod").Get("rules").Items = d.Get("agents").Items[:1], nil
		d.Get("permissions").Get("allow").Items = nil
	}
	for code, change := range map[string]func(*value.Value){
		"session_agent_count": alone,
		"approver_is_requester": func(d *value.Value) {
			alone(d)
			d.Get("kind").Text, d.Get("break_glass").Get("attestation").Get("approver_role").Text = "agent_charter", "clerk"
		},
		"no_constraints": func(d *value.Value) { d.Get("constraints").Items = nil },
		"compiled_form":  func(d *value.Value) { *d = *treeOf(string(readSound(t, fullWith(t), Given{}))) },
	} {
		document := treeOf(fullWith(t))
		change(document)
		if _, report := readText(string(document.AppendJSON(nil)), Given{}); !slices.Equal(codesIn(report.Errors), []string{code}) {
			t.Errorf("want %s, got %v", code, report.Errors)
		}
	}
}

func TestEachRequiredKeyIsMissedAlone(t *testing.T) {
	for _, c := range [][3]string{
		{"missing_block", "", "charter_dsl kind metadata agents registry constraints sod permissions trace"},
		{"incomplete_metadata", "metadata", "charter_id version status policy_release authored_by implemented_by ratification"},
		{"incomplete_agent", "agents 0", "agent_id actor_id_source role allowed_models allowed_tools"},
		{"incomplete_registry", "registry", "snapshot entries"},
		{"incomplete_entry", "registry entries 0", "category value scope scope_id reason evidence_refs"},
		{"incomplete_constraint", "constraints 0", "constraint_id description manager_surface enforcement attach evidence"},
		{"incomplete_constraint", "constraints 0 attach", "level"},
		{"incomplete_constraint", "constraints 0 evidence", "required"},
		{"incomplete_sod", "sod", "active rules"},
		{"incomplete_sod_rule", "sod rules 0", "rule_id conflict_type roles scope because"},
		{"incomplete_permissions", "permissions", "default resolution allow deny"},
		{"incomplete_permissions", "permissions resolution", "specificity_order tie"},
		{"incomplete_permission", "permissions allow 0", "rule_id scope action because"},
		{"incomplete_break_glass", "break_glass", "enabled expires_after attestation temporary_grants notifications evidence"},
		{"incomplete_break_glass", "break_glass attestation", "approver_role requires_reason"},
		{"incomplete_notification", "break_glass notifications 0", "target on_events"},
		{"incomplete_trace", "trace", "stamp require_spans require_evidence"},
	} {
		for key := range strings.FieldsSeq(c[2]) {
			document := treeOf(fullWith(t))
			at := document
			for step := range strings.FieldsSeq(c[1]) {
				if step == "0" {
					at = &at.Items[0]
				} else {
					at = at.Get(step)
				}
			}
			at.Delete(key)
			_, report := readText(string(document.AppendJSON(nil)), Given{})
			if all := slices.Concat(report.Errors, report.Warnings); len(all) != 1 || all[0].Code != c[0] || !strings.Contains(all[0].Message, key) {
				t.Errorf("without %s %s: %v", c[1], key, all)
			}
		}
	}
}

func TestAllErrorsComeAtOnce(t *testing.T) {
	text := fullWith(t, "A draft", "A\tdraft", "2.1.0", "two", "status: draft", "status: accepted", "[small, large]", "[large]", "hard", "firm", "Nor in", "eval(", "sod.check", "x")
	want := []string{"tab", "bad_version", "missing_hash", "unused_entry", "bad_enforcement", "executable_token", "unknown_span"}
	if _, report := readText(text, Given{}); !slices.Equal(codesIn(report.Errors), want) {
		t.Errorf("got %v", report.Errors)
	}
}

func TestWhatOnlyLooksLikeASlip(t *testing.T) {
	for _, changes := range [][]string{
		{"Rates.", `"Up to $5 * 2 <or so> and so on..."`}, {"[large]", `["large[1m]"]`}, {"/srv/books/open/", `"/srv/[id]/"`},
		{"15m", "30m"}, {"2.1.0", "2.1.0-rc.1+b7"}, {"treasurer", "checker"}, {"active: true", "active: false"}, {"hash: null", "hash: " + staleHash},
		{"enabled: true", "enabled: false", "expires_after: 15m", "", "approver_role: treasurer, ", ""},
		{"[shell]", "[books.post]"},                  // a deny of a lower rank
		{"/srv/books/closed/", "/srv/books/open/a/"}, // and of only a part
		{"/srv/books/closed/", "/srv/books"},         // which is no folder
		{"category: model, value: small", "category: tool, value: books.reopen"},
	} {
		t.Run(changes[1], func(t *testing.T) { readSound(t, fullWith(t, changes...), Given{}) })
	}
}

func TestTheSearchForUnreachableRulesIsBounded(t *testing.T) {
	var allow, deny strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&allow, "    - {rule_id: a%d, scope: role, action: tool_call, resources: [/a, /b], because: b}\n", i)
		fmt.Fprintf(&deny, "    - {rule_id: d%d, scope: role, action: tool_call, resources: [/%c], because: b}\n", i, 'a'+i%2)
	}
	_, report := readText(fullWith(t, "  allow:\n", "  allow:\n"+allow.String(), "  deny:\n", "  deny:\n"+deny.String()), Given{})
	if !slices.Equal(codesIn(report.Errors), []string{"too_large"}) {
		t.Errorf("got %v", report.Errors)
	}
}

// The reader writes each of its codes as a literal, after the node or the line that it is about.
func TestTheReferenceListsEveryCode(t *testing.T) {
	found := func(pattern string, files ...string) []string {
		codes := map[string]bool{}
		for _, file := range files {
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			if _, after, cut := strings.Cut(string(text), "\n## Errors"); cut {
				text = []byte(after)
			}
			for _, m := range regexp.MustCompile(pattern).FindAllSubmatch(text, -1) {
				codes[string(m[1])] = true
			}
		}
		return slices.Sorted(maps.Keys(codes))
	}
	files, _ := filepath.Glob("*.go")
	files = slices.DeleteFunc(files, func(file string) bool {
		return !regexp.MustCompile(`^(read[._]|check)`).MatchString(file) || strings.HasSuffix(file, "_test.go")
	})
	inCode := found(`(?:r\.(?:Errorf|ErrorAt|Warnf|words?|ruleID)\(|mapping\([^,]+, )[^,]+, "([a-z_]+)"[,)]`, files...)
	inCode = slices.Sorted(slices.Values(append(inCode, "too_deep", "unknown_key", "wrong_type")))
	onPage := found("(?m)^\\| `([a-z_]+)` \\|", "../../../docs/charter-reference.md")
	if !slices.Equal(inCode, onPage) {
		t.Errorf("the code has\n%v\nand the page\n%v", inCode, onPage)
	}
	tested := found(`"([a-z_]+)"`, "check_test.go")
	for _, code := range inCode {
		if !slices.Contains(tested, code) {
			t.Errorf("no test gives %s", code)
		}
	}
}
