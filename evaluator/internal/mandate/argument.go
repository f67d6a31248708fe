package mandate

import (
	"slices"
	"strings"

	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/operators"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
)

// A subject is what the conditions of one rule are about.
type subject struct {
	tool  *tool // nil for a metadata rule, and for a tool that is not registered
	loose bool  // a metadata rule
}

func (c *compiler) argumentRule(v *value.Value, r *rule.Rule, loose bool) {
	about := subject{loose: loose}
	switch name := v.Get("tool"); {
	case !loose:
		if about.tool = c.tool(c.Need(v, "a rule of type argument", "tool")); about.tool != nil {
			r.Actions = rule.Patterns{rule.Exactly(about.tool.Name)}
			c.checkNarrowing(v, r, about.tool)
		}
	case name != nil:
		r.Actions = rule.Patterns{c.glob(name, c.Name(name, "tool"))}
	default:
		selectAny(r)
	}
	ignore := c.ignoresMissing(v, false)
	r.When = c.condition(c.Need(v, "this rule", "conditions"), about, ignore)
}

// selectAny is for a rule that has only its action_types, if any, to go by.
func selectAny(r *rule.Rule) {
	if r.Actions, r.Only = r.Only, nil; r.Actions == nil {
		r.Actions = rule.Patterns{rule.Glob("*")}
	}
}

func (c *compiler) checkNarrowing(v *value.Value, r *rule.Rule, t *tool) {
	if r.Only != nil && !r.Only.Match(value.Fold(t.Name)) {
		c.Warnf(v.Get("action_types"), "never_fires", "action_types leaves out the rule's own tool, %s, so the rule can never fire", value.Quote(t.Name))
	}
}

func (c *compiler) condition(v *value.Value, about subject, ignore bool) rule.Condition {
	if !c.Expect(v, value.Object, "a condition") || c.Full() {
		return nil
	}
	ignore = c.ignoresMissing(v, ignore)
	operator := v.Get("operator")
	joins := operator != nil && slices.Contains([]string{"and", "or"}, value.Fold(operator.Text))
	if v.Get("rules") == nil && !joins {
		return c.comparison(v, about, ignore)
	}

	c.Keys(v, "a group of conditions", "operator", "rules", "on_missing")
	group := &rule.Group{Any: c.Choice(operator, "AND", "OR") == "OR"}
	if operator == nil {
		v.Set("operator", value.Text("AND"))
	}
	members := c.Need(v, "a group of conditions", "rules")
	if !c.Expect(members, value.List, "rules") {
		return nil
	}
	if len(members.Items) == 0 {
		c.Errorf(members, "empty_group", "a group needs at least one condition")
	}
	for i := range members.Items {
		group.Members = append(group.Members, c.condition(&members.Items[i], about, ignore))
	}
	return group
}

func (c *compiler) comparison(v *value.Value, about subject, ignore bool) rule.Condition {
	c.Keys(v, "a comparison", "field", "operator", "value", "currency", "currency_field", "on_missing")
	name := c.Need(v, "a comparison", "field")
	op, known := c.operator(c.Need(v, "a comparison", "operator"))

	var field *rule.Field
	var typed *argument
	if about.tool != nil {
		field, typed = c.field(about.tool, v)
	} else if path := c.path(name); about.loose && path != nil {
		field = c.share(&rule.Field{Path: path})
	}
	for _, key := range []string{"currency", "currency_field"} {
		if currency := v.Get(key); currency != nil && about.loose {
			c.Warnf(currency, "no_effect", "a metadata rule compares bare numbers, whatever their currency: use type argument to have %s checked", key)
		}
	}
	if !known {
		return nil
	}

	errors := len(c.Errors)
	if typed != nil && typed.kinds&op.Fits() == 0 {
		c.Errorf(v.Get("operator"), "operator_type", "%s does not fit %s, which is %s; use one of %s", op, typed.name, typed.kinds, strings.Join(operators.Names(typed.kinds), " "))
		return nil
	}
	if currency := v.Get("currency"); currency != nil && typed != nil && op.Arity() == operators.NoValue {
		c.Errorf(currency, "bad_currency", "%s compares no amount, so it takes no currency", op)
	}
	values := c.values(v, op)
	for i := range values {
		if typed != nil {
			c.checkValue(about.tool, typed, op, &values[i])
		}
	}
	if field == nil || len(c.Errors) > errors || c.Full() {
		return nil
	}
	return c.compare(v.Get("value"), field, op, values, ignore)
}

func (c *compiler) operator(v *value.Value) (op operators.Operator, known bool) {
	if v == nil {
		return 0, false
	}
	if op, known = operators.Named(value.Fold(v.Text)); known {
		v.Text = op.String()
		return op, true
	}
	names := operators.Names(value.Any)
	hint := source.Suggest(v.Text, names)
	switch {
	case v.Text == "" || v.Is(value.Null):
		hint = `; YAML needs quotes around it, as in ">"`
	case hint == "":
		hint = "; use one of " + strings.Join(names, " ")
	}
	c.Errorf(v, "unknown_operator", "%s is not an operator%s", v.Show(), hint)
	return 0, false
}

// values checks the form of a comparison's value, and returns its scalars.
func (c *compiler) values(comparison *value.Value, op operators.Operator) []value.Value {
	what := "the value of " + op.String()
	if v := comparison.Get("value"); op.Arity() == operators.NoValue {
		if v.Is(value.Any) && (v.Kind != value.Bool || v.Text != "true") {
			c.Errorf(v, "bad_value", "%s takes no value", op)
		}
		comparison.Delete("value")
		return nil
	}
	v := c.Need(comparison, "a comparison with "+op.String(), "value")
	if v == nil {
		return nil
	}
	values := []value.Value{*v}
	switch op.Arity() {
	case operators.Length:
		c.Whole(v, 0, limit.CallMaxBytes)
		return values
	case operators.Range, operators.Values:
		if !c.Expect(v, value.List, what) {
			return nil
		}
		values, what = v.Items, "an entry in "+what
	}
	if op.Arity() == operators.Range && len(values) != 2 {
		c.Errorf(v, "bad_range", "%s takes two values, [low, high]", op)
		return nil
	}
	if len(values) == 0 && op != operators.SubsetOf {
		c.Errorf(v, "empty_list", "%s needs at least one value", op)
	}
	for i := range values {
		if !c.Expect(&values[i], value.Scalar, what) || !c.checkNumber(&values[i]) {
			return nil
		}
	}
	if op.Arity() == operators.Range {
		low, lowOK := value.ParseDecimal(values[0].Text)
		if high, highOK := value.ParseDecimal(values[1].Text); lowOK && highOK && low.Cmp(high) > 0 {
			c.Errorf(v, "bad_range", "the range [%s, %s] is upside down: put the low end first", low, high)
		}
	}
	return values
}

// checkNumber refuses a number that no call could be compared with.
func (c *compiler) checkNumber(v *value.Value) bool {
	if v.Is(value.Number) && !c.ratified && !value.Comparable(v.Text) {
		c.Errorf(v, "too_large", "%s is past the limit of %d digits and an exponent of %d", v.Show(), limit.NumberMaxDigits, limit.NumberMaxExponent)
		return false
	}
	return true
}

// checkValue holds one scalar of a typed comparison to the schema.
func (c *compiler) checkValue(t *tool, a *argument, op operators.Operator, v *value.Value) {
	equality := op.Fits() == value.Scalar
	switch {
	case op.Arity() == operators.Length:
		return
	case op.Fits() == value.String|value.List && a.kinds&value.String != 0 && (v.Is(value.String) || a.kinds&value.List == 0):
		a = &argument{name: a.name, kinds: value.String} // a substring
	case op.Fits()&value.List != 0:
		a, equality = t.elementsOf(a), true
	default:
		a = &argument{a.name, a.kinds & op.Fits(), a.enum, a.choices, a.declared}
	}
	// A bound between two whole numbers makes sense for an integer; being equal to one does not.
	if v.Is(a.kinds) || v.Is(value.Number) && a.kinds&value.Integer != 0 && (!equality || value.IsWhole(v.Text)) {
		if equality {
			c.checkEnum(a, v)
		}
		return
	}
	hint := ""
	if a.kinds&value.String != 0 {
		hint = ": put it in quotes"
	} else if v.Is(value.String) && a.kinds&value.Numeric != 0 {
		hint = ": write plain digits, without quotes, separators or a unit"
	}
	c.Errorf(v, "value_type", "%s does not fit %s, which is %s%s", v.Show(), a.name, a.kinds, hint)
}
