package evaluator

import (
	"slices"

	"github.com/writ-ledger/writ/evaluator/internal/rule"
)

// Footprint returns the action types that the set can judge, and those that feed its memory. Each
// pattern is the folded texts between its wildcards. Any other call gets a finding only from a
// paused policy. The caller must not change the patterns.
func (s *Set) Footprint() (judged, counted [][]string) {
	add := func(to [][]string, patterns rule.Patterns) [][]string {
		for _, p := range patterns {
			to = append(to, p.Parts())
		}
		return to
	}
	if len(s.inactive)+len(s.wary)+len(s.charters) > 0 {
		judged = add(judged, rule.Patterns{rule.Glob("*")})
	}
	if s.followsAll() {
		counted = add(counted, rule.Patterns{rule.Glob("*")})
	}
	for _, e := range s.entries {
		if judged = add(judged, e.Actions); e.Limit != nil {
			counted = add(counted, e.Limit.Tally.Actions)
		}
	}
	distinct := func(patterns [][]string) [][]string {
		slices.SortFunc(patterns, slices.Compare)
		return slices.CompactFunc(patterns, slices.Equal)
	}
	return distinct(judged), distinct(counted)
}

// Governed returns the agents that any policy of the set governs, given the departments of each
// agent, unless some policy governs everyone.
func (s *Set) Governed(departments map[string][]string) (agents []string, everyone bool) {
	for _, p := range s.policies {
		if len(p.compiled.Agents)+len(p.compiled.Departments) == 0 || p.compiled.Wary {
			return nil, true
		}
		for agent := range p.compiled.Agents {
			agents = append(agents, agent)
		}
		for agent, in := range departments {
			if p.compiled.Governs(agent, in) {
				agents = append(agents, agent)
			}
		}
	}
	slices.Sort(agents)
	return slices.Compact(agents), false
}
