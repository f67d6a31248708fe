package evaluator

import (
	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/schemas"
)

var Diff = diff

// StudyWithin does all three, each with so much work, and reports whether the tests and the probes were complete.
func StudyWithin(before, after *Policy, tools schemas.Registry, work int) (complete bool) {
	explain(before, after, tools, work)
	_, complete = after.study(tools, work).Probe()
	return after.study(tools, work).Tests().Complete && complete
}

// Unscreened returns a set that decides every rule by its own condition.
func Unscreened(p *Policy) *Set {
	s := NewSet(p)
	s.index.AddScreens(func(int) (*rule.Rule, string) { return new(rule.Rule), "" })
	return s
}
