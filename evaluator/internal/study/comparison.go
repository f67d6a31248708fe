package study

import (
	"math/big"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/evaluator/internal/sample"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/operators"
	"github.com/writ-ledger/writ/internal/value"
)

const (
	poolMaxComparisons = 40
	listMaxTried       = 200 // of the values in an enum or an operand
)

func comparisons(c rule.Condition, yield func(*rule.Comparison)) {
	switch c := c.(type) {
	case *rule.Comparison:
		yield(c)
	case *rule.Group:
		for _, member := range c.Members {
			comparisons(member, yield)
		}
	}
}

func poolKey(f *rule.Field) string { return value.Fold(f.Tool) + "\n" + f.Path.String() }

func (s *Study) pool(r *rule.Rule) {
	comparisons(r.When, func(c *rule.Comparison) {
		if f, _, _ := c.Parts(); len(s.pools[poolKey(f)]) < poolMaxComparisons {
			s.pools[poolKey(f)] = append(s.pools[poolKey(f)], c)
		}
	})
}

const patternStepsPerWork = 200

// patternSize is the most steps that a comparison's pattern takes for one byte, or 0.
func patternSize(c *rule.Comparison) int {
	if _, op, operands := c.Parts(); op == operators.Matches {
		if tree, err := syntax.Parse(operands[0].Text, syntax.Perl); err == nil {
			program, _ := syntax.Compile(tree.Simplify()) // it has been compiled before
			return len(program.Inst)
		}
	}
	return 0
}

func pathOf(f *rule.Field) value.Path {
	if f.OfCall {
		return f.Path
	}
	return argument(f.Path)
}

func isWhole(kinds value.Kind) bool { return kinds&value.Numeric == value.Integer }

func (s *Study) condition(c rule.Condition) *formula {
	if group, ok := c.(*rule.Group); ok {
		f := &formula{any: group.Any}
		for _, member := range group.Members {
			f.members = append(f.members, s.condition(member))
		}
		return f
	}
	comparison, _ := c.(*rule.Comparison)
	f, _, _ := comparison.Parts()
	size := patternSize(comparison)
	return &formula{atom: &atom{
		comparison: comparison,
		is: func(d *draft, truth, sound bool) bool {
			if v := d.at(pathOf(f)); v != nil && !s.spend(size*len(v.Text)/patternStepsPerWork) {
				return false
			}
			reader := rule.NewReader(d.payload())
			defer reader.Release()
			matched, violation := comparison.Judge(reader)
			return matched == truth && (!sound || violation == rule.None)
		},
		variants: func(d *draft, wide bool) []variant { return s.variants(comparison, d, wide) },
	}}
}

func (s *Study) variants(c *rule.Comparison, d *draft, wide bool) (variants []variant) {
	f, _, _ := c.Parts()
	path, values := pathOf(f), s.values(c, d)
	for i := 0; wide && i < len(s.pools[poolKey(f)]); i++ {
		if other := s.pools[poolKey(f)][i]; other != c {
			values = append(values, s.values(other, d)...)
		}
	}
	var currency []edit
	if f.Currency != "" {
		currency = []edit{{argument(f.CurrencyPath), new(value.Text(f.Currency))}}
	}
	seen := map[[32]byte]bool{}
	for i := range values {
		if key := values[i].Fingerprint(); !seen[key] && s.spend(1+(len(values[i].Text)+len(values[i].Items))/64) {
			variants, seen[key] = append(variants, variant{edits: append([]edit{{path, &values[i]}}, currency...)}), true
		}
	}
	flawed := func(edits ...edit) { variants = append(variants, variant{edits: edits, flawed: true}) }
	if flawed(edit{path: path}); f.OfCall {
		return variants
	}
	ordinary := &append(values, value.Text("text"))[0]
	if flawed(append([]edit{{path, mistyped(ordinary, f.Kinds)}}, currency...)...); f.Currency == "" {
		return variants
	}
	for _, other := range s.currencies(d.tool(), f.CurrencyPath, f.Currency) {
		flawed(edit{currency[0].path, new(value.Text(other))}, edit{path, ordinary})
	}
	flawed(edit{path: currency[0].path}, edit{path, ordinary})
	return variants
}

// mistyped returns v in a type that is not among kinds, if there is one.
func mistyped(v *value.Value, kinds value.Kind) *value.Value {
	switch {
	case v.Is(value.Number|value.Bool) && kinds&value.String == 0:
		return new(value.Text(v.Text))
	case kinds&value.Numeric == 0:
		return new(value.Int(1))
	}
	return listOf(*v)
}

// currencies returns some besides one.
func (s *Study) currencies(tool string, path value.Path, besides string) (names []string) {
	choices := s.shape(tool).Enum(path)
	for _, choice := range choices[:min(len(choices), listMaxTried)] {
		names = append(names, choice.Text)
	}
	other := func(name string) bool { return !strings.EqualFold(name, besides) }
	if !slices.ContainsFunc(names, other) {
		names = []string{"USD", "EUR", "KWD"}
	}
	return slices.DeleteFunc(names, func(name string) bool { return !other(name) })
}

// values returns those on each side of a comparison. Some build on what d has, so that they can meet two at once.
func (s *Study) values(c *rule.Comparison, d *draft) (values []value.Value) {
	f, op, operands := c.Parts()
	shape, now := s.shape(d.tool()), d.at(pathOf(f))
	operands = s.first(listMaxTried, operands)
	ofLists := op.Fits()&value.String == 0 || f.Kinds&value.List != 0 && f.Kinds&value.String == 0
	switch {
	case op.Arity() == operators.NoValue:
		return []value.Value{shape.Value(f.Path)}
	case op.Arity() == operators.Length:
		return ofLengths(sample.Rat(&operands[0]), ofLists, now, shape.Value(append(slices.Clip(f.Path), value.Step{Each: true})))
	case op.Fits()&value.List != 0 && ofLists:
		return lists(operands, shape.Enum(append(slices.Clip(f.Path), value.Step{Each: true})), now)
	}
	for _, operand := range operands {
		switch n := sample.Rat(&operand); {
		case op == operators.Matches:
			for _, text := range sample.Matches(operand.Text) {
				values = append(values, near(text, now)...)
			}
		case op.Fits()&value.Numeric == 0:
			values = append(values, near(operand.Text, now)...)
		case n != nil && (operand.Kind == value.Number || f.Kinds == 0):
			values = append(values, sample.Around(n, isWhole(f.Kinds))...)
			if op.Fits() == value.Numeric && op.Arity() == operators.OneValue { // far from the bound, on the side that matches
				far := new(big.Rat).Add(new(big.Rat).Abs(n), big.NewRat(2, 1))
				if op == operators.Less || op == operators.AtMost {
					far.Neg(far)
				}
				values = append(values, sample.Number(sample.Floor(far.Add(far, n), big.NewRat(1, 1))))
			}
		case operand.Kind == value.Bool:
			values = append(values, value.Value{Kind: value.Bool, Text: "true"}, value.Value{Kind: value.Bool, Text: "false"})
		default:
			values = append(values, operand)
		}
	}
	if len(operands) > 0 && operands[0].Kind == value.String && op.Fits()&value.Numeric != 0 {
		values = append(values, texts(sample.Recased(operands[0].Text), operands[0].Text+"x", "x"+operands[0].Text)...)
	}
	choices := shape.Enum(f.Path)
	if len(choices) == 0 && len(values) > 0 && values[0].Kind == value.String {
		choices = texts("other")
	}
	return append(values, choices[:min(len(choices), listMaxTried)]...)
}

func near(text string, now *value.Value) []value.Value {
	values := texts(text, text+"x", "x"+text, "x "+text+" x", sample.Clipped(text), sample.Recased(text))
	if now.Is(value.String) && len(now.Text) < limit.StudyMaxLength && now.Text != "text" && !strings.Contains(now.Text, text) {
		values = append(values, texts(now.Text+text, text+now.Text)...)
	}
	return values
}

func ofLengths(bound *big.Rat, ofLists bool, now *value.Value, element value.Value) (values []value.Value) {
	if now.Is(value.List) && len(now.Items) > 0 {
		element = now.Items[0]
	}
	for _, length := range sample.Around(bound, true) {
		switch n := int(sample.Rat(&length).Num().Int64()); {
		case n < 0 || n > limit.StudyMaxLength+1:
		case ofLists:
			values = append(values, *listOf(slices.Repeat([]value.Value{element}, n)...))
		case now.Is(value.String):
			values = append(values, value.Text(string([]rune(now.Text + strings.Repeat("x", n))[:n])))
		default:
			values = append(values, value.Text(strings.Repeat("x", n)))
		}
	}
	return values
}

func lists(operands, choices []value.Value, now *value.Value) []value.Value {
	other := value.Text("other")
	if len(operands) > 0 && operands[0].Kind == value.Number {
		other = value.Int(987)
	}
	values := []value.Value{*listOf(operands...), *listOf(), *listOf(append(slices.Clip(operands), other)...)}
	for i := range operands {
		values = append(values, *listOf(operands[i]), *listOf(slices.Concat(operands[:i], operands[i+1:])...))
	}
	for _, choice := range append(choices[:min(len(choices), listMaxTried)], other) {
		values = append(values, *listOf(choice))
	}
	if now.Is(value.List) && len(now.Items) < limit.StudyMaxLength {
		values = append(values, *listOf(slices.Concat(now.Items, operands)...))
	}
	return values
}
