package rule

import (
	"math"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/internal/operators"
	"github.com/writ-ledger/writ/internal/value"
)

// A longer list is quicker to look up in its Comparison.
const screenMaxOperands = 8

// A screenWriter works backwards: each part is given where to go on, and returns where it begins.
type screenWriter struct {
	Screen
	text  []byte
	item  int32
	flags uint8 // of every test of this rule
	full  bool
}

// newScreen leaves out the rules for which there is no room.
func newScreen(items []int, ruleOf func(item int) (r *Rule, usual string)) Screen {
	var w screenWriter
	for _, item := range items {
		before := len(w.tests)
		if r, usual := ruleOf(item); r.When != nil && r.Only == nil {
			if w.item, w.flags = int32(item), 0; usual == "" {
				w.flags = doubtsYes
			}
			if w.condition(r.When, endsTrue, endsFalse); w.full {
				w.tests = w.tests[:before]
				break
			}
		}
	}
	return Screen{slices.Clone(w.tests), slices.Clone(w.slots), string(w.text)}
}

// Usual returns the reason for an ordinary call, or "" if that depends on the call.
func (r *Rule) Usual() string {
	var facts []string
	var gather func(Condition) bool
	gather = func(c Condition) bool {
		if g, ok := c.(*Group); ok {
			return (!g.Any || len(g.Members) == 1) && !slices.ContainsFunc(g.Members, func(member Condition) bool { return !gather(member) })
		}
		comparison, ok := c.(*Comparison)
		if ok && len(facts) < accountMaxFacts && !slices.Contains(facts, comparison.sentence) {
			facts = append(facts, comparison.sentence)
		}
		return ok
	}
	if !gather(r.When) {
		return ""
	}
	return r.Because(strings.Join(facts, " and "), "")
}

func (w *screenWriter) condition(c Condition, yes, no int16) int16 {
	switch c := c.(type) {
	case *Group:
		if len(c.Members) > 0 {
			return chain(c.Members, c.Any, yes, no, w.condition)
		}
	case *Comparison:
		if tests, anyOf := w.testsOf(c); tests != nil {
			return w.currency(c, yes, chain(tests, anyOf, yes, no, w.emit))
		}
	}
	return w.emit(test{}, yes, no)
}

func chain[T any](parts []T, anyOf bool, yes, no int16, write func(T, int16, int16) int16) (first int16) {
	for _, part := range slices.Backward(parts) {
		if first = write(part, yes, no); anyOf {
			no = first
		} else {
			yes = first
		}
	}
	return first
}

func (w *screenWriter) emit(t test, yes, no int16) int16 {
	t.item, t.yes, t.no, t.flags = w.item, yes, no, t.flags|w.flags
	w.tests = append(w.tests, t)
	w.full = w.full || len(w.tests) > math.MaxInt16
	return int16(len(w.tests) - 1)
}

// currency puts the check of an amount's currency before its comparison.
func (w *screenWriter) currency(c *Comparison, yes, comparison int16) int16 {
	if c.field.Currency == "" || c.operator.Arity() == operators.NoValue {
		return comparison
	}
	var t test
	if slot, ok := w.slot(c.field.CurrencyPath); ok && value.IsASCII(c.field.Currency) && c.field.Currency == strings.TrimSpace(c.field.Currency) {
		t = test{slot: slot, operator: operators.NotEqual, kinds: value.String, word: w.word(value.Fold(c.field.Currency)), flags: doubtsYes}
	}
	return w.emit(t, yes, comparison)
}

// testsOf returns a test for each operand, of which any or all must hold. It returns none for what a screen cannot do.
func (w *screenWriter) testsOf(c *Comparison) (tests []test, anyOf bool) {
	each := []operators.Operator{c.operator}
	switch c.operator {
	case operators.In:
		each, anyOf = []operators.Operator{operators.Equal}, true
	case operators.NotIn:
		each = []operators.Operator{operators.NotEqual}
	case operators.Between:
		each = []operators.Operator{operators.AtLeast, operators.AtMost}
	case operators.NotBetween:
		each, anyOf = []operators.Operator{operators.Less, operators.More}, true
	case operators.Matches, operators.ContainsAny, operators.ContainsAll, operators.SubsetOf, operators.Longer, operators.Shorter:
		return nil, false
	}
	if c.loose() || c.field.OfCall || len(c.operands) > screenMaxOperands {
		return nil, false
	}
	slot, ok := w.slot(c.field.Path)
	if !ok {
		return nil, false
	} else if c.operator.Arity() == operators.NoValue {
		return []test{{slot: slot, operator: c.operator, kinds: value.Any}}, false
	}
	for i, o := range c.operands {
		t := test{slot: slot, operator: each[i%len(each)], kinds: o.kind}
		if o.kind == value.Number {
			t.kinds = value.Numeric
			t.millionths, ok = value.Millionths(o.number)
		} else {
			t.word = w.word(o.text)
		}
		if t.kinds &= c.field.Kinds & c.operator.Fits() & value.Scalar; !ok || o.kind != c.operands[0].kind {
			return nil, false
		}
		if c.ignoreMissing {
			t.flags = ignoresMissing
		}
		tests = append(tests, t)
	}
	return tests, anyOf
}

func (w *screenWriter) slot(path value.Path) (at uint8, ok bool) {
	parent := arguments
	for _, step := range path {
		i := slices.IndexFunc(w.slots, func(s slot) bool { return int(s.parent) == parent && string(w.text[s.key.from:s.key.to]) == step.Key })
		if step.Each || !value.IsASCII(step.Key) || i < 0 && len(w.slots) == screenMaxSlots {
			return 0, false
		} else if i < 0 {
			i, w.slots = len(w.slots), append(w.slots, slot{w.word(step.Key), int8(parent)})
		}
		parent = i
	}
	return uint8(parent), parent != arguments
}

func (w *screenWriter) word(text string) span {
	if len(w.text)+len(text) > math.MaxUint16 {
		w.full = true
		return span{}
	}
	w.text = append(w.text, text...)
	return span{uint16(len(w.text) - len(text)), uint16(len(w.text))}
}
