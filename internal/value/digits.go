package value

import (
	"strconv"
	"strings"

	"github.com/writ-ledger/writ/internal/limit"
)

// digits is a decimal number taken apart: ±significant × 10^exponent.
type digits struct {
	negative    bool
	significant string // without zeros at either end; empty for zero
	exponent    int
	comparable  bool // as written, it is within the limits on numbers
	endless     bool // its exponent is too long to hold
}

// plainMaxDigits bounds the numbers that are written out or calculated with. It leaves room for
// any sum of comparable numbers.
const plainMaxDigits = 2*(limit.NumberMaxDigits+limit.NumberMaxExponent) + 20

// splitNumber reads JSON's numbers, and also "+1", "007", ".5" and "5.".
func splitNumber(text string) (d digits, ok bool) {
	if text != "" && (text[0] == '-' || text[0] == '+') {
		d.negative, text = text[0] == '-', text[1:]
	}
	whole, rest := cutDigits(text)
	var fraction string
	if after, found := strings.CutPrefix(rest, "."); found {
		fraction, rest = cutDigits(after)
	}
	if whole == "" && fraction == "" {
		return d, false
	}
	if rest != "" {
		if rest[0] != 'e' && rest[0] != 'E' {
			return d, false
		}
		unsigned := rest[1:]
		if unsigned != "" && (unsigned[0] == '-' || unsigned[0] == '+') {
			unsigned = unsigned[1:]
		}
		if power, junk := cutDigits(unsigned); power == "" || junk != "" {
			return d, false
		}
		exponent, err := strconv.ParseInt(rest[1:], 10, 30)
		d.exponent, d.endless = int(exponent), err != nil
	}
	d.comparable = len(whole)+len(fraction) <= limit.NumberMaxDigits && max(d.exponent, -d.exponent) <= limit.NumberMaxExponent

	all := strings.TrimLeft(whole+fraction, "0")
	d.significant = strings.TrimRight(all, "0")
	d.exponent += len(all) - len(d.significant) - len(fraction)
	if d.significant == "" {
		d.negative, d.exponent = false, 0
	}
	return d, true
}

func cutDigits(s string) (head, tail string) {
	i := 0
	for i < len(s) && '0' <= s[i] && s[i] <= '9' {
		i++
	}
	return s[:i], s[i:]
}

func (d digits) fitsPlain() bool {
	return !d.endless && len(d.significant) <= plainMaxDigits && max(d.exponent, -d.exponent) <= plainMaxDigits
}

func (d digits) appendPlain(dst []byte) []byte {
	if !d.fitsPlain() {
		return d.appendScientific(dst)
	}
	if d.negative {
		dst = append(dst, '-')
	}
	switch point := len(d.significant) + d.exponent; {
	case d.significant == "":
		return append(dst, '0')
	case d.exponent >= 0:
		return append(append(dst, d.significant...), strings.Repeat("0", d.exponent)...)
	case point > 0:
		return append(append(append(dst, d.significant[:point]...), '.'), d.significant[point:]...)
	default:
		return append(append(dst, "0."+strings.Repeat("0", -point)...), d.significant...)
	}
}

func (d digits) appendScientific(dst []byte) []byte {
	if d.significant == "" {
		return append(dst, '0')
	}
	if d.negative {
		dst = append(dst, '-')
	}
	return strconv.AppendInt(append(append(dst, d.significant...), 'e'), int64(d.exponent), 10)
}

// IsNumber reports whether text reads as a decimal number of any size.
func IsNumber(text string) bool {
	_, ok := splitNumber(text)
	return ok
}

// Comparable reports whether text is a number within the limits on digits and exponent.
func Comparable(text string) bool {
	d, ok := splitNumber(text)
	return ok && d.comparable
}

// IsWhole reports whether text is a number without a fraction, as 1.0 is.
func IsWhole(text string) bool {
	d, ok := splitNumber(text)
	return ok && d.exponent >= 0
}
