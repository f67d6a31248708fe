package suggest

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/internal/lazy"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
)

var (
	// Next week's dates are not this week's, and a higher id is not a larger one.
	datedKey    = lazy.Regexp(`(?i:(^|[_-])(date|time|timestamp|ts|at|since|until|year))$|[a-z](Date|Time|Timestamp|At|Year)$`)
	identityKey = lazy.Regexp(`(?i:(^|[_-])(id|ids|number|no|zip|code|seed|port))$|[a-z](Id|Ids|ID|IDs|Number|Code)$`)

	moneyKey = lazy.Regexp(`(?i)amount|price|total|cost|fee|value|sum|balance|budget|cents|tax|credit|charge|refund`)
)

// bound drafts the rules on a tool's arguments.
func (d *Draft) bound(t *tool) {
	if !t.nameable() {
		d.note(true, "The name %s would be read as a pattern or a list, so that tool has no rules of its own.", value.Quote(t.name))
		return
	}
	before := len(d.Rules)
	d.boundBelow(t, &t.root)
	if t.schema == nil && len(d.Rules) > before {
		d.untyped = append(d.untyped, value.Quote(t.name))
	}
}

func (d *Draft) boundBelow(t *tool, parent *argument) {
	for _, key := range slices.Sorted(maps.Keys(parent.below)) {
		a := parent.below[key]
		switch kind := a.kind(); {
		case datedKey().MatchString(a.key):
		case kind == value.Number && !identityKey().MatchString(a.key):
			d.boundNumbers(t, a, parent.below["currency"])
		case kind == value.List:
			usual, evidence := d.largest(t, a, &a.lengths, lengths, "", " elements")
			most, _ := d.above(usual, a.lengths.samples, countMinRoom).Int()
			d.add(a.rule(t, "length", a.comparison("length_gt", fmt.Sprint(min(most, limit.CallMaxBytes)))), evidence, a.lengths.samples)
		case kind == value.String || kind == value.Bool:
			d.enumerate(t, a, kind)
		}
		if t.schema == nil || a.kind() != 0 {
			d.boundBelow(t, a)
		}
	}
}

// boundNumbers gives each currency bounds of its own, if there were several. Any other is left to the set of currencies.
func (d *Draft) boundNumbers(t *tool, a, currency *argument) {
	apart := len(a.numbers) > 1
	if apart && currency == nil {
		return // it came past the limit on arguments
	}
	var named []string
	for _, s := range a.numbers {
		if s.currency != "" && apart && currency.admits(s.currency) {
			named = append(named, source.FlowText(s.currency))
		}
	}
	if slices.Sort(named); apart && a.numbers[""] == nil {
		unpriced := fmt.Sprintf("{operator: AND, rules: [{field: %s, operator: exists}, {field: %s, operator: not_exists}]}", source.FlowText(a.path), source.FlowText(currency.path))
		var samples int64
		for _, s := range a.numbers {
			samples += s.up.samples + s.down.samples
		}
		d.add(a.rule(t, "without-currency", unpriced), "Each of "+count(samples, "value")+" had a currency, and its bounds go by that.", samples)
	}

	for _, key := range slices.Sorted(maps.Keys(a.numbers)) {
		s, guard, unit := a.numbers[key], "", ""
		switch {
		case !apart:
		case key == "" && len(named) > 0:
			guard = fmt.Sprintf("{field: %s, operator: not_in, value: [%s], on_missing: violation}", source.FlowText(currency.path), strings.Join(named, ", "))
		case key == "":
		case currency.admits(s.currency):
			guard, unit = fmt.Sprintf(`{field: %s, operator: "==", value: %s, on_missing: ignore}`, source.FlowText(currency.path), source.FlowText(s.currency)), " "+value.Quote(s.currency)
		default:
			continue
		}
		d.boundSpan(t, a, s, guard, unit)
	}
}

// boundSpan drafts a bound on each side of zero. guard, unless it is empty, is a condition that picks the span's calls.
func (d *Draft) boundSpan(t *tool, a *argument, s *span, guard, unit string) {
	for _, side := range []struct {
		name, operator, sign, word string
		*peaks
	}{{"max", `">"`, "", "above", &s.up}, {"min", `"<"`, "-", "below", &s.down}} {
		samples := s.up.samples + s.down.samples
		bound, evidence := "0", fmt.Sprintf("None of %s was %s zero.", count(samples, "value"), side.word)
		if side.samples > 0 {
			var usual value.Decimal
			usual, evidence = d.largest(t, a, side.peaks, amounts, side.sign, unit)
			bound, samples = side.sign+d.ceiling(a, s, usual, side.samples, side.sign == "").String(), side.samples
		}
		r := a.rule(t, side.name, a.comparison(side.operator, bound))
		if guard != "" {
			r.RuleID, r.conditions = slug(t.name, a.path, s.currency, side.name), fmt.Sprintf("{operator: AND, rules: [%s, %s]}", guard, r.conditions)
		}
		if value.Comparable(bound) {
			d.add(r, evidence, samples)
		}
	}
}

// ceiling does not pass a maximum of the schema that history kept to.
func (d *Draft) ceiling(a *argument, s *span, usual value.Decimal, samples int64, upper bool) value.Decimal {
	room := int64(1)
	if s.fractional {
		room = 0
	}
	bound := d.above(usual, samples, room)
	if upper && a.schema != nil && a.schema.Maximum != nil && usual.Cmp(*a.schema.Maximum) <= 0 && bound.Cmp(*a.schema.Maximum) > 0 {
		return *a.schema.Maximum
	}
	return bound
}

// largest returns the largest usual size with its evidence, and warns of any beyond it.
func (d *Draft) largest(t *tool, a *argument, p *peaks, g gauge, sign, unit string) (size value.Decimal, evidence string) {
	usual, outliers := p.split(d.gauge(g))
	extreme := map[string]string{"": "largest", "-": "lowest"}[sign]
	for _, o := range outliers {
		d.warn("value", o, t, "%s gave %s %s%s%s as %s at %s; otherwise the %s was %s%s.", value.Quote(o.agent), value.Quote(t.name), sign, o.size, unit, value.Quote(a.path), moment(o.time), extreme, sign, usual.size)
	}
	return usual.size, fmt.Sprintf("The %s of %s%s was %s%s%s, by %s at %s.",
		extreme, count(p.samples-int64(len(outliers)), "value"), without(outliers), sign, usual.size, unit, value.Quote(usual.agent), moment(usual.time))
}

func (a *argument) comparison(operator, operand string) string {
	missing := ", on_missing: ignore"
	if a.schema != nil && a.schema.Required {
		missing = ""
	}
	return fmt.Sprintf("{field: %s, operator: %s, value: %s%s}", source.FlowText(a.path), operator, operand, missing)
}

func (a *argument) rule(t *tool, what, conditions string) *Rule {
	kind := "argument"
	if t.schema == nil {
		kind = "metadata"
	}
	return &Rule{RuleID: slug(t.name, a.path, what), tool: t, head: "type: " + kind + ", tool: " + source.FlowText(t.name), conditions: conditions}
}
