// Package study finds out what a policy really says, by making up calls and having them decided. It reads
// the rules only to choose the calls: every verdict that it reports is the evaluator's.
//
// A draft is one call in the making, and a play is a few that are made in order, with no history before
// them. The search for them is bounded and not exhaustive. It has no randomness, so the same policy and
// tools give the same result.
package study

import (
	"iter"
	"slices"
	"time"

	"github.com/writ-ledger/writ/evaluator/internal/charter"
	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/evaluator/internal/sample"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/schemas"
)

// Start is when every play begins: where a scenario's clock does.
var Start = events.TimeOf(time.Date(2026, time.January, 5, 0, 0, 0, 0, time.UTC))

// A Policy is a compiled mandate or charter, as if it were enforced.
type Policy struct {
	*rule.Policy
	Charter *charter.Charter
	Normal  []byte
}

// A Judge decides each call of a play, repeats included. It stops early at one that is no valid call.
type Judge func([]Step) iter.Seq[*events.DecisionMade]

// An Engine is the evaluator.
type Engine struct {
	Work int // that a study may take
	Seat func(Policy) Judge
	Load func(normal []byte, tools schemas.Registry) (Policy, error)
}

// A Study is of one policy, and for one goroutine.
type Study struct {
	Policy
	engine Engine
	judge  Judge
	tools  schemas.Registry
	work   *int // that is left

	document *value.Value
	cast
	errandsOf map[string][]*draft // by agent
	index     rule.Index          // of Rules
	selecting map[string][]*rule.Rule
	shapes    map[string]*sample.Shape
	targets   map[*rule.Rule]*target
	bases     map[string]*draft
	pools     map[string][]*rule.Comparison // by the path that they read
	played    map[*rule.Rule][]play
	novel     map[string]bool    // texts that the other version has more or less often
	heavy     map[*rule.Rule]int // the size of its patterns
	excuses   map[string]string  // why a rule was not made to fire, by its id
}

// New begins a study. tools has those that the policy is bound to, and any others of its workspace.
func New(p Policy, tools schemas.Registry, engine Engine) *Study {
	s := &Study{
		Policy: p, engine: engine, judge: engine.Seat(p), tools: tools, work: new(engine.Work),
		cast: castOf(p.Policy), errandsOf: map[string][]*draft{}, selecting: map[string][]*rule.Rule{}, heavy: map[*rule.Rule]int{},
		shapes: map[string]*sample.Shape{}, targets: map[*rule.Rule]*target{}, bases: map[string]*draft{},
		pools: map[string][]*rule.Comparison{}, played: map[*rule.Rule][]play{}, excuses: map[string]string{},
	}
	for i, r := range p.Rules {
		s.index.Add(r.Actions, i)
		s.pool(r)
		comparisons(r.When, func(c *rule.Comparison) { s.heavy[r] += patternSize(c) })
	}
	return s
}

// spend reports whether there was that much work left.
func (s *Study) spend(work int) bool {
	*s.work -= work
	return *s.work >= 0
}

// Complete reports whether all so far was done within the limit on work.
func (s *Study) Complete() bool { return s.spend(0) }

func (s *Study) shape(tool string) *sample.Shape {
	name := value.Fold(tool)
	if s.shapes[name] == nil {
		s.shapes[name] = sample.ShapeOf(s.tools[name])
		s.spend(len(s.shapes[name].Paths))
	}
	return s.shapes[name]
}

func (s *Study) normal() *value.Value {
	if s.document == nil {
		document, _ := value.Parse(s.Normal, limit.DocumentMaxLevels) // the compiler wrote it
		s.document = &document
	}
	return s.document
}

// first returns the values that are to be tried: as many as that, and a change's before the others.
func (s *Study) first(most int, values []value.Value) []value.Value {
	if len(values) > most {
		values = slices.Clone(values)
		slices.SortStableFunc(values, func(a, b value.Value) int { return rank(s.novel[b.Text]) - rank(s.novel[a.Text]) })
	}
	return values[:min(len(values), most)]
}

func selects(r *rule.Rule, tool string) bool {
	return r.Actions.Match(value.Fold(tool)) && (r.Only == nil || r.Only.Match(value.Fold(tool)))
}

// rulesFor returns those that select a tool. The caller must not change them.
func (s *Study) rulesFor(tool string) []*rule.Rule {
	rules, known := s.selecting[tool]
	if !known {
		for _, i := range s.index.Find(value.Fold(tool), new(rule.Scratch)) {
			if s.spend(1); selects(s.Rules[i], tool) {
				rules = append(rules, s.Rules[i])
			}
		}
		s.selecting[tool] = rules
	}
	s.spend(len(rules) / 32)
	return rules
}

func stops(r *rule.Rule) bool { return r.Verdict != events.Allow }

// plays returns all that are made up for one rule.
func (s *Study) plays(r *rule.Rule) []play {
	plays, done := s.played[r]
	if done || !s.Complete() {
		return plays
	}
	switch tools := s.toolsOf(r); {
	case len(tools) == 0:
		s.excuses[r.ID] = "no action type fits both its tool and its action_types"
	case r.Limit != nil && r.Limit.Tally.Steps != nil:
		plays = s.orderPlays(r, tools)
	case r.Limit != nil:
		plays = s.limitPlays(r, tools)
	case r.Guard != nil:
		plays = s.guardPlays(r, tools)
	case r.During != nil:
		plays = s.schedulePlays(r, tools)
	default:
		plays = s.targetPlays(s.target(r))
	}
	s.played[r] = plays
	return plays
}

// allPlays ends with those that vary who makes a call.
func (s *Study) allPlays() (plays []play) {
	if s.Charter != nil {
		plays = s.charterPlays()
	}
	for _, r := range s.Rules {
		plays = append(plays, s.plays(r)...)
	}
	return slices.Concat(plays, s.audiencePlays(plays))
}
