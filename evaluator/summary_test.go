package evaluator_test

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/writ-ledger/writ/evaluator"
)

func TestASummarySaysAWindowInItsLargestWholeUnit(t *testing.T) {
	for seconds, span := range map[int]string{
		1: "1 second", 90: "90 seconds", 60: "1 minute", 600: "10 minutes", 5400: "90 minutes", 3600: "1 hour",
		86400: "24 hours", 129600: "36 hours", 604800: "7 days", 86401: "86401 seconds",
	} {
		if got, want := burst(t, 12, seconds).Rules()[0].Summary, "escalate hvac_setpoint_* past 12 calls in "+span+" for the workspace"; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

const secretThenPost = `{type: sequence, decision: block, conditions: {mode: ordered, steps: [[read, list], zip, [post, put]], window_seconds: 600, scope: session}}`

func TestEachTypeOfRuleIsASentence(t *testing.T) {
	for rule, want := range map[string]string{
		`{type: action_type, decision: allow, action_types: [a, b, c]}`:                   "flag a, b or c",
		`{type: temporal, decision: block, blocked_hours: [22, 23], blocked_days: [7]}`:   "block any call from 22:00 to 24:00 or on Sunday (UTC)",
		`{type: content_pattern, decision: block, patterns: [drop]}`:                      `block any call when action_content matches "drop"`,
		`{type: semantic, decision: block, semantic_rule: Be kind., min_confidence: 0.5}`: `block any call when a model finds a violation of "Be kind." with a confidence of at least 0.5, and escalate it when no model answers`,

		secretThenPost: "block post or put when it follows read or list and then zip within 10 minutes for one session",
		`{type: sequence, decision: block, conditions: {mode: sum, tool: pay, field: amount, max_sum: 9, currency: USD, period: week}}`: "block pay past a total amount of 9 USD in a calendar week (UTC) for one agent",
	} {
		if got := compile(t, rule).Rules()[0].Summary; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAFindingKeepsItsOwnWords(t *testing.T) {
	d, got := newDesk(compile(t, secretThenPost)), ""
	for _, tool := range []string{"read", "zip", "put"} {
		got = d.decide(newCall(t, "a", "", tool, "{}")).Reasoning
	}
	if want := "Blocked by p/sequence-1: this call comes after read, list, then zip, in 600 seconds for one session."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAContractIsASentence(t *testing.T) {
	summaries := map[string]string{}
	for _, r := range compile(t, `{id: p, packs: [baseline, session]}`).Rules() {
		summaries[r.RuleID] = r.Summary
	}
	got := fmt.Sprint(summaries["baseline.forced_push/needs_approval"], "; ", summaries["session.credential_then_egress/no_egress_after_credential_read"])
	if got != "escalate any call if it forces a push; block a call in the command, egress or browser family where it may send data off the machine, unless the number of credential reads in the session is 0" {
		t.Errorf("got %q", got)
	}
}

func TestAChartersRulesAreSentences(t *testing.T) {
	read := func(file string) []byte {
		text, err := os.ReadFile("../examples/charters/" + file)
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	packs := evaluator.Packs{"desk": {"change.yaml": string(read("packs/desk/change.yaml"))}}
	var got []string
	for _, file := range []string{"librarian.yaml", "release.yaml", "workflow.yaml"} {
		p, _, err := packs.Compile(file, read(file), nil)
		if err != nil {
			t.Fatal(err)
		}
		for _, r := range p.Rules()[4:] { // past those that every charter has
			got = append(got, r.Summary)
		}
	}
	want := []string{
		"block a tool call on /srv/handbook/salaries/ (at the resource scope)",
		"block a tool call unless the check enforce_path_prefix passes",
		"block a call of run_shell (at the global scope)",
		"block one actor from being both approver and author in one task",
		"refuse a task's certificate unless the check assert_sod_independence passes",
		"require a person's reason for a task's certificate unless the check change.succeeded passes after a tool call",
		"block a call of any tool of the class external_effect unless the check verify_in_registry passes",
		"escalate a call of push_change unless the check change.size passes",
		"refuse a call's outcome unless the check assert_boundary_only_evidence passes",
		"block a tool call unless the check validate_adapter_input passes",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
