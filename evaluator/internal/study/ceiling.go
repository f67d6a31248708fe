package study

import (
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
	suffix   string     // of its gaps' ids, unless it is its rule's first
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
			if c := x.ceilingAt(t, below.draft, path, most); t.fires.holds(above.with(c.at(sample.Times(most, 1000, 1, c.whole))), true, true) && !x.passes(x.single("", above.draft)) {
				found = append(found, c)
			}
		}
	}
	return found
}
