package suggest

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

var (
	scopeNames  = [...]string{bySession: "session", byAgent: "agent", byDepartment: "department", byWorkspace: "workspace"}
	windowNames = map[int64][2]string{60: {"minute", "a minute"}, 600: {"10-minutes", "10 minutes"}, 3600: {"hour", "an hour"}, 86400: {"day", "a day"}}
)

// An agent that has been watched for ten minutes says nothing of what it does in an hour.
const watchedMinWindows = 3

// pace drafts a limit for each rate that history can speak for.
func (d *Draft) pace(r *rates) {
	r.sweep(d.last + 2*day)
	all := slices.SortedFunc(maps.Values(r.series), func(a, b *series) int {
		return cmp.Or(strings.Compare(a.tool.key(), b.tool.key()), a.scope-b.scope, strings.Compare(a.department, b.department), cmp.Compare(a.seconds, b.seconds))
	})
	warned := map[string][]events.Time{} // by agent: one burst shows in many rates
	for _, s := range all {
		if !s.speaks() || s.tool != nil && !s.tool.nameable() {
			continue
		}
		usual, outliers := s.split(d.gauge(counts))
		for _, o := range outliers {
			if s.scope >= byDepartment {
				o.agent = ""
			}
			if !slices.ContainsFunc(warned[o.agent], func(t events.Time) bool { return !s.behind(min(t, o.time), max(t, o.time)) }) {
				warned[o.agent], warned[""] = append(warned[o.agent], o.time), append(warned[""], o.time)
				d.warn("burst", o, s.tool, "%s made %s calls%s in %s, up to %s; otherwise the most was %s.", s.who(o), o.size, s.tool.of(), windowNames[s.seconds][1], moment(o.time), usual.size)
			}
		}
		evidence := fmt.Sprintf("At most %s in %s, by %s, up to %s. That is the highest of %s%s.",
			usual.size, windowNames[s.seconds][1], s.who(usual), moment(usual.time), count(s.samples-int64(len(outliers)), "peak"), without(outliers))

		// Under a department's limit, an agent in no department is counted alone.
		if loners := r.series[rate{byDepartment, "", s.tool, s.seconds}]; s.scope == byDepartment && loners != nil {
			if lone, _ := loners.split(d.gauge(counts)); lone.size.Cmp(usual.size) > 0 {
				usual = lone
				evidence += fmt.Sprintf(" It also binds %s, which is in no department and made %s.", value.Quote(lone.agent), lone.size)
			}
		}
		most, _ := d.above(usual.size, s.samples, countMinRoom).Int()
		d.add(s.rule(min(most, limit.CounterMaxCalls)), evidence, s.samples)
	}
	d.note(r.overflowed, "Only the first %d rates were measured.", limit.SuggestMaxQuantities)
}

// speaks reports whether the series is ground for a limit of its own.
func (s *series) speaks() bool {
	switch {
	case s.scope == bySession:
		return s.sessions
	case s.scope == byAgent && s.seconds == 60:
		return true
	case s.scope != byAgent:
		return s.shared && s.samples >= watchedMinWindows && (s.scope == byWorkspace || s.department != "")
	}
	return slices.ContainsFunc(slices.Collect(maps.Values(s.byAgent)), func(peaks *int64) bool { return *peaks >= watchedMinWindows })
}

func (s *series) who(at sample) string {
	switch {
	case s.scope == byWorkspace:
		return "the workspace"
	case s.scope == byDepartment:
		return "the department " + value.Quote(s.department)
	case at.session != "":
		return value.Quote(at.agent) + " in the session " + value.Quote(at.session)
	}
	return value.Quote(at.agent)
}

func (s *series) rule(most int64) *Rule {
	actions, subject, department := "*", "calls", ""
	if s.tool != nil {
		actions, subject = s.tool.name, s.tool.name
	}
	if s.department != "" {
		department = ", department_id: " + source.FlowText(s.department)
	}
	words := []string{subject, "per", cmp.Or(s.department, scopeNames[s.scope]), windowNames[s.seconds][0]}
	if s.scope == bySession {
		words = words[:3]
	}
	return &Rule{
		RuleID: slug(words...), tool: s.tool, head: "type: sequence",
		conditions: fmt.Sprintf("{mode: velocity, match_action_types: [%s], max_count: %d, window_seconds: %d, scope: %s%s}", source.FlowText(actions), most, s.seconds, scopeNames[s.scope], department),
	}
}
