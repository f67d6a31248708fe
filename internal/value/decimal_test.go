package value

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
)

// randomNumber favours the sizes at which a Decimal changes its form.
func randomNumber(g *rand.Rand) string {
	digits := func(counts ...int) string {
		text := make([]byte, counts[g.IntN(len(counts))])
		for i := range text {
			text[i] = "0099123456789"[g.IntN(13)]
		}
		return string(text)
	}
	text := strings.TrimLeft(digits(1, 2, 5, 11, 12, 13, 18, 19, 30), "0")
	if text == "" {
		text = "0"
	}
	if g.IntN(2) == 0 {
		text += "." + digits(1, 2, 6, 7, 20)
	}
	if g.IntN(4) == 0 {
		text += fmt.Sprintf("e%d", g.IntN(41)-20)
	}
	if g.IntN(3) == 0 {
		text = "-" + text
	}
	return text
}

func exact(t *testing.T, text string) *big.Rat {
	t.Helper()
	r, ok := new(big.Rat).SetString(text)
	if !ok {
		t.Fatalf("%q is not a number", text)
	}
	return r
}

func plain(r *big.Rat) string {
	return strings.TrimSuffix(strings.TrimRight(r.FloatString(60), "0"), ".")
}

func TestDecimalAgreesWithFractions(t *testing.T) {
	g := rand.New(rand.NewPCG(1, 1))
	for range 10_000 {
		x, y := randomNumber(g), randomNumber(g)
		a, okA := ParseComparable(x)
		b, okB := ParseDecimal(y)
		if !okA || !okB {
			t.Fatalf("%s or %s was refused", x, y)
		}
		p, q := exact(t, x), exact(t, y)
		got := fmt.Sprint(a, a.Cmp(b), a.Sign(), a.IsWhole(), IsWhole(x), a.Add(b), a.Sub(b), a.Add(b).Sub(b).Cmp(a))
		want := fmt.Sprintln(plain(p), p.Cmp(q), p.Sign(), p.IsInt(), p.IsInt(), plain(new(big.Rat).Add(p, q)), plain(new(big.Rat).Sub(p, q)), 0)
		if got+"\n" != want {
			t.Fatalf("%s and %s:\n got %s\nwant %s", x, y, got, want)
		}
	}
}

func TestSumsNeitherDriftNorOverflow(t *testing.T) {
	for term, want := range map[string]string{"0.1": "100", "999999999999.999999": "999999999999999.999", "-1e-9": "-0.000001"} {
		d, _ := ParseDecimal(term)
		var sum Decimal
		for range 1000 {
			sum = sum.Add(d)
		}
		if sum.String() != want {
			t.Errorf("1000 × %s = %s, want %s", term, sum, want)
		}
	}
}

func TestLimitsOnNumbers(t *testing.T) {
	for text, want := range map[string]bool{
		strings.Repeat("9", 100): true, strings.Repeat("9", 101): false, "0." + strings.Repeat("1", 100): false,
		"1e400": true, "1e401": false, "1E-400": true, "1e-401": false, "1e99999999999999999999": false,
		"+1": true, "007": true, ".5": true, "5.": true,
		"": false, ".": false, "-": false, "1e": false, "1e+": false, "1.2.3": false, "0x10": false, "1_0": false, "NaN": false, "1 0": false,
	} {
		if _, got := ParseComparable(text); got != want || Comparable(text) != want {
			t.Errorf("%q: parsed %t, comparable %t, want %t", text, got, Comparable(text), want)
		}
	}
}

func TestTheWidestSumSurvivesJSON(t *testing.T) {
	large, _ := ParseComparable(strings.Repeat("9", 100) + "e400")
	small, _ := ParseComparable("." + strings.Repeat("9", 100) + "e-400")
	sum := large.Add(large).Add(small)
	text, _ := sum.MarshalJSON()
	var back Decimal
	if err := back.UnmarshalJSON(text); err != nil || back.Cmp(sum) != 0 {
		t.Errorf("read back %s, %v", back, err)
	}
	if err := back.UnmarshalJSON([]byte(`"1"`)); err == nil {
		t.Error("a string was read as a number")
	}
}

func TestDecimalOf(t *testing.T) {
	for _, n := range []int64{0, -1, 1e12 - 1, 1e12, -1e12, 1<<63 - 1, -1 << 63} {
		d := DecimalOf(n)
		got, small := d.Int()
		if d.String() != fmt.Sprint(n) || small != (-1e12 < n && n < 1e12) || small && got != n {
			t.Errorf("DecimalOf(%d) = %s; Int gives %d, %t", n, d, got, small)
		}
	}
}
