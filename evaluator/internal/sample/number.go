// Package sample makes up values: near a bound, for a schema, and for a pattern. The same input
// always gives the same values.
package sample

import (
	"math/big"

	"github.com/writ-ledger/writ/internal/value"
)

// Number returns n, which must have a decimal expansion that ends.
func Number(n *big.Rat) value.Value {
	places, _ := n.FloatPrec()
	return value.Value{Kind: value.Number, Text: n.FloatString(places)}
}

// Rat returns the number that v is or reads as, or nil. The caller may change it.
func Rat(v *value.Value) *big.Rat {
	if !v.Is(value.Number|value.String) || !value.Comparable(v.Text) {
		return nil
	}
	d, _ := value.ParseComparable(v.Text)
	return new(big.Rat).Set(value.Fraction(d))
}

// Unit is the least step worth taking from n: 1 for a whole number, and else a cent, or one place more than n has.
func Unit(n *big.Rat, whole bool) *big.Rat {
	if whole {
		return big.NewRat(1, 1)
	}
	places, _ := n.FloatPrec()
	return new(big.Rat).SetFrac(big.NewInt(1), new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(min(max(places+1, 2), 40))), nil))
}

// Floor returns the largest multiple of unit that is not above n.
func Floor(n, unit *big.Rat) *big.Rat {
	q := new(big.Rat).Quo(n, unit)
	return q.Mul(q.SetInt(new(big.Int).Div(q.Num(), q.Denom())), unit)
}

// Around returns a bound with its neighbours, in rising order.
func Around(bound *big.Rat, whole bool) (near []value.Value) {
	unit := Unit(bound, whole)
	at := Floor(bound, unit)
	if at.Cmp(bound) == 0 {
		near = append(near, Number(new(big.Rat).Sub(at, unit)))
	}
	return append(near, Number(at), Number(new(big.Rat).Add(at, unit)))
}

// Times returns n × numerator / denominator, rounded down to a unit.
func Times(n *big.Rat, numerator, denominator int64, whole bool) *big.Rat {
	return Floor(new(big.Rat).Mul(n, big.NewRat(numerator, denominator)), Unit(n, whole))
}
