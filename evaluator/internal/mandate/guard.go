package mandate

import (
	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

func (c *compiler) guardRule(v *value.Value, r *rule.Rule) {
	const what = "a rule of type semantic"
	if c.guards++; c.guards == limit.GuardsMaxCount+1 {
		c.Errorf(v, "too_large", "a mandate has a limit of %d semantic guards, since each asks a model", limit.GuardsMaxCount)
	}
	conditions := c.gather(v, what, "semantic_rule", "min_confidence", "on_unavailable")
	if conditions == nil {
		return
	}
	g := new(rule.Guard)
	if c.Expect(c.Need(conditions, what, "semantic_rule"), value.String, "semantic_rule") {
		at := *conditions.Get("semantic_rule") // Prose takes an empty one out
		if g.Text = c.Prose(conditions, "semantic_rule"); g.Text == "" {
			c.Errorf(&at, "bad_value", "semantic_rule is empty: say in a sentence what a call must not do")
		} else if len(g.Text) > limit.GuardRuleMaxBytes {
			c.Errorf(&at, "too_large", "semantic_rule is longer than the limit of %d bytes", limit.GuardRuleMaxBytes)
		}
	}
	if least := conditions.Get("min_confidence"); c.Expect(least, value.Number, "min_confidence") {
		var exact bool
		switch g.MinConfidence, exact = value.ParseComparable(least.Text); {
		case !exact || g.MinConfidence.Sign() < 0 || g.MinConfidence.Cmp(value.DecimalOf(1)) > 0:
			c.Errorf(least, "bad_value", "min_confidence is from 0 to 1, such as 0.8, not %s", least.Show())
		case g.MinConfidence.Sign() == 0:
			conditions.Delete("min_confidence")
		}
	}
	_ = g.OnUnavailable.UnmarshalText([]byte(c.Choose(conditions, "on_unavailable", "escalate", "block", "allow"))) // Choose has reported it
	g.Question, r.Guard = value.Hash([]byte(g.Text)), g
}
