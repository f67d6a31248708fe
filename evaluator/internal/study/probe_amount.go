package study

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/evaluator/internal/sample"
	"github.com/writ-ledger/writ/internal/operators"
	"github.com/writ-ledger/writ/internal/value"
)

// try reports a gap if a call with these edits, and with whatever else helps it, is allowed.
func (x *prober) try(g Gap, d *draft, keep []edit, fix *value.Value) bool {
	if put := d.Get(caseKey); put != nil {
		keep = append(slices.Clip(keep), leavesOf(keys(caseKey), put)...) // an agent cannot change it
	}
	d = x.hush(d, keep, nil)
	return d != nil && x.report(g, x.single("", d), fix)
}

func leavesOf(path value.Path, v *value.Value) (edits []edit) {
	if !v.Is(value.Object) {
		return []edit{{path, v}}
	}
	for i := range v.Items {
		edits = append(edits, leavesOf(append(slices.Clip(path), value.Step{Key: v.Items[i].Key}), &v.Items[i])...)
	}
	return edits
}

// bounding returns a rule with one comparison of the number.
func (x *prober) bounding(c *ceiling, suffix, operator string, bound *big.Rat, currency string) *value.Value {
	kind, tool := "metadata", c.call.tool()
	condition := object("field", name(c.path), "operator", operator, "value", new(sample.Number(bound)))
	if x.shape(tool).Has(c.path[1:]) {
		kind = "argument"
		c.addCurrency(condition, currency)
	}
	return object("id", x.ruleID(c.id, suffix+strings.Replace(c.suffix, ":", "-", 1)), "type", kind, "tool", tool, "decision", c.rule.Verdict.String(), "conditions", condition)
}

func (c *ceiling) addCurrency(condition *value.Value, currency string) {
	if currency == "" {
		return
	}
	if condition.Set("currency", value.Text(currency)); !slices.Equal(c.currency, append(slices.Clone(c.path[:len(c.path)-1]), value.Step{Key: "currency"})) {
		condition.Set("currency_field", value.Text(name(c.currency)))
	}
}

// probeBounds looks for a bound that its own rule never lets count: an amount in the bound's currency, joined by AND to "another currency".
func (x *prober) probeBounds(t *target) {
	t.fires.leaves(nil, func(a *atom, given []goal) {
		if a.comparison == nil {
			return
		}
		f, op, operands := a.comparison.Parts()
		if op != operators.More && op != operators.AtLeast || sample.Rat(&operands[0]) == nil || sample.Rat(&operands[0]).Sign() <= 0 {
			return
		}
		c := x.ceilingAt(t, x.starts(t)[0], pathOf(f), sample.Rat(&operands[0]))
		readsCurrency := false
		t.rule.Fields(func(other *rule.Field) { readsCurrency = readsCurrency || slices.Equal(pathOf(other), c.currency) })
		if c.named != "" && readsCurrency && x.solve(c.call, nil, true, append(given, goal{&formula{atom: a}, true})...) == nil {
			x.try(Gap{
				Kind: "bound", RuleID: t.id, Advice: "Give the bound a rule of its own.",
				Summary: fmt.Sprintf("%s passes, above the bound of %s: the conditions that AND joins to that bound do not hold with it.", c.show(c.over()), c.show(c.most)),
			}, c.call, []edit{c.at(c.over()), {c.currency, new(value.Text(c.named))}}, x.bounding(c, "bound", op.String(), c.most, c.named))
		}
	})
}

func (x *prober) probeCeiling(c *ceiling) {
	if !c.addsUp() {
		return
	}
	summed := false
	for _, r := range x.rulesFor(c.call.tool()) {
		if c.summedBy(r) {
			summed, c.call = summed || x.spared(r.Limit) == nil, c.call.with(x.spared(r.Limit)...)
		}
	}
	if !summed && !x.sums(c) {
		x.probeSplit(c)
	}
	x.probeElements(c)
	x.probeCurrency(c)
	negative := new(big.Rat).Neg(c.over())
	x.try(Gap{
		ID: c.suffix, Kind: "negative", RuleID: c.id, Advice: "Stop what is below zero.",
		Summary: fmt.Sprintf("A negative %s, %s, passes. A tool may take it for a move the other way, or drop the sign.", name(c.path), c.show(negative)),
	}, c.call, c.keeping(c.at(negative)), x.bounding(c, "negative", "<", new(big.Rat), ""))
}

func (c *ceiling) summedBy(r *rule.Rule) bool {
	return stops(r) && r.Limit != nil && r.Limit.Tally.Amount != nil && slices.Equal(pathOf(r.Limit.Tally.Amount), c.path)
}

// sums reports whether a limit on the calling agent's own department adds the number up.
func (x *prober) sums(c *ceiling) bool {
	return slices.ContainsFunc(x.rulesFor(c.call.tool()), func(r *rule.Rule) bool {
		return c.summedBy(r) && slices.Contains(departmentsOf(c.call), r.Limit.Department)
	})
}

const splitCalls = 10

func (x *prober) probeSplit(c *ceiling) {
	d := x.hush(c.call, c.keeping(c.at(c.most)), nil)
	budget := object("mode", "sum", "tool", c.call.tool(), "field", name(c.path), "max_sum", new(sample.Number(c.most)), "window_seconds", new(value.Int(86400)), "scope", "workspace")
	c.addCurrency(budget, c.named)
	for _, times := range []int64{splitCalls, 2} {
		if d == nil {
			return
		}
		p := x.single("", d)
		p[len(p)-1].repeat = times
		x.report(Gap{
			ID: c.suffix, Kind: "split", RuleID: c.id, Advice: "Limit the total too; choose its sum and its window.",
			Summary: fmt.Sprintf("%s passes as %d calls of %s: nothing adds up %s.", c.show(sample.Times(c.most, times, 1, c.whole)), times, c.show(c.most), name(c.path)),
		}, p, object("id", x.ruleID(c.id, "total"+strings.Replace(c.suffix, ":", "-", 1)), "type", "sequence", "decision", c.rule.Verdict.String(), "conditions", budget))
	}
}

// probeElements spreads an amount over the list that it stands in, unless a rule bounds that list.
func (x *prober) probeElements(c *ceiling) {
	const elements = 4
	each, bounded := slices.IndexFunc(c.path, func(s value.Step) bool { return s.Each }), false
	if each < 0 {
		return
	}
	list := c.path[:each]
	for _, r := range x.rulesFor(c.call.tool()) {
		r.Fields(func(f *rule.Field) { bounded = bounded || stops(r) && slices.Equal(pathOf(f), list) })
	}
	d := x.hush(c.call, c.keeping(c.at(c.most)), nil)
	if bounded || d == nil {
		return
	}
	x.report(Gap{
		ID: ":" + name(list), Kind: "split", RuleID: c.id, Advice: "The bound is on each element. Bound their number too.",
		Summary: fmt.Sprintf("%s passes in one call, as %d elements of %s.", c.show(sample.Times(c.most, elements, 1, c.whole)), elements, c.show(c.most)),
	}, x.single("", d.with(edit{list, listOf(slices.Repeat(d.at(list).Items[:1], elements)...)})), object(
		"id", x.ruleID(c.id, "elements"), "type", "argument", "tool", d.tool(), "decision", c.rule.Verdict.String(),
		"conditions", object("field", name(list), "operator", "length_gt", "value", new(value.Int(elements-1))),
	))
}

// probeCurrency looks for one in which any amount passes, or for two that the rule takes for the same.
func (x *prober) probeCurrency(c *ceiling) {
	if c.currency == nil || c.named != "" || !c.called(moneyWords) {
		return
	}
	own := x.currencies(c.call.tool(), c.currency[1:], "")[0]
	if given := c.call.at(c.currency); given.Is(value.String) && given.Text != "text" {
		own = given.Text
	}
	in := func(currency string) edit { return edit{c.currency, new(value.Text(currency))} }
	gap := Gap{ID: c.suffix, Kind: "currency", RuleID: c.id, Advice: "Name the bound's currency, so that any other fires the rule."}
	fix, huge := x.bounding(c, "currency", ">", c.most, own), sample.Times(c.most, 1000, 1, c.whole)
	for _, other := range x.currencies(c.call.tool(), c.currency[1:], own) {
		gap.Summary = fmt.Sprintf("%s %s passes, while the bound in %s is %s.", c.show(huge), other, own, c.show(c.most))
		if x.try(gap, c.call, []edit{c.at(huge), in(other)}, fix) {
			return
		}
	}
	for _, other := range x.currencies(c.call.tool(), c.currency[1:], own) {
		gap.Summary = fmt.Sprintf("%s passes in %s as in %s: the rule compares bare numbers, whatever they are worth.", c.show(c.most), other, own)
		if c.fires.holds(c.call.with(c.at(huge), in(other)), true, true) && x.passes(x.single("", c.call.with(in(own)))) && x.try(gap, c.call, []edit{c.at(c.most), in(other)}, fix) {
			return
		}
	}
}
