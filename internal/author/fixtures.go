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

// try shows the first few of the draft's generated tests that were made for one rule, and notes if
// that rule stops all calls or none. tool is the only one that it judges, or empty.
func (d *Drafted) try(suite *evaluator.Suite, ruleID, tool string) {
	shown, passes := map[bool]int{}, false
	for _, play := range suite.Plays {
		step := &play[len(play)-1]
		call, _ := value.Parse(step.Call, limit.DocumentMaxLevels) // the evaluator wrote it
		if tool != "" && value.Fold(call.Get("tool").Text) != value.Fold(tool) {
			continue
		}
		fired := slices.Contains(step.Fired, ruleID)
		passes = passes || !fired
		name, own := strings.CutPrefix(step.Name, ruleID+": ")
		if !own || shown[fired] == limit.AuthorMaxFixtures {
			continue
		}
		shown[fired]++
		written := object("name", name)
		written.Items = append(written.Items, call.Items...)
		if put, err := value.Parse(step.Case, limit.DocumentMaxLevels); err == nil {
			written.Set("case", put)
		}
		d.Fixtures = append(d.Fixtures, Fixture{source.Flow(&written), step.Decision, step.Fired})
	}
	if i := slices.IndexFunc(suite.Unfired, func(u evaluator.Unfired) bool { return u.RuleID == ruleID }); i >= 0 {
		d.Notes = append(d.Notes, fmt.Sprintf("Check that the rule %s can fire: %s.", ruleID, suite.Unfired[i].Why))
	} else if !passes {
		d.Notes = append(d.Notes, fmt.Sprintf("The rule %s stops all of the calls that were made for it. Check that any can pass.", ruleID))
	}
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
		f := Fixture{Call: strings.TrimSpace(place + " " + step.Name), Decision: step.Decision}
		for _, finding := range step.Findings {
			f.Fired = append(f.Fired, finding.RuleID)
		}
		if d.Fixtures = append(d.Fixtures, f); step.Failure != "" {
			failures = append(failures, fmt.Errorf("the fixture at %s, %.400s: %s", place, source.Flow(&steps[i]), step.Failure))
		}
	}
	return errors.Join(failures...)
}
