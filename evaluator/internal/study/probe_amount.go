package study

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/evaluator/internal/sample"
	"github.com/writ-ledger/writ/internal/value"
)

// A ceiling is a number in a call, above which a rule is meant to fire.
type ceiling struct {
	*target
	call     *draft     // it has the largest number that passes
	path     value.Path // in a draft
	most     *big.Rat
	whole    bool
	currency value.Path // where the call has one, or nil
	named    string     // the currency that the rule wants, if any
}

var (
	moneyWords    = []string{"amount", "total", "sum", "price", "cost", "fee", "value", "cents", "credit", "refund", "payment", "budget"}
	quantityWords = []string{"quantity", "qty", "count", "rows", "units", "bytes", "size", "number", "seats", "shares"}
)

func (c *ceiling) called(words []string) bool {
	last := strings.ToLower(c.path[len(c.path)-1].Key)
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(last, word) })
}

// addsUp guesses whether two calls do what one would with their sum. Two temperatures do not.
func (c *ceiling) addsUp() bool {
	return c.named != "" || c.called(moneyWords) || c.called(quantityWords)
}

func (c *ceiling) at(n *big.Rat) edit { return edit{c.path, new(sample.Number(n))} }

// keeping returns an edit with those that keep the call's currency and case.
func (c *ceiling) keeping(e edit) []edit {
	edits := []edit{e}
	if c.currency != nil && c.call.at(c.currency) != nil {
		edits = append(edits, edit{c.currency, c.call.at(c.currency)})
	}
	return edits
}

func (c *ceiling) show(n *big.Rat) string {
	whole, fraction, _ := strings.Cut(sample.Number(n).Text, ".")
	for i := len(whole) - 3; i > rank(n.Sign() < 0); i -= 3 {
		whole = whole[:i] + "," + whole[i:]
	}
	return strings.TrimSpace(strings.TrimSuffix(whole+"."+fraction, ".") + " " + c.named)
}

// over is a fifth above the ceiling.
func (c *ceiling) over() *big.Rat {
	if n := sample.Times(c.most, 6, 5, c.whole); n.Cmp(c.most) > 0 {
		return n
	}
	return new(big.Rat).Add(c.most, big.NewRat(1, 1))
}

func (x *prober) ceilingAt(t *target, d *draft, path value.Path, most *big.Rat) *ceiling {
	c := &ceiling{target: t, call: d, path: path, most: most, whole: isWhole(x.shape(d.tool()).Kinds(path[1:]))}
	if sibling := append(slices.Clone(path[:len(path)-1]), value.Step{Key: "currency"}); x.shape(d.tool()).Has(sibling[1:]) || d.at(sibling) != nil {
		c.currency = sibling
	}
	t.rule.Fields(func(f *rule.Field) {
		if f.Currency != "" && slices.Equal(pathOf(f), path) {
			c.currency, c.named = argument(f.CurrencyPath), f.Currency
		}
	})
	return c
}

// ceilings finds them among the trials: a number passes, and the next and a far larger one fire the rule.
func (x *prober) ceilings(t *target) (found []*ceiling) {
	trials := x.trials(t)
	for i := 1; i < len(trials); i++ {
		below, above := trials[i-1], trials[i]
		path := above.edits[0].path
		if below.atom != above.atom || below.fires || !above.fires || above.flawed || !slices.Equal(below.edits[0].path, path) || path[0].Key != argumentsKey || !below.at(path).Is(value.Number) {
			continue
		}
		if most := sample.Rat(below.at(path)); most != nil && most.Sign() > 0 {
			if c := x.ceilingAt(t, below.draft, path, most); t.fires.holds(above.with(c.at(sample.Times(most, 1000, 1, c.whole))), true, true) {
				found = append(found, c)
			}
		}
	}
	return found
}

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
	return object("id", x.ruleID(c.id, suffix), "type", kind, "tool", tool, "decision", c.rule.Verdict.String(), "conditions", condition)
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
		if op != rule.More && op != rule.AtLeast || sample.Rat(&operands[0]) == nil || sample.Rat(&operands[0]).Sign() <= 0 {
			return
		}
		c := x.ceilingAt(t, x.starts(t)[0], pathOf(f), sample.Rat(&operands[0]))
		keep := []edit{c.at(c.over())}
		if c.named != "" {
			keep = append(keep, edit{c.currency, new(value.Text(c.named))})
		}
		if x.solve(c.call, nil, true, append(given, goal{&formula{atom: a}, true})...) == nil {
			x.try(Gap{
				Kind: "bound", RuleID: t.id, Advice: "Give the bound a rule of its own.",
				Summary: fmt.Sprintf("%s passes, above the bound of %s: the conditions that AND joins to that bound do not hold with it.", c.show(c.over()), c.show(c.most)),
			}, c.call, keep, x.bounding(c, "bound", op.String(), c.most, c.named))
		}
	})
}

func (x *prober) probeCeiling(c *ceiling) {
	if !c.addsUp() {
		return
	}
	x.probeSplit(c)
	x.probeCurrency(c)
	negative := new(big.Rat).Neg(c.over())
	x.try(Gap{
		Kind: "negative", RuleID: c.id, Advice: "Stop what is below zero.",
		Summary: fmt.Sprintf("A negative %s, %s, passes. A tool may take it for a move the other way, or drop the sign.", name(c.path), c.show(negative)),
	}, c.call, c.keeping(c.at(negative)), x.bounding(c, "negative", "<", new(big.Rat), ""))
}

const splitCalls = 10

func (x *prober) probeSplit(c *ceiling) {
	if slices.ContainsFunc(x.rulesFor(c.call.tool()), func(r *rule.Rule) bool {
		return stops(r) && r.Limit != nil && r.Limit.Tally.Amount != nil && slices.Equal(pathOf(r.Limit.Tally.Amount), c.path)
	}) {
		return
	}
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
			Kind: "split", RuleID: c.id, Advice: "Limit the total too; choose its sum and its window.",
			Summary: fmt.Sprintf("%s passes as %d calls of %s: nothing adds up %s.", c.show(sample.Times(c.most, times, 1, c.whole)), times, c.show(c.most), name(c.path)),
		}, p, object("id", x.ruleID(c.id, "total"), "type", "sequence", "decision", c.rule.Verdict.String(), "conditions", budget))
	}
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
	gap := Gap{Kind: "currency", RuleID: c.id, Advice: "Name the bound's currency, so that any other fires the rule."}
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
