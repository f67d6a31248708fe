package mandate

import (
	"strings"

	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/internal/operators"
	"github.com/writ-ledger/writ/internal/value"
)

var content = &rule.Field{Path: value.Path{{Key: "action_content"}}, OfCall: true}

func (c *compiler) contentRule(v *value.Value, r *rule.Rule) {
	const what = "a rule of type content_pattern"
	conditions := c.gather(v, what, "patterns")
	if conditions == nil {
		return
	}
	patterns := c.Need(conditions, what, "patterns")
	if patterns == nil {
		return
	}
	if !patterns.Is(value.List) {
		*patterns = value.Value{Kind: value.List, Key: patterns.Key, Line: patterns.Line, Items: []value.Value{*patterns}}
	}
	if len(patterns.Items) == 0 {
		c.Errorf(patterns, "empty_list", "patterns is empty, so the rule could never fire")
	}
	group := &rule.Group{Any: true}
	for i := 0; i < len(patterns.Items) && !c.Full(); i++ {
		pattern := &patterns.Items[i]
		if pattern.Key = ""; c.Expect(pattern, value.String, "a pattern") {
			group.Members = append(group.Members, c.compare(pattern, content, operators.Matches, []value.Value{*pattern}, false))
		}
	}
	r.When = group
}

// compare reports a bad pattern at a node.
func (c *compiler) compare(at *value.Value, f *rule.Field, op operators.Operator, values []value.Value, ignoreMissing bool) rule.Condition {
	if op == operators.Matches && strings.Contains(values[0].Text, "\b") {
		c.Errorf(at, "bad_pattern", `in double quotes, \b is a backspace and no word boundary: put the pattern in single quotes, or write \\b`)
	}
	comparison, err := rule.Compare(f, op, values, ignoreMissing)
	if err != nil {
		c.Errorf(at, "bad_pattern", "the pattern is not RE2: %s", strings.TrimPrefix(err.Error(), "error parsing regexp: "))
	}
	return comparison
}

// gather returns a rule's conditions. Their keys may stand on the rule itself, and the normal form
// moves them in.
func (c *compiler) gather(v *value.Value, what string, keys ...string) *value.Value {
	c.Keys(v, what, append(append(ruleKeys(), "conditions"), keys...)...)
	conditions := value.Value{Kind: value.Object, Line: v.Line}
	if given := v.Get("conditions"); given != nil {
		if !c.Expect(given, value.Object, "conditions") {
			return nil
		}
		c.Keys(given, "the conditions of "+what, keys...)
		conditions = *given
	}
	for _, key := range keys {
		if outer := v.Get(key); outer != nil {
			if conditions.Get(key) != nil {
				c.Errorf(outer, "bad_value", "%s stands both on the rule and in its conditions: keep one", key)
			}
			conditions.Set(key, *outer)
			v.Delete(key)
		}
	}
	v.Set("conditions", conditions)
	return v.Get("conditions")
}
