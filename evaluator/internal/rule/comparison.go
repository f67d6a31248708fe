package rule

import (
	"bytes"
	"cmp"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"

	"github.com/writ-ledger/writ/internal/operators"
	"github.com/writ-ledger/writ/internal/value"
)

// A Comparison is a condition on one field.
type Comparison struct {
	field         *Field
	operator      operators.Operator
	ignoreMissing bool

	operands []operand
	set      set
	pattern  *regexp.Regexp
	sentence string
	shown    string // the operands, in words
	operand  []byte // and as JSON
}

// Compare returns a comparison. values are the operator's: none, one, a low and a high bound, or
// any number. The compiler has checked that they fit; only a pattern can still be refused.
func Compare(f *Field, op operators.Operator, values []value.Value, ignoreMissing bool) (*Comparison, error) {
	c := &Comparison{field: f, operator: op, ignoreMissing: ignoreMissing}
	shown := make([]string, len(values))
	for i := range values {
		c.operands = append(c.operands, newOperand(&values[i], c.loose()))
		if shown[i] = values[i].Show(); values[i].Kind == value.Number {
			// A policy is run from its normal form, where 5e4 and 50000 are one.
			shown[i] = c.operands[i].number.String()
			c.operands[i].text = shown[i]
		}
	}
	c.set = newSet(c.operands)

	operand := list(shown)
	if op.Arity() == operators.Range {
		operand = shown[0] + " to " + shown[1]
	}
	switch c.shown = operand; op.Arity() {
	case operators.OneValue, operators.Length:
		c.operand = values[0].Canonical()
	case operators.Range, operators.Values:
		c.operand = (&value.Value{Kind: value.List, Items: values}).Canonical()
	}
	c.sentence = strings.TrimSpace(f.Path.String() + " " + op.Phrase() + " " + operand + " " + f.Currency)
	if op != operators.Matches {
		return c, nil
	}
	pattern := values[0].Text
	if values[0].Kind == value.Number {
		pattern = shown[0]
	}
	_, err := syntax.Parse(pattern, syntax.Perl) // so that an error quotes only what its author wrote
	if err == nil {
		c.pattern, err = regexp.Compile("(?i)" + pattern)
	}
	return c, err
}

func (c *Comparison) loose() bool { return c.field.Kinds == 0 }

// Match implements Condition.
func (c *Comparison) Match(r *Reader) bool {
	matched, _ := c.Judge(r)
	return matched
}

// Judge reports whether the comparison matches and, if that is for a violation, which.
func (c *Comparison) Judge(r *Reader) (bool, Violation) {
	g := r.read(c.field)
	switch {
	case g.miscased:
		return true, Miscased
	case c.operator == operators.Exists:
		return g.present, None
	case c.operator == operators.NotExists:
		return g.absent, None
	case g.violation != None:
		return true, g.violation
	case g.missing && !c.ignoreMissing && (!c.loose() || c.operator == operators.NotEqual || c.operator == operators.NotIn):
		return true, Missing
	}
	for i := g.first; i < g.end; i++ {
		if !c.loose() && !r.leaves[i].Is(c.operator.Fits()) {
			return true, Unfit
		}
		if matched, flaw := c.test(r, &r.leaves[i]); matched || flaw != None {
			return true, flaw
		}
	}
	return false, None
}

func (c *Comparison) test(r *Reader, v *leaf) (bool, Violation) {
	switch op := c.operator; op {
	case operators.Equal, operators.In, operators.NotEqual, operators.NotIn:
		_, found, flaw := c.set.find(r, v.Value, c.loose())
		return found == (op == operators.Equal || op == operators.In), flaw
	case operators.More, operators.AtLeast, operators.Less, operators.AtMost:
		order, flaw := c.order(r, v, &c.operands[0])
		return order > 0 && op <= operators.AtLeast || order < 0 && op >= operators.Less || order == 0 && (op == operators.AtLeast || op == operators.AtMost), flaw
	case operators.Between, operators.NotBetween:
		low, lowFlaw := c.order(r, v, &c.operands[0])
		high, highFlaw := c.order(r, v, &c.operands[1])
		return (low >= 0 && high <= 0) == (op == operators.Between), cmp.Or(lowFlaw, highFlaw)
	case operators.Matches:
		return c.pattern.MatchString(strings.TrimSpace(textOf(v.Value))), None
	case operators.StartsWith:
		return bytes.HasPrefix(r.fold(textOf(v.Value)), []byte(c.operands[0].text)), None
	case operators.EndsWith:
		return bytes.HasSuffix(r.fold(textOf(v.Value)), []byte(c.operands[0].text)), None
	case operators.Longer, operators.Shorter:
		length := len(v.Items)
		if v.Kind != value.List {
			length = utf8.RuneCountInString(textOf(v.Value))
		}
		order := value.DecimalOf(int64(length)).Cmp(c.operands[0].number)
		return order > 0 && op == operators.Longer || order < 0 && op == operators.Shorter, None
	case operators.Contains, operators.NotContains:
		if v.Kind != value.List {
			return bytes.Contains(r.fold(textOf(v.Value)), []byte(c.operands[0].text)) == (op == operators.Contains), None
		}
	}
	return c.testElements(r, v.Value)
}

// order compares v with an operand: as numbers or, in a metadata rule where either is none, as text.
func (c *Comparison) order(r *Reader, v *leaf, with *operand) (int, Violation) {
	if !c.loose() {
		return v.number.Cmp(with.number), None
	}
	if with.kind != value.Number || kindOf(v.Value, true) != value.Number {
		return bytes.Compare(r.fold(textOf(v.Value)), []byte(with.text)), None
	}
	number, ok := value.ParseComparable(strings.TrimSpace(v.Text))
	if !ok {
		return 0, Oversized
	}
	return number.Cmp(with.number), None
}

func (c *Comparison) testElements(r *Reader, v *value.Value) (bool, Violation) {
	elements := v.Items
	if v.Kind != value.List {
		elements = []value.Value{*v} // a metadata rule takes a lone value for a list of one
	}
	var seen []bool
	if c.operator == operators.ContainsAll {
		seen = make([]bool, c.set.size)
	}
	hits, distinct := 0, 0
	for i := range elements {
		position, found, flaw := c.set.find(r, &elements[i], c.loose())
		if flaw != None {
			return true, flaw
		}
		if found {
			hits++
		}
		if found && seen != nil && !seen[position] {
			seen[position] = true
			distinct++
		}
	}
	switch c.operator {
	case operators.ContainsAll:
		return distinct == c.set.size, None
	case operators.SubsetOf:
		return hits == len(elements), None
	case operators.NotContains:
		return hits == 0, None
	default:
		return hits > 0, None
	}
}
