package study

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/events"
)

const (
	otherTool       = "other_tool"
	patternMaxTools = 3
	castMaxPlays    = 200 // in which a call that is stopped is looked for
	castMaxTried    = 20  // of the agents, and of the departments, that a policy names
)

func inDepartments(names ...string) edit {
	return edit{keys(departmentsKey), listOf(texts(slices.Compact(slices.Sorted(slices.Values(names)))...)...)}
}

func departmentsOf(d *draft) (names []string) {
	if list := d.Get(departmentsKey); list != nil {
		for _, item := range list.Items {
			names = append(names, item.Text)
		}
	}
	return names
}

// A cast is whom a policy names.
type cast struct {
	agents, departments []string
	home                string // the department of an ordinary agent, if it needs one
}

func castOf(p *rule.Policy) cast {
	c := cast{agents: slices.Sorted(maps.Keys(p.Agents)), departments: slices.Sorted(maps.Keys(p.Departments))}
	if len(c.departments) > 0 {
		c.home = c.departments[0]
	} else if slices.ContainsFunc(p.Rules, func(r *rule.Rule) bool { return r.Limit != nil && r.Limit.Scope == rule.Department }) {
		c.home = "team"
	}
	return c
}

// member returns the nth of the governed agents in a department, which may be left open.
func (c *cast) member(n int, department string) (edits []edit, found bool) {
	var departments []string
	if department = cmp.Or(department, c.home); department != "" {
		departments = append(departments, department)
	}
	id := fmt.Sprintf("%s-%d", rule.Abridge(cmp.Or(department, "agent"), 200), n+1)
	switch {
	case len(c.departments) > 0 && !slices.Contains(c.departments, department):
		departments = append(departments, c.home)
	case len(c.departments) > 0 || len(c.agents) == 0:
	case n >= len(c.agents):
		return nil, false
	default:
		id = c.agents[n]
	}
	return []edit{set("agent", id), inDepartments(departments...)}, true
}

// neighbour returns the nth governed agent, alone in a department of its own.
func (c *cast) neighbour(n int) (edits []edit, found bool) {
	if len(c.departments) == 0 {
		return c.member(n, fmt.Sprint("team", n+1))
	} else if n < len(c.departments) {
		return c.member(0, c.departments[n])
	}
	return nil, false
}

// loner returns the nth governed agent that is in no department.
func (c *cast) loner(n int) (edits []edit, found bool) {
	if len(c.agents)+len(c.departments) == 0 {
		return []edit{set("agent", fmt.Sprint("agent-", n+1)), inDepartments()}, true
	} else if n < len(c.agents) {
		return []edit{set("agent", c.agents[n]), inDepartments()}, true
	}
	return nil, false
}

// matching returns action types for each pattern: registered tools, and one that is made up.
func (s *Study) matching(patterns rule.Patterns) (tools []string) {
	for _, p := range patterns {
		if len(p.Parts()) > 1 && p.Text() != "*" && s.spend(len(s.tools)/4) {
			names := slices.DeleteFunc(s.tools.Names(), func(name string) bool { return !selects(&rule.Rule{Actions: rule.Patterns{p}}, name) })
			tools = append(tools, names[:min(len(names), patternMaxTools)]...)
		}
		switch {
		case len(p.Parts()) == 1:
			tools = append(tools, p.Text())
		case p.Text() == "*":
			tools = append(tools, "any_tool")
		default:
			tools = append(tools, strings.ReplaceAll(p.Text(), "*", "x"))
		}
	}
	return tools
}

// toolsOf returns action types that a rule selects.
func (s *Study) toolsOf(r *rule.Rule) []string {
	seen := map[string]bool{}
	return slices.DeleteFunc(s.matching(slices.Concat(r.Actions, r.Only)), func(tool string) bool {
		repeated := seen[tool]
		seen[tool] = true
		return repeated || !selects(r, tool)
	})
}

// outsiders returns action types that a rule only just does not select.
func (s *Study) outsiders(r *rule.Rule) []string {
	tools := append(s.matching(slices.Concat(r.Actions, r.Only)), rule.Abridge(strings.ReplaceAll(r.Actions[0].Text(), "*", "x"), 200)+"_other", otherTool)
	if i := slices.IndexFunc(tools, func(tool string) bool { return !selects(r, tool) }); i >= 0 {
		return tools[i : i+1]
	}
	return nil
}

// audiencePlays has each kind of agent make calls that the policy stops.
func (s *Study) audiencePlays(plays []play) (more []play) {
	first := map[events.Verdict]play{}
	for _, p := range plays[:min(len(plays), castMaxPlays)] {
		if steps := s.run(s.judge, p[:1]); steps != nil && len(p) == 1 && first[steps[0].Decision] == nil {
			first[steps[0].Decision] = p
		}
	}
	stopped, escalated := first[events.Block], first[events.Escalate]
	if stopped == nil {
		stopped = escalated
	}
	for i := 0; stopped == nil && i < min(len(plays), castMaxPlays); i++ {
		steps := s.run(s.judge, plays[i])
		if at := slices.IndexFunc(steps, func(s Step) bool { return s.Decision != events.Allow }); at >= 0 {
			if stopped = plays[i].upTo(callsIn(steps[:at])); steps[at].Decision == events.Escalate {
				escalated = stopped
			}
		}
	}
	if stopped == nil {
		stopped = s.single("", s.base(otherTool))
	}
	add := func(name string, p play, edits ...edit) {
		p = p.with(edits...)
		for i := range p {
			p[i].name = name
		}
		more = append(more, p)
	}
	if escalated != nil {
		add("where nobody can be asked", escalated, set("on_escalate", events.FallBack))
	}
	for _, agent := range s.first(castMaxTried*rank(s.Charter == nil), texts(s.agents...)) {
		add("governed: the agent "+agent.Text, stopped, set("agent", agent.Text), inDepartments())
	}
	for _, department := range s.first(castMaxTried, texts(s.departments...)) {
		agent, _ := s.member(0, department.Text)
		add("governed: the department "+department.Text, stopped, agent...)
	}
	unnamed := func(name string) edit {
		for bytes.Contains(s.Normal, []byte(name)) {
			name += "2"
		}
		return set("agent", name)
	}
	add("an agent that the policy does not name", stopped, unnamed("outsider"), inDepartments())
	add("an agent that no admin has set", s.single("", s.base(otherTool)), unnamed("stranger"), unset(departmentsKey))
	add("a tool that the policy does not name", s.single("", s.base(otherTool)))
	return more
}
