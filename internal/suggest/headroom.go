package suggest

import (
	"math/big"

	"github.com/writ-ledger/writ/internal/value"
)

// The next sample beats the largest of n about one time in n. So a few samples get a wider margin.
const (
	thinBelowSamples = 20
	thinFactor       = 4
)

// A small count moves in steps that are large beside any margin.
const countMinRoom = 2

// above returns a round number, at least the margin above a size that is not negative. If room is not
// zero, it is whole and at least that far above.
func (d *Draft) above(size value.Decimal, samples, room int64) value.Decimal {
	margin := d.options.Margin
	if margin == 0 {
		return size
	} else if samples < thinBelowSamples {
		margin *= thinFactor
	}
	bound := scaled(size, 100+margin)
	if room > 0 {
		bound = roundUp(bound, big.NewRat(1, 1))
		if least := size.Add(value.DecimalOf(room)); bound.Cmp(least) < 0 {
			bound = least
		}
	}
	if bound.Sign() == 0 {
		return bound
	}
	// Two digits say all that a margin can.
	step, exact, ten := big.NewRat(1, 1), value.Fraction(bound), big.NewRat(10, 1)
	for new(big.Rat).Quo(exact, step).Cmp(big.NewRat(100, 1)) >= 0 {
		step.Mul(step, ten)
	}
	for new(big.Rat).Quo(exact, step).Cmp(ten) < 0 {
		step.Quo(step, ten)
	}
	return roundUp(bound, step)
}

func roundUp(d value.Decimal, step *big.Rat) value.Decimal {
	steps := new(big.Rat).Quo(value.Fraction(d), step)
	whole, rest := new(big.Int).QuoRem(steps.Num(), steps.Denom(), new(big.Int))
	if rest.Sign() > 0 {
		whole.Add(whole, big.NewInt(1))
	}
	return value.FromFraction(steps.Mul(steps.SetInt(whole), step))
}
