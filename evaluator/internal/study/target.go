package study

import (
	"slices"

	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/internal/value"
)

// A target is a rule that judges one call by itself.
type target struct {
	id    string // of its findings
	rule  *rule.Rule
	fires *formula
	from  []*draft // where its tests start; nil until they are needed

	trials []trial
}

// A trial is one variant of one atom, in a call where that atom decides the rule if any can be found.
type trial struct {
	*draft
	variant
	atom  *atom
	fires bool
}

func (s *Study) target(r *rule.Rule) *target {
	if s.targets[r] == nil {
		t := &target{id: r.ID, rule: r, fires: &formula{}}
		if r.When != nil {
			t.fires = s.condition(r.When)
		} else if r.Must != nil {
			t.fires = s.constraint(r.Must)
		}
		s.targets[r] = t
	}
	return s.targets[r]
}

// quiet returns the goals under which no rule of a tool, but for one, stops a call by itself.
func (s *Study) quiet(tool string, but *rule.Rule) (goals []goal) {
	for _, r := range slices.Concat(s.rulesFor(tool), s.hookChecks()) {
		if r != but && stops(r) && (r.When != nil || r.Must != nil) {
			goals = append(goals, goal{s.target(r).fires, false})
		} else if r != but && stops(r) && r.Limit != nil && r.Limit.Tally.Amount != nil {
			goals = append(goals, goal{s.sum(r).fires, false})
		}
	}
	return goals
}

// hush changes d so that as few rules as can be stop it. The edits and the goals stand; it is nil if they cannot.
func (s *Study) hush(d *draft, keep []edit, but *rule.Rule, goals ...goal) *draft {
	if d = s.solve(d, keep, false, goals...); d == nil {
		return nil
	}
	keep = append(slices.Clip(keep), set("tool", d.tool()))
	quiet := s.quiet(d.tool(), but)
	if all := s.solve(d, keep, false, slices.Concat(goals, quiet)...); all != nil {
		return all
	}
	// Those that hold already come first, so that what is kept of d counts for most.
	slices.SortStableFunc(quiet, func(a, b goal) int { return rank(b.holds(d, false, false)) - rank(a.holds(d, false, false)) })
	for _, g := range quiet {
		more := append(slices.Clip(goals), g)
		if s.spend(1) && g.holds(d, false, false) {
			goals = more
		} else if next := s.solve(d, keep, false, more...); next != nil {
			d, goals = next, more
		}
	}
	return d
}

func rank(truth bool) int {
	if truth {
		return 1
	}
	return 0
}

// base returns an ordinary call of a tool.
func (s *Study) base(tool string) *draft {
	if s.bases[tool] == nil {
		agent, _ := s.member(0, "")
		blank := (&draft{value.Value{Kind: value.Object}}).with(agent...)
		s.bases[tool] = s.apply(blank, []edit{set("tool", tool)})
		if quiet := s.hush(s.bases[tool], nil, nil); quiet != nil {
			s.bases[tool] = quiet
		}
	}
	return s.bases[tool]
}

// starts gives a constraint a call that it governs, and that it lets pass if it lets any.
func (s *Study) starts(t *target) []*draft {
	if t.from != nil {
		return t.from
	}
	for _, tool := range s.toolsOf(t.rule) {
		d := s.base(tool)
		if t.rule.Must != nil {
			d = s.governed(t, d)
		}
		t.from = append(t.from, d)
	}
	return t.from
}

func (s *Study) governed(t *target, d *draft) *draft {
	last := len(t.fires.members) - 1
	governs, passes := goal{&formula{members: t.fires.members[:last]}, true}, goal{t.fires.members[last], false}
	for _, goals := range [][]goal{{governs, passes}, {governs}} {
		if next := s.hush(d, nil, t.rule, goals...); next != nil {
			return next
		}
	}
	return d
}

func (s *Study) trials(t *target) []trial {
	if t.trials != nil || len(s.starts(t)) == 0 {
		return t.trials
	}
	start := t.from[0]
	t.fires.leaves(nil, func(a *atom, given []goal) {
		if !s.spend(len(given)) {
			return
		}
		context := start
		if d := s.solve(start, nil, true, given...); d != nil {
			context = d
		}
		for _, v := range a.variants(context, false) {
			d := s.solve(context, v.edits, true, given...)
			if d == nil {
				d = s.apply(context, v.edits)
			}
			if !s.Complete() {
				return
			}
			t.trials = append(t.trials, trial{d, v, a, t.fires.holds(d, true, false)})
		}
	})
	return t.trials
}

// witness returns a call that fires the rule, or nil.
func (s *Study) witness(t *target, sound bool) *draft {
	for _, start := range s.starts(t) {
		if d := s.solve(start, nil, sound, goal{t.fires, true}); d != nil {
			return d
		}
	}
	return nil
}

func (s *Study) targetPlays(t *target) (plays []play) {
	for _, x := range s.trials(t) {
		plays = append(plays, s.single(t.id+": "+x.edits[0].String(), x.draft).odd(x.flawed || t.rule.Limit != nil))
	}
	for i, start := range s.starts(t) {
		d := s.solve(start, nil, true, goal{t.fires, true})
		odd := d == nil || t.rule.Limit != nil
		if d == nil {
			d = s.solve(start, nil, false, goal{t.fires, true})
		}
		if d == nil {
			continue
		}
		plays = append(plays, s.single(t.id+": a call of "+d.tool()+" that fires it", d).odd(odd))
		if i > 0 || t.rule.Must != nil {
			continue
		}
		for _, tool := range s.outsiders(t.rule) {
			plays = append(plays, s.single(t.id+": the same with another tool", s.apply(d, []edit{set("tool", tool)})))
		}
	}
	return plays
}
