package expr

import (
	"math/big"
	"strings"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

// Names gives each name its value.
type Names interface{ Read(path []string) Value }

// Eval works out an expression. It cannot fail.
func (n *Node) Eval(names Names) Value {
	switch n.Op {
	case Name:
		return names.Read(n.Path)
	case Null:
		return Value{kind: null}
	case Bool:
		return OfBool(n.Text == "true")
	case Number:
		return ofDigits(n.Text)
	case Text:
		return OfText(n.Text)
	case List:
		v := Value{kind: list, items: make([]Value, len(n.Args))}
		for i, arg := range n.Args {
			v.items[i] = arg.Eval(names)
		}
		return v
	case Not:
		return not(n.Args[0].Eval(names))
	case And, Or:
		return join(n.Op == Or, len(n.Args), func(i int) Value { return n.Args[i].Eval(names) })
	case Negate:
		return calculate(Subtract, OfInt(0), n.Args[0].Eval(names))
	}
	a, b := n.Args[0].Eval(names), n.Args[1].Eval(names)
	switch n.Op {
	case Equal:
		return equal(a, b)
	case NotEqual:
		return not(equal(a, b))
	case In:
		return member(a, b)
	case Less, LessOrEqual, Greater, GreaterOrEqual:
		return order(n.Op, a, b)
	}
	return calculate(n.Op, a, b)
}

func not(v Value) Value {
	if v.kind != boolean {
		return Value{}
	}
	return OfBool(!v.truth)
}

// join is "or" if true decides, and "and" if false does.
func join(decides bool, count int, operand func(i int) Value) Value {
	result := OfBool(!decides)
	for i := range count {
		if v := operand(i); v.Is(decides) {
			return v
		} else if v.kind != boolean {
			result = Value{}
		}
	}
	return result
}

func equal(a, b Value) Value {
	switch {
	case a.kind == unknown || b.kind == unknown:
		return Value{}
	case a.kind == null || b.kind == null:
		return OfBool(max(a.kind, b.kind) == null)
	case a.kind != b.kind || a.kind == missing || a.kind == object:
		return Value{}
	case a.kind == list && a.length() != b.length():
		return OfBool(false)
	case a.kind == list:
		return join(false, a.length(), func(i int) Value { return equal(a.item(i), b.item(i)) })
	case a.folds || b.folds:
		return OfBool(value.Fold(a.text) == value.Fold(b.text))
	}
	return OfBool(a.truth == b.truth && a.text == b.text && a.number.Cmp(b.number) == 0)
}

func member(a, b Value) Value {
	if b.kind != list || b.length() == 0 && a.kind <= missing {
		return Value{}
	}
	return join(true, b.length(), func(i int) Value { return equal(a, b.item(i)) })
}

func order(op Op, a, b Value) Value {
	if a.kind != b.kind || a.kind != number && a.kind != text {
		return Value{}
	}
	switch sign := a.number.Cmp(b.number) + strings.Compare(a.text, b.text); {
	case sign < 0:
		return OfBool(op == Less || op == LessOrEqual)
	case sign > 0:
		return OfBool(op == Greater || op == GreaterOrEqual)
	}
	return OfBool(op == LessOrEqual || op == GreaterOrEqual)
}

func calculate(op Op, a, b Value) Value {
	if a.kind != number || b.kind != number || (op == Divide || op == Remainder) && b.number.Sign() == 0 {
		return Value{}
	}
	var result value.Decimal
	switch op {
	case Add:
		result = a.number.Add(b.number)
	case Subtract:
		result = a.number.Sub(b.number)
	default:
		result = value.FromFraction(scale(op, value.Fraction(a.number), value.Fraction(b.number)))
	}
	if value.Bits(result) > limit.ArithmeticMaxBits {
		return Value{}
	}
	return Value{kind: number, number: result}
}

// scale gives a remainder the sign of x.
func scale(op Op, x, y *big.Rat) *big.Rat {
	if op == Multiply {
		return new(big.Rat).Mul(x, y)
	}
	q := new(big.Rat).Quo(x, y)
	if op == Remainder {
		q.SetInt(new(big.Int).Quo(q.Num(), q.Denom()))
		q.Sub(x, q.Mul(q, y))
	}
	return q
}
