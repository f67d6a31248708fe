package study

import (
	"slices"

	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/internal/value"
)

// A formula is the logic of a condition or a constraint: an atom, or else a group of formulas.
type formula struct {
	*atom
	any, not bool
	members  []*formula
}

// An atom is one comparison.
type atom struct {
	// is may be false both ways. With sound, a violation makes nothing true.
	is func(d *draft, truth, sound bool) bool

	// variants are the values worth a test. With wide, they also take in the policy's other comparisons.
	variants func(d *draft, wide bool) []variant

	comparison *rule.Comparison // nil in a contract
}

// A variant is named after its first edit.
type variant struct {
	edits  []edit
	flawed bool // no call that keeps to the schema and to the rule's currency is like this
	ofFact bool // it is a whole call, which has some fact about a tool
}

type goal struct {
	*formula
	truth bool
}

func (f *formula) holds(d *draft, truth, sound bool) bool {
	if f.atom != nil {
		return f.is(d, truth, sound)
	}
	truth = truth != f.not
	needsOne := truth == f.any
	for _, member := range f.members {
		if member.holds(d, truth, sound) == needsOne {
			return needsOne
		}
	}
	return !needsOne
}

// leaves yields each atom, with the goals under which it alone decides f.
func (f *formula) leaves(given []goal, yield func(*atom, []goal)) {
	if f.atom != nil {
		yield(f.atom, given)
	}
	for i, member := range f.members {
		others := &formula{any: f.any, members: slices.Concat(f.members[:i], f.members[i+1:])}
		member.leaves(append(slices.Clip(given), goal{others, !f.any}), yield)
	}
}

const (
	searchMaxWork    = 20_000
	searchMaxChoices = 3 // of the variants that meet an atom. A later atom on the same argument chooses again
)

// A search changes a draft until it meets its goals.
type search struct {
	*Study
	keep  []edit
	sound bool
	left  int
}

// solve returns d, changed to meet the goals without losing the edits, or nil.
func (s *Study) solve(d *draft, keep []edit, sound bool, goals ...goal) *draft {
	return (&search{s, keep, sound, searchMaxWork}).meet(s.apply(d, keep), goals, nil)
}

func (x *search) step(work int) bool {
	x.left -= work
	return x.spend(work) && x.left >= 0
}

func (x *search) meet(d *draft, goals, met []goal) *draft {
	if len(goals) == 0 {
		return d
	} else if !x.step(1) {
		return nil
	}
	g, rest := goals[0], goals[1:]
	if g.atom == nil {
		return x.meetGroup(d, g, rest, met)
	}
	met = append(slices.Clip(met), g)
	if g.is(d, g.truth, x.sound) {
		return x.meet(d, rest, met)
	}
	choices := 0
	for _, v := range g.variants(d, true) {
		if v.flawed && x.sound && v.edits[0].to != nil {
			continue
		}
		if next := x.apply(d, v.edits); x.step(2) && next.has(x.keep) && x.stillMeets(next, met) {
			if done := x.meet(next, rest, met); done != nil {
				return done
			} else if choices++; choices == searchMaxChoices {
				break
			}
		}
	}
	return nil
}

func (x *search) stillMeets(d *draft, met []goal) bool {
	for _, g := range slices.Backward(met) {
		if !x.step(1) || !g.is(d, g.truth, x.sound) {
			return false
		}
	}
	return true
}

func (x *search) meetGroup(d *draft, g goal, rest, met []goal) *draft {
	truth := g.truth != g.not
	var members, open []goal
	for _, member := range g.members {
		if truth != g.any || x.step(1) && member.holds(d, truth, x.sound) {
			members = append(members, goal{member, truth})
		} else {
			open = append(open, goal{member, truth})
		}
	}
	if truth != g.any {
		return x.meet(d, append(members, rest...), met)
	}
	for _, one := range append(members, open...) { // the fewer changes, the better
		if done := x.meet(d, append([]goal{one}, rest...), met); done != nil {
			return done
		}
	}
	return nil
}

// apply gives a draft whose tool is changed all that the new tool requires.
func (s *Study) apply(d *draft, edits []edit) *draft {
	next := d.with(edits...)
	if next.tool() != d.tool() {
		arguments := s.shape(next.tool()).Arguments()
		if given := next.Get(argumentsKey); given != nil {
			arguments = value.Overlaid(&arguments, given)
		}
		next = next.with(edit{keys(argumentsKey), &arguments})
	}
	return next
}
