package evaluator_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/evaluator"
)

func effects(diff []evaluator.Difference) string {
	var words []string
	for _, d := range diff {
		words = append(words, d.Kind+" "+d.RuleID+d.Setting+" "+d.Effect)
		if e := cmp.Or(d.Looser, d.Stricter); e != nil && e.Masked {
			words[len(words)-1] += " masked"
		}
	}
	return strings.Join(words, "; ")
}

func TestEachChangeHasItsEffect(t *testing.T) {
	base := `id: p
description: old
departments: [a]
limits: {most: 5}
` + packOf("tool.name != 'ship' or args.n <= mandate.limits.most") + `
rules:
  - {id: cap, reason: Big., ` + onPay + `{field: amount, operator: '>', value: 100}}
  - {id: far, ` + onPay + `{field: amount, operator: '>', value: 900}}
  - {id: list, type: argument, tool: pay, decision: escalate, conditions: {field: currency, operator: in, value: [AED]}}
  - ` + limitOf("rate", 12, "window_seconds: 600, scope: agent") + `
  - {id: night, type: temporal, decision: block, action_types: [deploy], blocked_hours: [22, 23]}
`
	for _, c := range [][3]string{
		{"value: 100", "value: 99.5", "changed cap stricter"},
		{"'>', value: 100", "'>=', value: 100", "changed cap stricter"},
		{"value: 100}", "value: 100, on_missing: ignore}", "changed cap looser masked"},
		{"value: 100", "value: 200", "changed cap looser"},
		{"value: 900", "value: 950", "changed far looser masked"},
		{"Big.", "Large.", "changed cap neither"},
		{"id: cap", "id: most", "renamed most neither"},
		{"[AED]", "[USD]", "changed list both"},
		{"decision: escalate", "decision: block", "changed list stricter"},
		{"max_count: 12", "max_count: 13", "changed rate looser"},
		{"window_seconds: 600", "window_seconds: 601", "changed rate stricter"},
		{"12, window_seconds: 600", "6, window_seconds: 60", "changed rate both"},
		{"12, window_seconds: 600, scope: agent", "40, window_seconds: 600, scope: workspace", "changed rate both"},
		{"scope: agent", "scope: session", "changed rate looser"},
		{"[22, 23]", "[23]", "changed night looser"},
		{"  - {id: night", "  #", "removed night looser"},
		{"rules:\n", "rules:\n  - {id: new, type: action_type, decision: escalate, action_types: [x]}\n", "added new stricter"},
		{"[a]", "[a, b]", "changed agents and departments stricter"},
		{"departments: [a]", "agents: [x]", "changed agents and departments both"},
		{"most: 5", "most: 6", "changed limits.most looser"},
		{"n <= mandate", "n < mandate", "changed c/a stricter"},
		{"description: d,", "description: d, families: [write],", "changed c looser"},
		{"description: old", "description: new", "changed description neither"},
		{"description: old", "description: old\nstatus: off", "added status stricter"},
		{"description: old", "description: old\nunknown_agent: block", "added unknown_agent stricter"},
		{"description: old", "description: old\nescalate_fallback: allow", "added escalate_fallback looser"},
	} {
		after := strings.Replace(base, c[0], c[1], 1)
		if got := effects(evaluator.Explain(compile(t, base), compile(t, after), nil)); got != c[2] {
			t.Errorf("%s to %s: got %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestChangesThatTakeSomeFinding(t *testing.T) {
	var many []string
	for i := range 300 {
		many = append(many, fmt.Sprint("n", i))
	}
	names, pattern := strings.Join(many, ", "), "rules: [{id: a, type: content_pattern, decision: block, patterns: ['%s']}]"
	limited := func(most int, rest string) string { return "rules: [" + limitOf("a", most, rest) + "]" }
	hour, ban := "window_seconds: 3600", "\nrules: [{id: a, type: action_type, action_types: [x], decision: block}]"
	listed, hours := "rules: [{id: a, "+onPay+"{field: name, operator: not_in, value: [%s]}}]", "rules: [{id: a, type: temporal, decision: block, blocked_hours: [22], timezone: %s}]"
	guard := "rules: [{id: a, type: semantic, decision: block, semantic_rule: %s, min_confidence: %v}]"
	for _, c := range [][3]string{
		{limited(300, hour), limited(10, "window_seconds: 60"), "changed a both"},
		{limited(100, hour+", scope: workspace"), limited(3, hour+", scope: session"), "changed a both"},
		{limited(200_000, hour), limited(900_000, hour), "changed a looser"},
		{limited(200_000, hour), limited(200_000, "window_seconds: 60"), "changed a unknown"},
		{limited(200_000, hour), "", "removed a looser"},
		{"agents: [" + names + ", z]" + ban, "agents: [" + names + "]" + ban, "changed agents and departments looser"},
		{fmt.Sprintf(listed, names), fmt.Sprintf(listed, names+", evil"), "changed a looser"},
		{fmt.Sprintf(pattern, "drop.*table"), fmt.Sprintf(pattern, "drop.{0,3}table"), "changed a looser"},
		{fmt.Sprintf(pattern, "a|b"), fmt.Sprintf(pattern, "b|a"), "changed a unknown"},
		{fmt.Sprintf(hours, "UTC"), fmt.Sprintf(hours, "Europe/London"), "changed a both"},
		{"packs: [session]\ntools: {send: [egress]}", "packs: [session]", "removed tools looser"},
		{fmt.Sprintf(guard, "Be kind.", 0.8), fmt.Sprintf(guard, "Be kind.", 0.9), "changed a looser"},
		{fmt.Sprintf(guard, "Be kind.", 0.8), fmt.Sprintf(guard, "Be brief.", 0.8), "changed a unknown"},
		{"unknown_tool: block", "unknown_tool: block\ntools: {send: [read]}", "added tools looser"},
	} {
		diff := evaluator.Explain(compile(t, "id: p\n"+c[0]), compile(t, "id: p\n"+c[1]), nil)
		if got := effects(diff); got != c[2] || strings.Contains(c[1], "evil") != strings.Contains(diff[0].Summary, "evil") {
			t.Errorf("%.90s to %.90s: got %q, want %q: %s", c[0], c[1], got, c[2], diff[0].Summary)
		}
	}
}

func TestAConstraintsIDMayHoldASlash(t *testing.T) {
	version := func(contract string) *evaluator.Policy {
		return compile(t, strings.Replace(demanding("", contract, "args.n > 1"), "id: k", "id: k/1", 1))
	}
	if got := effects(evaluator.Explain(version(""), version("families: [write],"), nil)); got != "changed c looser" {
		t.Error(got)
	}
}

func TestAnExampleIsOfItsOwnRule(t *testing.T) {
	p := compile(t, "["+limitOf("a", 12, "window_seconds: 60, scope: department")+","+limitOf("b", 60, "window_seconds: 60, scope: workspace")+"]")
	for _, d := range evaluator.Explain(nil, p, nil) {
		if last := d.Stricter.Calls[len(d.Stricter.Calls)-1]; !slices.Contains(last.Fired, d.RuleID) || d.Stricter.Masked {
			t.Errorf("%s is shown by %+v", d.RuleID, d.Stricter)
		}
	}
}

func TestTheEffectsOfChangesToACharter(t *testing.T) {
	for _, c := range [][4]string{
		{"release", "scope: task", "scope: global", "changed sod_policy.rules.four-eyes both"}, // a call no longer needs a task
		{"release", "expires_after: 15m", "expires_after: 20m", "changed break_glass.expires_after_seconds looser"},
		{"release", "[large-2, small-1]", "[large-2]", "changed agents.checker stricter"},
		{"release", "enforcement: soft\n    attach: {level: action, action: tool_call, tools", "enforcement: advisory\n    attach: {level: action, action: tool_call, tools", "changed gate_bindings.small-change looser"},
		{"release", "requires_reason: true", "requires_reason: false", "changed break_glass.requires_reason unknown"},
		{"release", "The lead hands out", "The lead deals out", "changed permission_policy.allow.assign neither"},
		{"release", `"1.0.0"`, `"1.0.1"`, "changed version neither"},
		{"librarian", "/srv/handbook/salaries/", "/srv/handbook/pay/", "changed permission_policy.deny.no-salaries both"},
	} {
		if got := effects(evaluator.Explain(resealed(t, c[0]), resealed(t, c[0], c[1], c[2]), nil)); got != c[3] {
			t.Errorf("%s to %s: got %q, want %q", c[1], c[2], got, c[3])
		}
	}
}

// Random calls are the second opinion: a direction that they show must have been told.
func TestNoEffectGoesUntoldAndEachExampleIsTrue(t *testing.T) {
	tools, r := registry(t, paySchema), inventor{rand.New(rand.NewPCG(8, 3))}
	for range 120 {
		rules := r.rules()
		changed, i := slices.Clone(rules), r.IntN(len(rules))
		changed[i] = r.rule(i)
		before, after := compileWith(t, tools, mandateOf("", rules)), compileWith(t, tools, mandateOf("", changed))
		told := map[bool]bool{} // by whether it is stricter
		for _, d := range evaluator.Explain(before, after, tools) {
			for _, e := range []*evaluator.Example{d.Stricter, d.Looser} {
				if e == nil {
					continue
				}
				told[e == d.Stricter] = true
				was, _ := lastVerdict(t, before, e.Calls)
				if is, _ := lastVerdict(t, after, e.Calls); !e.Masked && (was != e.Before || is != e.After || is < was != (e == d.Stricter)) {
					t.Fatalf("%s\n%s\n%+v goes from %s to %s", rules[i], changed[i], e, was, is)
				}
			}
		}
		for range 100 {
			call := newCall(t, "x", "", "pay", r.arguments())
			if was, is := newDesk(before).decide(call).Decision, newDesk(after).decide(call).Decision; was != is && !told[is < was] {
				t.Errorf("%s\n%s\n%s goes from %s to %s", rules[i], changed[i], call.Payload, was, is)
				break
			}
		}
	}
}
