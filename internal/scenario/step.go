package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
)

type step struct {
	line        int
	name        string
	time        events.Time // of its first call
	repeat      int64
	every       events.Time
	reset       bool
	call        *events.Call
	departments []string     // unless it is nil, its agent is set to these before the call
	putCase     *value.Value // merged into its agent session's, before the call
	breakGlass  string       // open or close, for its agent and task, before the call
	answers     []events.GuardAnswer
	expect      *events.Verdict
	fired       []string // the ids of exactly the rules that must fire, sorted; nil if the step does not say
	shadowFired []string // the same, of shadow versions
}

var (
	stepKeys = []string{"name", "at", "repeat", "every", "reset", "departments", "expect", "fired", "shadow_fired", "case", "break_glass", "guards"}
	callKeys = append([]string{"agent_id", "agent", "action_type", "tool", "session_id", "session", "action_content", "metadata", "arguments", "on_escalate"}, events.CharterFields...)
)

// readSteps checks the names of rules only if every policy has compiled.
func (r *reader) readSteps(node *value.Value, start events.Time, compiled bool) {
	if !r.Expect(node, value.List, "steps") {
		return
	}
	rules, guards := map[string]bool{"unknown_agent": true}, []string{}
	for _, policy := range r.policies {
		for _, rule := range policy.Rules() {
			rules[rule.RuleID] = true
		}
		guards = append(guards, policy.Guards()...)
		if !policy.Active() {
			rules["status"] = true // the finding by which it blocks
		}
	}
	readFired := func(fired *value.Value) []string {
		if fired == nil {
			return nil
		}
		ids := append([]string{}, slices.Compact(slices.Sorted(slices.Values(r.Names(fired))))...)
		for _, id := range ids {
			if compiled && !rules[id] && !r.Full() {
				r.Errorf(fired, "unknown_rule", "no policy has a rule %s%s", value.Quote(id), source.Suggest(id, slices.Sorted(maps.Keys(rules))))
			}
		}
		return ids
	}
	now, calls := start, int64(0)
	for i := 0; i < len(node.Items) && !r.Full(); i++ {
		item := &node.Items[i]
		if !r.Expect(item, value.Object, "a step") {
			continue
		}
		s := step{line: int(item.Line), name: r.Name(item.Get("name"), "a step's name")}
		now = r.readTimes(item, &s, start, now)
		if calls += s.repeat; calls > limit.ScenarioMaxCalls {
			r.Errorf(item, "too_large", "with its repeats, the scenario passes the limit of %d calls", limit.ScenarioMaxCalls)
			return
		}
		if word := r.Choice(item.Get("expect"), "allow", "escalate", "block"); word != "" {
			s.expect = new(events.Verdict)
			_ = s.expect.UnmarshalText([]byte(word)) // Choice has checked it
		}
		s.fired, s.shadowFired = readFired(item.Get("fired")), readFired(item.Get("shadow_fired"))
		if item.Get("departments") != nil {
			s.departments = r.readDepartments(item)
		}
		s.answers = r.readAnswers(item.Get("guards"), guards, compiled)
		s.breakGlass = r.Choice(item.Get("break_glass"), "open", "close")
		if s.call = r.readCall(item); r.Expect(item.Get("case"), value.Object, "case") {
			s.putCase = item.Get("case")
		}
		r.steps = append(r.steps, s)
	}
	if len(r.Errors) == 0 && !slices.ContainsFunc(r.steps, step.expects) {
		r.Errorf(node, "no_expectation", "no step has expect or fired, so this scenario cannot fail")
	}
}

func (r *reader) readCall(item *value.Value) *events.Call {
	before := len(r.Errors)
	if r.Keys(item, "a step", slices.Concat(stepKeys, callKeys)...); len(r.Errors) > before {
		return nil
	}
	fields := item.Clone()
	for _, key := range stepKeys {
		fields.Delete(key)
	}
	for i := range fields.Items {
		if field := &fields.Items[i]; field.Is(value.Number) && field.Key != "metadata" && field.Key != "arguments" {
			field.Kind = value.String // `session: 1` means the text
		}
	}
	call, err := events.CallOf(&fields)
	if err != nil {
		r.Errorf(item, "bad_call", "%s", err)
	}
	return call
}

func (s step) expects() bool { return s.expect != nil || s.fired != nil || s.shadowFired != nil }

// judge returns the expectation that d does not meet, or "".
func (s step) judge(d *events.DecisionMade) string {
	if s.expect != nil && *s.expect != d.Decision {
		return fmt.Sprintf("expected %s, got %s", *s.expect, d.Decision)
	}
	return cmp.Or(compareFired(s.fired, d.Findings, ""), compareFired(s.shadowFired, d.Shadow, " in shadow"))
}

func compareFired(expected []string, findings []events.Finding, where string) string {
	var fired []string
	for _, f := range findings {
		fired = append(fired, f.RuleID)
	}
	if fired = slices.Compact(slices.Sorted(slices.Values(fired))); expected != nil && !slices.Equal(expected, fired) {
		list := func(ids []string) string { return cmp.Or(strings.Join(ids, ", "), "no rule") }
		return fmt.Sprintf("expected %s to fire%s, got %s", list(expected), where, list(fired))
	}
	return ""
}
