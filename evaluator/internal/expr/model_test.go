package expr

import (
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
)

// The model writes a rule and works out its value in one go, with no parser. Its values are bool,
// string, *big.Rat, absent, and nil for unknown.
type absent struct{}

type term struct {
	text  string
	binds int
	value any
}

const (
	bindsOr = iota
	bindsAnd
	bindsNot
	bindsComparison
	bindsSum
	bindsProduct
	bindsAtom
)

// at brackets a term only where the language needs it, so that precedence is put to the test.
func (t term) at(binds int) string {
	if t.binds < binds {
		return "(" + t.text + ")"
	}
	return t.text
}

type model struct{ *rand.Rand }

func pick[T any](m model, from ...T) T { return from[m.IntN(len(from))] }

const modelNames = `{"a":3,"b":-0.25,"zero":0,"s":"3","yes":true,"no":false}`

func (m model) atom(numeric bool) term {
	atom := func(text string, value any) term { return term{text, bindsAtom, value} }
	if m.IntN(6) == 0 {
		return pick(m, atom("gone", absent{}), atom("s", "3"), atom("'3'", "3"), atom("'not a'", "not a"), atom("yes", true), atom("a", big.NewRat(3, 1)))
	} else if numeric {
		return pick(m, atom("a", big.NewRat(3, 1)), atom("b", big.NewRat(-1, 4)), atom("zero", new(big.Rat)), atom("3", big.NewRat(3, 1)), atom("0.1", big.NewRat(1, 10)), atom("-2", big.NewRat(-2, 1)))
	}
	return pick(m, atom("yes", true), atom("no", false), atom("true", true), atom("false", false))
}

func (m model) number(depth int) term {
	if depth == 0 || m.IntN(3) == 0 {
		return m.atom(true)
	}
	a, b, op := m.number(depth-1), m.number(depth-1), pick(m, "+", "-", "*", "/")
	t := term{binds: bindsSum + strings.Index("+-*/", op)/2}
	t.text = a.at(t.binds) + " " + op + " " + b.at(t.binds+1)
	x, _ := a.value.(*big.Rat)
	if y, _ := b.value.(*big.Rat); x != nil && y != nil && (op != "/" || y.Sign() != 0) {
		t.value = map[string]func(z, x, y *big.Rat) *big.Rat{"+": (*big.Rat).Add, "-": (*big.Rat).Sub, "*": (*big.Rat).Mul, "/": (*big.Rat).Quo}[op](new(big.Rat), x, y)
	}
	return t
}

func modelCompare(op string, a, b any) any {
	var sign int
	switch x := a.(type) {
	case *big.Rat:
		y, same := b.(*big.Rat)
		if !same {
			return nil
		}
		sign = x.Cmp(y)
	case string:
		y, same := b.(string)
		if !same {
			return nil
		}
		sign = strings.Compare(x, y)
	case bool:
		if y, same := b.(bool); same && (op == "==" || op == "!=") {
			return (x == y) == (op == "==")
		}
		return nil
	default:
		return nil
	}
	return map[string]bool{"==": sign == 0, "!=": sign != 0, "<": sign < 0, "<=": sign <= 0, ">": sign > 0, ">=": sign >= 0}[op]
}

// As ranks from false through unknown to true, "and" is the least of two and "or" the greatest.
var byRank = []any{false, nil, true}

func rank(v any) int {
	switch v {
	case false:
		return 0
	case true:
		return 2
	}
	return 1
}

func (m model) condition(depth int) term {
	if depth == 0 {
		return m.atom(false)
	}
	switch m.IntN(7) {
	case 0:
		a, b := m.condition(depth-1), m.condition(depth-1)
		return term{a.at(bindsOr) + pick(m, " or ", " || ") + b.at(bindsOr), bindsOr, byRank[max(rank(a.value), rank(b.value))]}
	case 1:
		a, b := m.condition(depth-1), m.condition(depth-1)
		return term{a.at(bindsAnd) + pick(m, " and ", "&&") + b.at(bindsAnd), bindsAnd, byRank[min(rank(a.value), rank(b.value))]}
	case 2:
		a := m.condition(depth - 1)
		return pick(m, term{"not " + a.at(bindsNot), bindsNot, byRank[2-rank(a.value)]}, term{"!(" + a.text + ")", bindsAtom, byRank[2-rank(a.value)]})
	case 3:
		a, b, c := m.number(depth-1), m.number(1), m.number(0)
		found, list := max(rank(modelCompare("==", a.value, b.value)), rank(modelCompare("==", a.value, c.value))), "in ["+b.text+", "+c.text+"]"
		return pick(m, term{a.text + " " + list, bindsComparison, byRank[found]}, term{a.text + " not " + list, bindsComparison, byRank[2-found]})
	case 4:
		a, op := m.number(1), pick(m, "==", "!=")
		if a.value == nil {
			return term{a.text + op + "null", bindsComparison, nil}
		}
		return term{a.text + op + "null", bindsComparison, (a.value == absent{}) == (op == "==")}
	}
	side := pick(m, m.number, m.number, m.condition)
	a, b, op := side(depth-1), side(depth-1), pick(m, "==", "!=", "<", "<=", ">", ">=")
	return term{a.at(bindsSum) + " " + op + " " + b.at(bindsSum), bindsComparison, modelCompare(op, a.value, b.value)}
}

// hiding makes the names with one first letter unknown.
type hiding struct {
	Names
	letter byte
}

func (h hiding) Read(path []string) Value {
	if path[0][0] == h.letter {
		return Value{}
	}
	return h.Names.Read(path)
}

func TestAgainstAModel(t *testing.T) {
	m, names, seen := model{rand.New(rand.NewPCG(5, 1))}, namesOf(t, modelNames), map[string]int{}
	for range 4000 {
		rule := m.condition(1 + m.IntN(4))
		n, err := Parse(rule.text)
		if err != nil {
			t.Fatalf("%s: %v", rule.text, err)
		}
		got, want := truth(n.Eval(names)), []string{"false", "unknown", "true"}[rank(rule.value)]
		if seen[want]++; got != want {
			t.Fatalf("%s is %s, and the model says %s", rule.text, got, want)
		}
		if early := truth(n.Eval(hiding{names, "abgy"[m.IntN(4)]})); early != "unknown" && early != want {
			t.Fatalf("%s is %s, but %s while a name is unknown", rule.text, want, early)
		}
	}
	if min(seen["true"], seen["false"], seen["unknown"]) < 500 {
		t.Errorf("the rules are lopsided: %v", seen)
	}
}
