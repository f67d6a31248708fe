package expr

import (
	"errors"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/internal/value"
)

type document struct{ *value.Value }

func (d document) Read(path []string) Value { return At(d.Value, path) }

func namesOf(t testing.TB, text string) document {
	t.Helper()
	tree, err := value.Parse([]byte(text), 8)
	if err != nil {
		t.Fatal(err)
	}
	return document{&tree}
}

func truth(v Value) string {
	switch {
	case v.Is(true):
		return "true"
	case v.Is(false):
		return "false"
	}
	return "unknown"
}

const sample = `{"n":7,"half":0.5,"s":"Kim","yes":true,"none":null,"tags":["a","b"],"big":9007199254740993,"huge":1e400,"wild":1e999,
	"o":{"in":1,"not":2,"a-b":3},"Rows":1}`

var meanings = map[string][]string{
	"true": {
		"n / 2 == 3.5", "n + half == 7.5", "0.1 + 0.2 == 0.3", "1 / 3 * 3 == 1", "n % 4 == 3", "-n % 4 == -3", "7.5 % 2 == 1.5", "n-1 == 6", "n - -1 == 8",
		"2 + 3 * 4 == 14", "1e3 == 1000", ".5 == half", "big > 9007199254740992", "99999999999999999999 > big",
		"not n == 8", "not n == 8 and yes", "not not yes", "NOT false AND True", "!(n == 8) && (yes || false)", "false and false or true", "not (yes and false)",
		"s == 'Kim'", "s != 'kim'", `s != "Kim "`, "'not and or' != s", `'it\'s' == "it's"`, `r'\d' == '\\d'`, `'''a'b''' == "a'b"`, "'2026-01-05' < '2026-02-01'",
		"'a' in tags", "'c' not in tags", "n + 1 not in [7] and yes", "not 'a' not in tags", "7 in ['x', 7.0]", "tags == ['a', 'b']", "[not yes, yes] == [false, true]",
		"gone == null", "none == null", "null != n", "none.deeper == null", "gone in [null]", "o != null", "o.in + o.not == o.`a-b`",
		"gone == 1 or yes", "yes or 1 / 0 == 1", "n\n  > 6",
	},
	"false": {"not n == 7", "not n == 7 and gone == 1", "gone == 1 and false", "n == null", "n + 1 == null", "'A' in tags", "1 in []", "tags == ['a']"},
	"unknown": {
		"gone == 1", "gone != 1", "gone == gone", "not gone", "not gone == 1", "gone == 1 or false", "gone == 1 and yes", "gone + 1 == null", "gone in []", "gone not in tags",
		"'7' == n", "'7' != n", "yes == 1", "s > 1", "yes > false", "n > null", "n / 0 == 1", "n % 0 != 1", "s + s == 'KimKim'", "!n == 8", "n", "n and yes",
		"8 in ['x', 7]", "'K' in s", "n.deeper == null", "o == o", "wild > 0", "wild == null", "rows == null", "rows == 1", "huge * huge * huge * huge * huge * huge * huge > 0",
	},
}

func TestMeanings(t *testing.T) {
	names := namesOf(t, sample)
	for want, rules := range meanings {
		for _, rule := range rules {
			if n, err := Parse(rule); err != nil {
				t.Errorf("%s: %v", rule, err)
			} else if got := truth(n.Eval(names)); got != want {
				t.Errorf("%s is %s, want %s", rule, got, want)
			}
		}
	}
}

var refusals = map[string]string{
	"size(a) > 1": `call of "size"`, "a.all(r, r > 1)": `call of "all"`, "has(a.b)": `call of "has"`, "s.startsWith('x')": "call of", "a ? b : c": "conditional",
	"a._b == 1": `private name "_b"`, "__import__": "private name", "a.`_b` == 1": "private name", "a[0] == 1": "index", "{'a': 1} == a": "mapping", "T{a: 1}": "mapping",
	"(a + b).c": "a dot after", ".a.b": "a dot before",
}

var mistakes = map[string]string{
	"": "ends too early", "a >": "ends too early", "not": "ends too early", "(not a": "ends too early", "not a) or (b": "closes nothing", "a b": `at "b"`, "a and or b": `at "or"`,
	"a = 1": "==", "1 < a < 5": "join the two", "a // 2 == 1": "no operator //", "a == 'x": "never closed", "a > 1_000": "not a number", "a in [1,000]": "not a number",
	"a > 0x10": "not a number", "a > 1e999": "not a number", "lambda x: x": `at "x"`, "[x for x in a]": `at "for"`, "a == b'x'": "cannot be read", `a == 'C:\dir'`: "backslash",
	"'é' == é": `at "é"`, strings.Repeat("(", 200) + "a" + strings.Repeat(")", 200): "deeper", strings.Repeat("a or ", 1000) + "a": "longer",
}

func TestRefusals(t *testing.T) {
	for outside, table := range map[bool]map[string]string{true: refusals, false: mistakes} {
		for rule, want := range table {
			if _, err := Parse(rule); err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, ErrSubset) != outside {
				t.Errorf("%.40s: got %v, want %q", rule, err, want)
			}
		}
	}
}

// Whatever is accepted holds no private name and can be run, and "not" before it turns it round.
func FuzzParse(f *testing.F) {
	for _, rules := range meanings {
		for _, rule := range rules {
			f.Add(rule)
		}
	}
	for _, table := range []map[string]string{refusals, mistakes} {
		for rule := range table {
			f.Add(rule)
		}
	}
	names := namesOf(f, sample)
	opposite := map[string]string{"true": "false", "false": "true", "unknown": "unknown"}
	f.Fuzz(func(t *testing.T, rule string) {
		n, err := Parse(rule)
		if err != nil {
			return
		}
		for part := range n.All() {
			for _, key := range part.Path {
				if key == "" || key[0] == '_' {
					t.Fatalf("it reads the name %q", part.Dotted())
				}
			}
		}
		negated, err := Parse("not (" + rule + ")")
		if err != nil {
			if !strings.Contains(err.Error(), "limit") {
				t.Fatalf("its negation is refused: %v", err)
			}
			return
		}
		if is, negation := truth(n.Eval(names)), truth(negated.Eval(names)); opposite[is] != negation {
			t.Fatalf("it is %s, and its negation %s", is, negation)
		}
	})
}
