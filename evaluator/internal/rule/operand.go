package rule

import (
	"slices"
	"strings"

	"github.com/writ-ledger/writ/internal/value"
)

// An operand is one value from the policy, ready to compare.
type operand struct {
	kind   value.Kind
	text   string // folded
	number value.Decimal
}

// kindOf returns the type as which v is compared. A metadata rule has no schema to go by: it takes
// what reads as a number for one, and all else for text.
func kindOf(v *value.Value, loose bool) value.Kind {
	switch {
	case !loose || v.Kind == value.Number:
		return v.Kind
	case v.Kind == value.String && value.IsNumber(strings.TrimSpace(v.Text)):
		return value.Number
	}
	return value.String
}

func textOf(v *value.Value) string {
	if v.Is(value.List | value.Object) {
		return string(v.AppendJSON(nil))
	}
	return v.Text
}

func newOperand(v *value.Value, loose bool) operand {
	o := operand{kind: kindOf(v, loose), text: value.Fold(v.Text)}
	if v.Kind == value.String && !value.Comparable(o.text) {
		o.kind = value.String // such as the hash 12e45678
	}
	if o.kind == value.Number {
		o.number, _ = value.ParseDecimal(o.text)
	}
	return o
}

// A set finds a value among the operands of a comparison. Each distinct operand has a position.
type set struct {
	numbers []value.Decimal // sorted; these take the first positions
	texts   map[string]int
	bools   map[string]int
	size    int
}

func newSet(operands []operand) set {
	s := set{texts: map[string]int{}, bools: map[string]int{}}
	for _, o := range operands {
		if o.kind == value.Number {
			s.numbers = append(s.numbers, o.number)
		}
	}
	slices.SortFunc(s.numbers, value.Decimal.Cmp)
	s.numbers = slices.CompactFunc(s.numbers, func(a, b value.Decimal) bool { return a.Cmp(b) == 0 })
	s.size = len(s.numbers)
	for _, o := range operands {
		words := s.texts
		if o.kind == value.Bool {
			words = s.bools
		}
		if _, known := words[o.text]; !known && o.kind != value.Number {
			words[o.text] = s.size
			s.size++
		}
	}
	return s
}

func (s *set) find(r *Reader, v *value.Value, loose bool) (position int, found bool, flaw Violation) {
	switch kindOf(v, loose) {
	case value.Number:
		number, ok := value.ParseComparable(strings.TrimSpace(v.Text))
		if !ok && loose && len(s.numbers) == 0 {
			position, found = s.texts[string(r.fold(v.Text))]
			break
		}
		if !ok {
			return 0, false, Oversized
		}
		position, found = slices.BinarySearchFunc(s.numbers, number, value.Decimal.Cmp)
	case value.String:
		position, found = s.texts[string(r.fold(textOf(v)))]
	case value.Bool:
		position, found = s.bools[v.Text]
	}
	return position, found, None
}
