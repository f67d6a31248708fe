package value

import (
	"math/big"
	"slices"
	"strings"
	"testing"
)

func FuzzDecimalAgreesWithBigRat(f *testing.F) {
	for _, seed := range []string{"0", "-0.0", "12.50", "999999999999.999999", "1e12", "0.0000001", "+.5E-3", "007.", "1e400", "1e99999999999"} {
		f.Add(seed, "0.000001")
	}
	f.Fuzz(func(t *testing.T, first, second string) {
		read := func(text string) (Decimal, *big.Rat) {
			d, ok := ParseDecimal(text)
			if _, comparable := ParseComparable(text); comparable && !ok {
				t.Fatalf("%q is taken from a caller, and could not be read again", text)
			}
			want := new(big.Rat)
			if !ok {
				return Decimal{}, want
			} else if mantissa, _, _ := strings.Cut(strings.ToLower(text), "e"); strings.Trim(mantissa, "+-.0") != "" { // zero may have any exponent
				want.SetString(text)
			}
			if again, ok := ParseDecimal(d.String()); Fraction(d).Cmp(want) != 0 || !ok || again.Cmp(d) != 0 || d.IsWhole() != want.IsInt() {
				t.Fatalf("%q is read as %s", text, d)
			}
			return d, want
		}
		a, x := read(first)
		b, y := read(second)
		if a.Cmp(b) != x.Cmp(y) || Fraction(a.Add(b)).Cmp(new(big.Rat).Add(x, y)) != 0 || Fraction(a.Sub(b)).Cmp(new(big.Rat).Sub(x, y)) != 0 {
			t.Fatalf("%s and %s compare as %d, add up to %s and differ by %s", a, b, a.Cmp(b), a.Add(b), a.Sub(b))
		}
	})
}

func FuzzPath(f *testing.F) {
	for _, seed := range []string{"beneficiary.iban", "items[].amount", "a[][]", `a\.b.c\[\\`, `a\`, "a..b", "a[0]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if child, err := ParsePath(Child("a", text)); text != "" && (err != nil || !slices.Equal(child, Path{{Key: "a"}, {Key: text}})) {
			t.Fatalf("as a key it comes back as %#v, %v", child, err)
		}
		if path, err := ParsePath(text); err == nil {
			if again, err := ParsePath(path.String()); err != nil || !slices.Equal(again, path) {
				t.Fatalf("%#v reads back as %#v, %v", path, again, err)
			}
		}
	})
}
