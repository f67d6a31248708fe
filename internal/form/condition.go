package form

import (
	"slices"
	"strings"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/operators"
	"github.com/writ-ledger/writ/internal/value"
)

const firstGroup = ".c"

func typedRule(p part, card *Card) {
	compare(p, card, p.tool())
	p.shown = &card.Controls
	p.choice(Control{Name: "on_missing", Label: "If an argument is missing", Options: Options("", "Count its condition as met", "ignore", "Count its condition as not met")})
}

func metadataRule(p part, card *Card) {
	p.text(Control{Name: "tool", Label: "Only for this tool", Suggest: "tools", Hint: "Leave it empty for all tools. * stands for any text."})
	compare(p, card, nil)
}

func compare(p part, card *Card, about *tool) {
	p.rare(narrowing, p.list)
	var written value.Value
	card.Conditions, written = p.group(card.Name+firstGroup, about)
	if written.Line = p.object.Line; written.Get("operator") == nil && len(card.Conditions.Members) == 1 {
		written = written.Get("rules").Items[0]
	}
	p.object.Set("conditions", written)
}

var onMissing = Control{Name: "on_missing", Label: "If it is missing", Options: Options("", "As the rule says", "violation", "Count it as met", "ignore", "Count it as not met")}

func (b *builder) group(name string, about *tool) (*Condition, value.Value) {
	group, written, list := &Condition{Name: name}, value.Value{Kind: value.Object}, value.Value{Kind: value.List}
	p, names := part{b, name + ".", &written, &group.Controls}, members(b.values, name)
	if len(names) == 0 {
		names = []string{name + ".1"}
	}
	if len(names) > 1 {
		p.choice(Control{Name: "operator", Label: "When", Options: Options("AND", "All of these hold", "OR", "Any of these holds")})
	} else if p.given("operator") != "" {
		p.text(Control{Name: "operator", Type: Hidden})
	}
	p.rare(onMissing, p.text)
	for _, member := range names {
		if b.full() {
			break
		}
		lay := b.comparison
		if b.values.Has(member+".members") && level(member) < limit.FormMaxLevels {
			lay = b.group
		}
		condition, v := lay(member, about)
		group.Members, list.Items = append(group.Members, condition), append(list.Items, v)
	}
	written.Set("rules", list)
	return group, written
}

// level counts the groups that a condition stands in.
func level(name string) int { return strings.Count(name, ".") - 2 }

func (b *builder) comparison(name string, about *tool) (*Condition, value.Value) {
	condition, written := &Condition{Name: name}, value.Value{Kind: value.Object}
	p, a := part{b, name + ".", &written, &condition.Controls}, &argument{kinds: value.Any}
	if about == nil {
		written.Line = p.text(Control{Name: "field", Label: "Field", Required: true}).number
	} else {
		field := p.pick(Control{Name: "field", Label: "Field"}, "Choose a field", about.names(value.Any))
		written.Line, a = field.number, about.argument(field.Value)
		field.Hint = a.describe()
	}

	var fitting []Option
	for _, name := range operators.Names(a.kinds) {
		op, _ := operators.Named(name)
		fitting = append(fitting, Option{Value: name, Label: op.Phrase()})
	}
	op, _ := operators.Named(p.choice(Control{Name: "operator", Label: "Operator", Required: true, Options: p.offer("operator", "Choose one", fitting)}))
	if p.operand(op, a, about); op.Arity() != operators.NoValue {
		p.currency(a, about)
	}
	p.rare(onMissing, p.text)
	return condition, written
}

func (p part) operand(op operators.Operator, a *argument, about *tool) {
	c, kinds, choices := Control{Name: "value", Label: "Value", Required: true}, a.kinds&op.Fits(), a.choices()
	switch {
	case op.Arity() == operators.Length:
		kinds, choices = value.Number, nil
	case op.Fits()&value.List != 0 && kinds&value.String == 0:
		elements := about.argument(a.Path.Path + "[]")
		kinds, choices = elements.kinds&value.Scalar, elements.choices()
	case op.Fits() != value.Scalar:
		choices = nil
	}

	switch op.Arity() {
	case operators.NoValue:
	case operators.Range:
		p.bounds()
	case operators.Values:
		if c.Label, c.Options = "Values", optionsOf(choices); choices == nil {
			c.Hint = "With commas between them."
		}
		p.listOf(c, kinds)
	default:
		if choices != nil {
			c.Options = p.offer(c.Name, "Choose a value", optionsOf(choices))
		}
		p.scalar(c, kinds)
	}
}

func (p part) bounds() {
	ends := value.Value{Kind: value.Object}
	inner := part{p.builder, p.prefix, &ends, p.shown}
	inner.number(Control{Name: "value", Label: "From", Required: true})
	if high := inner.number(Control{Name: "high", Label: "To", Required: true}); len(ends.Items) == 2 {
		p.put("value", high, listValue([]string{ends.Items[0].Text, ends.Items[1].Text}, value.Number))
	}
}

// currency is offered for an amount that has one beside it.
func (p part) currency(amount *argument, about *tool) {
	c := Control{Name: "currency", Label: "Currency"}
	at := p.given("currency_field")
	if path, err := value.ParsePath(amount.Path.Path); at == "" && err == nil && amount.kinds&value.Numeric != 0 {
		last := len(path) - 1
		for last > 0 && path[last].Each {
			last--
		}
		at = append(slices.Clone(path[:last]), value.Step{Key: "currency"}).String()
	}
	holder := about.argument(at)
	held := holder.Path.Path != "" && holder.kinds&value.String != 0 && at != amount.Path.Path
	if !held && p.given(c.Name) == "" && !p.values.Has(p.prefix+"currency_field") {
		return
	}
	if choices := holder.choices(); choices != nil {
		c.Options = p.offer(c.Name, "Not checked", optionsOf(choices))
	}
	p.text(c)
	p.rare(Control{Name: "currency_field", Label: "Read from"}, p.text)
}
