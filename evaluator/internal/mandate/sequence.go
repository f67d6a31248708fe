package mandate

import (
	"fmt"
	"slices"

	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

func (c *compiler) sequenceRule(v *value.Value, r *rule.Rule) {
	ignore := c.ignoresMissing(v, false)
	conditions := c.Need(v, "a rule of type sequence", "conditions")
	if !c.Expect(conditions, value.Object, "conditions") {
		return
	}
	l := &rule.Limit{Scope: rule.Scope(c.Choose(conditions, "scope", "agent", "session", "department", "workspace"))}
	t := rule.Tally{By: l.Scope, Attempts: c.Choose(conditions, "count", "went_ahead", "attempts") == "attempts"}
	c.window(conditions, &t)
	if department := conditions.Get("department_id"); department != nil {
		if l.Department = c.Name(department, "department_id"); l.Scope != rule.Department {
			c.Errorf(department, "bad_value", "department_id needs scope: department")
		}
	}

	common := []string{"mode", "window_seconds", "period", "timezone", "scope", "department_id", "count"}
	switch c.Choice(c.Need(conditions, "a limit", "mode"), "velocity", "sum", "ordered") {
	case "velocity":
		c.Keys(conditions, "a velocity limit", append(common, "match_action_types", "max_count")...)
		if ignore {
			c.Errorf(v.Get("on_missing"), "unknown_key", "a velocity limit reads no argument, so it takes no on_missing")
		}
		if t.Actions = c.patterns(conditions.Get("match_action_types")); r.Only == nil {
			c.Need(conditions, "a velocity limit", "match_action_types")
		} else if t.Actions == nil {
			t.Actions, r.Only = r.Only, nil
		}
		l.Max = value.DecimalOf(c.Whole(c.Need(conditions, "a velocity limit", "max_count"), 0, limit.CounterMaxCalls))
	case "ordered":
		c.Keys(conditions, "an ordered sequence", append(common, "steps")...)
		if ignore {
			c.Errorf(v.Get("on_missing"), "unknown_key", "an ordered sequence reads no argument, so it takes no on_missing")
		}
		if r.Only != nil {
			c.Errorf(v.Get("action_types"), "unknown_key", "an ordered sequence fires on its last step, so it takes no action_types")
		}
		if steps := c.steps(c.Need(conditions, "an ordered sequence", "steps")); len(steps) > 0 {
			t.Steps, r.Actions = steps[:len(steps)-1], steps[len(steps)-1]
			t.Actions = slices.Concat(t.Steps...)
		}
	case "sum":
		c.Keys(conditions, "a sum limit", append(common, "tool", "field", "max_sum", "currency", "currency_field", "on_missing")...)
		t.IgnoreMissing, l.Max = c.ignoresMissing(conditions, ignore), c.maxSum(c.Need(conditions, "a sum limit", "max_sum"))
		name := c.Need(conditions, "a sum limit", "field")
		if tool := c.tool(c.Need(conditions, "a sum limit", "tool")); tool != nil {
			c.checkNarrowing(v, r, tool)
			t.Actions = rule.Patterns{rule.Exactly(tool.Name)}
			var a *argument
			if t.Amount, a = c.field(tool, conditions); a != nil && a.kinds&value.Numeric == 0 {
				c.Errorf(name, "operator_type", "%s cannot be summed: it is %s", a.name, a.kinds)
			}
		}
	}
	if l.Tally, r.Limit = rule.NewTally(t), l; t.Steps == nil {
		r.Actions = t.Actions
	}
}

// checkCurrencies warns of two sums of one amount in different currencies, which look like a budget for each.
// earlier holds the first of each amount.
func (c *compiler) checkCurrencies(v *value.Value, r *rule.Rule, earlier map[string]*rule.Rule) {
	if r.Limit == nil || r.Limit.Tally.Amount == nil || r.Limit.Tally.Amount.Currency == "" || r.Verdict == events.Allow {
		return
	}
	f := r.Limit.Tally.Amount
	amount := fmt.Sprintf("%q %q %q %q", f.Tool, f.Path, f.CurrencyPath, r.Limit.Department)
	if first := earlier[amount]; first == nil {
		earlier[amount] = r
	} else if other := first.Limit.Tally.Amount.Currency; !value.SameButForCase(other, f.Currency) {
		c.Warnf(v, "bad_currency", "this sum fires on every call that is not in %s, and %s on every call that is not in %s, so together they stop all calls of %s that have %s",
			f.Currency, value.Quote(first.ID), other, value.Quote(f.Tool), f.Path)
	}
}

// steps reads a list in which each entry is one action type, or a list of which any will do.
func (c *compiler) steps(v *value.Value) (steps []rule.Patterns) {
	if !c.Expect(v, value.List, "steps") {
		return nil
	}
	if len(v.Items) < 2 || len(v.Items) > limit.SequenceMaxSteps {
		c.Errorf(v, "bad_value", "an ordered sequence has from 2 to %d steps", limit.SequenceMaxSteps)
		return nil
	}
	for i := range v.Items {
		step := &v.Items[i]
		step.Key = "a step"
		steps = append(steps, c.patterns(step))
	}
	return steps
}

func (c *compiler) maxSum(v *value.Value) (bound value.Decimal) {
	if c.Expect(v, value.Number, "max_sum") && c.checkNumber(v) {
		if bound, _ = value.ParseDecimal(v.Text); bound.Sign() < 0 {
			c.Errorf(v, "bad_value", "max_sum cannot be negative")
		}
	}
	return bound
}
