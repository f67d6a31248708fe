package author

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/scenario"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
)

// A Fixture is a made-up call, and what the draft alone decides.
type Fixture struct {
	Call     string         `json:"call" jsonschema:"As a step of a scenario; or the place of a step in the given fixtures"`
	Decision events.Verdict `json:"decision"`
	Fired    []string       `json:"fired"`
}

var yes, other = value.Value{Kind: value.Bool, Text: "true"}, value.Text("other")

// around returns a value that a rule compares with, and its neighbours.
func around(v value.Value) []value.Value {
	switch v.Key = ""; v.Kind {
	case value.Bool:
		return []value.Value{yes, {Kind: value.Bool, Text: "false"}}
	case value.Number:
		d, exact := value.ParseComparable(v.Text)
		if !exact {
			return nil
		}
		number := func(d value.Decimal) value.Value { return value.Value{Kind: value.Number, Text: d.String()} }
		return []value.Value{number(d.Sub(value.DecimalOf(1))), number(d), number(d.Add(value.DecimalOf(1)))}
	}
	return []value.Value{v, other}
}

// An axis is a part of a step, with the values to try there.
type axis struct {
	path   value.Path
	values []value.Value
}

type axes []axis

func (a *axes) add(path value.Path, values ...value.Value) {
	i := slices.IndexFunc(*a, func(x axis) bool { return slices.Equal(x.path, path) })
	if i < 0 {
		i, *a = len(*a), append(*a, axis{path: path})
	}
	for _, v := range values {
		name := len(path) == 1 // of the tool or the agent
		if x := &(*a)[i]; (!name || v.Is(value.String) && limit.CheckName("", v.Text) == nil) &&
			!slices.ContainsFunc(x.values, func(w value.Value) bool { return w.Fingerprint() == v.Fingerprint() }) {
			x.values = append(x.values, v)
		}
	}
}

// steps returns every combination, as far as the limit allows. A null leaves its part out.
func (a axes) steps(base value.Value) []value.Value {
	steps := []value.Value{base}
	for _, x := range a {
		var next []value.Value
		for _, step := range steps {
			for _, v := range x.values {
				if changed := step.Clone(); len(next) < limit.AuthorMaxFixtures {
					if !v.Is(value.Null) {
						put(&changed, x.path, v)
					}
					next = append(next, changed)
				}
			}
		}
		if next != nil {
			steps = next
		}
	}
	return steps
}

const fixturesMaxShown = 6 // of one rule's, that it stops; and as many that it lets pass

// try runs the calls that were made for one rule.
func (d *Drafted) try(policy *evaluator.Policy, ruleID string, steps []value.Value) error {
	list := value.Value{Kind: value.List}
	for _, step := range steps {
		if step = step.Clone(); step.Get("agent") == nil {
			step.Set("agent", value.Text("any_agent"))
		}
		step.Set("reset", yes)
		step.Set("expect", value.Text("allow")) // a scenario needs one; only the verdict is read
		list.Items = append(list.Items, step)
	}
	result, err := scenario.Try("fixtures.json", new(object("steps", list)).AppendJSON(nil), policy)
	if err != nil {
		return fmt.Errorf("the rule %s cannot be run: %s", ruleID, explain(err, "; "))
	}
	counts := map[bool]int{}
	for i := range result.Steps {
		f := fixtureOf(source.Flow(&steps[i]), &result.Steps[i])
		fired := slices.Contains(f.Fired, ruleID)
		if counts[fired]++; counts[fired] <= fixturesMaxShown && !slices.ContainsFunc(d.Fixtures, func(shown Fixture) bool { return shown.Call == f.Call }) {
			d.Fixtures = append(d.Fixtures, f)
		}
	}
	switch {
	case counts[true] == 0:
		d.Notes = append(d.Notes, fmt.Sprintf("The rule %s stops none of the calls that were made for it. Check that it can fire.", ruleID))
	case counts[false] == 0:
		d.Notes = append(d.Notes, fmt.Sprintf("The rule %s stops all of the calls that were made for it. Check that any can pass.", ruleID))
	}
	return nil
}

func fixtureOf(call string, step *scenario.Step) Fixture {
	f := Fixture{Call: call, Decision: step.Decision}
	for _, finding := range step.Findings {
		f.Fired = append(f.Fired, finding.RuleID)
	}
	return f
}

// checkFixtures reads the user's own, with a policy that has no rule.
func (b *Brief) checkFixtures() error {
	if b.Fixtures == nil {
		return nil
	} else if len(b.Fixtures.Text) > limit.AuthorSourceMaxBytes {
		return fault.TooLarge.Errorf("the fixtures are larger than the limit of %d KiB", limit.AuthorSourceMaxBytes/limit.KiB)
	}
	empty, _, err := evaluator.Compile("draft.yaml", []byte("{id: draft}"), nil)
	if err == nil {
		_, err = scenario.Try(b.Fixtures.Name, []byte(b.Fixtures.Text), empty)
	}
	return err
}

// pass fails unless the draft decides the user's own fixtures as they expect.
func (d *Drafted) pass(policy *evaluator.Policy, fixtures *File) error {
	if fixtures == nil {
		return nil
	}
	result, err := scenario.Try(fixtures.Name, []byte(fixtures.Text), policy)
	if err != nil {
		return err
	}
	steps := source.Parse(fixtures.Name, []byte(fixtures.Text), new(source.Report)).Get("steps").Items
	var failures []error
	for i := range result.Steps {
		step := &result.Steps[i]
		place := fmt.Sprintf("%s:%d", fixtures.Name, step.Line)
		if d.Fixtures = append(d.Fixtures, fixtureOf(strings.TrimSpace(place+" "+step.Name), step)); step.Failure != "" {
			failures = append(failures, fmt.Errorf("the fixture at %s, %.400s: %s", place, source.Flow(&steps[i]), step.Failure))
		}
	}
	return errors.Join(failures...)
}
