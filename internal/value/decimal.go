package value

import (
	"cmp"
	"fmt"
	"math/big"
	"strconv"
)

// A Decimal is an exact number. Everyday amounts are held as a count of millionths and cost no
// allocation; all others are held as a fraction. The zero value is 0.
type Decimal struct {
	millionths int64
	rat        *big.Rat // never modified; set only when millionths cannot hold the number
}

const (
	scaleDigits    = 6
	scale          = 1_000_000
	smallMaxDigits = 18
	smallBound     = 1_000_000_000_000_000_000 // two numbers below it add without overflow
)

// DecimalOf returns n as a Decimal.
func DecimalOf(n int64) Decimal {
	if -smallBound/scale < n && n < smallBound/scale {
		return Decimal{millionths: n * scale}
	}
	return Decimal{rat: new(big.Rat).SetInt64(n)}
}

// ParseDecimal reads a number that Writ has accepted before, such as a bound in a ratified
// policy or a sum.
func ParseDecimal(text string) (Decimal, bool) {
	if d, ok := parseEveryday(text); ok {
		return d, true
	}
	d, ok := splitNumber(text)
	if !ok || !d.fitsPlain() {
		return Decimal{}, false
	}
	return d.decimal(), true
}

// ParseComparable reads a number from a caller. It fails past the limits on numbers.
func ParseComparable(text string) (Decimal, bool) {
	if d, ok := parseEveryday(text); ok {
		return d, true
	}
	d, ok := splitNumber(text)
	if !ok || !d.comparable {
		return Decimal{}, false
	}
	return d.decimal(), true
}

// parseEveryday reads short unsigned numbers without an exponent, which nearly all are.
func parseEveryday(text string) (Decimal, bool) {
	if text == "" || text == "." || len(text) > smallMaxDigits-scaleDigits {
		return Decimal{}, false
	}
	var n int64
	unit, point := int64(scale), false
	for i := range len(text) {
		switch c := text[i]; {
		case c == '.' && !point:
			point = true
		case c < '0' || c > '9' || unit == 1:
			return Decimal{}, false
		default:
			n = n*10 + int64(c-'0')
			if point {
				unit /= 10
			}
		}
	}
	return Decimal{millionths: n * unit}, true
}

func (d digits) decimal() Decimal {
	if shift := d.exponent + scaleDigits; shift >= 0 && len(d.significant)+shift <= smallMaxDigits {
		n, _ := strconv.ParseInt(cmp.Or(d.significant, "0"), 10, 64)
		for range shift {
			n *= 10
		}
		if d.negative {
			n = -n
		}
		return Decimal{millionths: n}
	}
	rat, _ := new(big.Rat).SetString(string(d.appendScientific(nil)))
	return Decimal{rat: rat}
}

func (d Decimal) fraction() *big.Rat {
	if d.rat != nil {
		return d.rat
	}
	return big.NewRat(d.millionths, scale)
}

// Cmp returns -1, 0 or 1 as d is less than, equal to or more than e.
func (d Decimal) Cmp(e Decimal) int {
	if d.rat == nil && e.rat == nil {
		return cmp.Compare(d.millionths, e.millionths)
	}
	return d.fraction().Cmp(e.fraction())
}

// Sign returns -1, 0 or 1.
func (d Decimal) Sign() int {
	if d.rat != nil {
		return d.rat.Sign()
	}
	return cmp.Compare(d.millionths, 0)
}

// IsWhole reports whether d has no fraction.
func (d Decimal) IsWhole() bool {
	if d.rat != nil {
		return d.rat.IsInt()
	}
	return d.millionths%scale == 0
}

// Int returns d if it is whole and below 10^12 in size.
func (d Decimal) Int() (int64, bool) { return d.millionths / scale, d.rat == nil && d.IsWhole() }

// Add returns d + e.
func (d Decimal) Add(e Decimal) Decimal {
	if sum := d.millionths + e.millionths; d.rat == nil && e.rat == nil && -smallBound < sum && sum < smallBound {
		return Decimal{millionths: sum}
	}
	return FromFraction(new(big.Rat).Add(d.fraction(), e.fraction()))
}

// Fraction returns d in a form that can be multiplied and divided. It must not be changed.
func Fraction(d Decimal) *big.Rat { return d.fraction() }

// Millionths returns d as a count of them, if it is held so.
func Millionths(d Decimal) (int64, bool) { return d.millionths, d.rat == nil }

// FromMillionths takes what Millionths gave.
func FromMillionths(n int64) Decimal { return Decimal{millionths: n} }

// FromFraction takes r over. Unless r has a decimal expansion that ends, the result cannot be printed exactly.
func FromFraction(r *big.Rat) Decimal {
	if scaled := new(big.Rat).Mul(r, big.NewRat(scale, 1)); scaled.IsInt() && scaled.Num().CmpAbs(big.NewInt(smallBound)) < 0 {
		return Decimal{millionths: scaled.Num().Int64()}
	}
	return Decimal{rat: r}
}

// Sub returns d − e.
func (d Decimal) Sub(e Decimal) Decimal {
	if e.rat != nil {
		return d.Add(Decimal{rat: new(big.Rat).Neg(e.rat)})
	}
	return d.Add(Decimal{millionths: -e.millionths})
}

// String returns d as a plain decimal without needless zeros.
func (d Decimal) String() string {
	if n, ok := d.Int(); ok {
		return strconv.FormatInt(n, 10)
	}
	if d.rat == nil {
		parts, _ := splitNumber(strconv.FormatInt(d.millionths, 10))
		parts.exponent -= scaleDigits
		return string(parts.appendPlain(nil))
	}
	places, _ := d.rat.FloatPrec()
	return d.rat.FloatString(places)
}

// MarshalJSON writes d as a JSON number, with every digit.
func (d Decimal) MarshalJSON() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalJSON reads a JSON number.
func (d *Decimal) UnmarshalJSON(text []byte) error {
	parsed, ok := ParseDecimal(string(text))
	if !ok {
		return fmt.Errorf("%s is not a number that Writ can hold", Quote(string(text)))
	}
	*d = parsed
	return nil
}

// Bits returns how many bits d takes, at most, as a fraction.
func Bits(d Decimal) int {
	if d.rat == nil {
		return 128
	}
	return d.rat.Num().BitLen() + d.rat.Denom().BitLen()
}
