package study

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/writ-ledger/writ/evaluator/internal/charter"
	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/internal/limit"
)

// A Suite is the tests that are generated for a policy.
type Suite struct {
	Plays    [][]Step // each begins with no history
	Unfired  []Unfired
	Complete bool // no test was left out for a limit
}

// Unfired is a rule that no test fires, or that only malformed calls do.
type Unfired struct {
	RuleID string `json:"rule_id"`
	Why    string `json:"why"`
}

// Tests returns each play once, with what the policy makes of it.
func (s *Study) Tests() *Suite {
	suite, fired, seen := &Suite{Complete: true}, map[string]bool{}, map[string]bool{}
	plays := s.allPlays()
	if !s.Complete() { // what has been made up may still be decided
		suite.Complete, *s.work = false, s.engine.Work
	}
	var steps, bytes int
	var calls int64
	for _, p := range plays {
		decided := s.run(s.judge, p)
		key := keyOf(decided)
		if decided == nil || seen[key] {
			continue
		}
		if steps+len(decided) > limit.StudyMaxSteps || calls+p.calls() > limit.ScenarioMaxCalls || bytes+sizeOf(decided) > limit.StudyMaxBytes {
			suite.Complete = false
			continue
		}
		steps, calls, bytes = steps+len(decided), calls+p.calls(), bytes+sizeOf(decided)
		suite.Plays, seen[key] = append(suite.Plays, decided), true
		for _, step := range decided {
			for _, id := range step.Fired {
				fired[id] = true
			}
		}
	}
	suite.Unfired = s.unfired(fired, suite.Complete && s.Complete())
	suite.Complete = suite.Complete && s.Complete()
	return suite
}

func keyOf(steps []Step) string {
	text, _ := json.Marshal(nameless(steps)) // its calls are JSON
	return string(text)
}

func (s *Study) unfired(fired map[string]bool, complete bool) (unfired []Unfired) {
	never := func(id, why string) {
		switch {
		case s.Status != "":
			why = "the policy is not active, so its rules are not read"
		case !complete:
			why = "the policy is too large for all its rules to be tried"
		}
		unfired = append(unfired, Unfired{id, cmp.Or(why, "no call was found that fires it")})
	}
	for _, r := range s.Rules {
		if !fired[r.ID] {
			never(r.ID, s.excuses[r.ID])
		} else if why := s.onlyFlawed(r); why != "" && s.Complete() {
			unfired = append(unfired, Unfired{r.ID, why})
		}
	}
	if s.Charter == nil {
		return unfired
	}
	s.Charter.Summaries(func(id, _ string) {
		switch {
		case fired[id] || strings.HasPrefix(id, charter.OwnPrefix):
		case slices.ContainsFunc(s.Charter.Bindings, func(b charter.Binding) bool { return b.ID == id && b.JudgesLater() }):
			never(id, "it is judged on an outcome or a certificate, and a scenario has neither")
		default:
			never(id, "")
		}
	})
	return unfired
}

// onlyFlawed says why, if a rule fires for nothing but violations.
func (s *Study) onlyFlawed(r *rule.Rule) string {
	switch {
	case r.Limit != nil && r.Limit.Tally.Amount != nil && s.excuses[r.ID] != "":
		return "only a single call was seen to fire it: " + s.excuses[r.ID]
	case r.When == nil && r.Must == nil || s.witness(s.target(r), true) != nil:
		return ""
	case r.When != nil && s.unsure(r):
		return "no sound call could be made up for its pattern or its length"
	}
	return "only a call with a missing or mistyped value, or in another currency, was found to fire it"
}
