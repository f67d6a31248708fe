package study

import (
	"math/big"
	"slices"

	"github.com/writ-ledger/writ/evaluator/internal/contract"
	"github.com/writ-ledger/writ/evaluator/internal/expr"
	"github.com/writ-ledger/writ/evaluator/internal/facts"
	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/evaluator/internal/sample"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/value"
)

// A sight is what a contract would see of a draft.
type sight struct {
	contract.View
	draft *draft
}

func (s *Study) see(d *draft) *sight {
	action, call := value.Fold(d.tool()), d.payload()
	v := contract.View{Setting: s.Setting, Call: &events.Call{AgentID: d.text("agent"), ActionType: d.tool()}, Arguments: value.Arguments(call)}
	v.Families = v.FamiliesOf(action)
	v.Known, v.Facts = v.Families != 0 || v.HadSchema(action), new(facts.Of(action, v.Families, call))
	v.State = &contract.State{Departments: departmentsOf(d), NewFiles: len(v.Facts.Written), Case: v.Case}
	if put := d.Get(caseKey); put != nil {
		v.State.Case = new(value.Overlaid(v.Case, put))
	}
	s.spend(2)
	return &sight{v, d}
}

// Read implements expr.Names.
func (v *sight) Read(path []string) expr.Value {
	if count := v.draft.Get(historyKey).Get(path[len(path)-1]); path[0] == "session" && count != nil {
		return expr.At(count, nil)
	}
	return v.View.Read(path)
}

// constraint returns a group whose last member says that the rule does not hold, and whose others that it applies.
func (s *Study) constraint(c *rule.Constraint) *formula {
	f := &formula{}
	if c.Families != 0 {
		f.members = append(f.members, &formula{atom: &atom{
			is: func(d *draft, truth, _ bool) bool {
				return s.Setting.FamiliesOf(value.Fold(d.tool()))&c.Families != 0 == truth
			},
			variants: func(_ *draft, wide bool) []variant { return s.callsFor([]string{"tool", "families"}, wide) },
		}})
	}
	if c.AppliesWhen != nil {
		f.members = append(f.members, s.expression(c.AppliesWhen, true))
	}
	f.members = append(f.members, &formula{not: true, members: []*formula{s.expression(c.Rule, false)}})
	return f
}

// expression takes what is unknown for doubt, unless only sound calls count.
func (s *Study) expression(n *expr.Node, doubt bool) *formula {
	if n.Op == expr.And || n.Op == expr.Or || n.Op == expr.Not {
		f := &formula{any: n.Op == expr.Or, not: n.Op == expr.Not}
		for _, arg := range n.Args {
			f.members = append(f.members, s.expression(arg, doubt != f.not))
		}
		return f
	}
	return &formula{atom: &atom{
		is: func(d *draft, truth, sound bool) bool {
			result := n.Eval(s.see(d))
			return result.Is(truth) || !sound && truth == doubt && !result.Is(!truth)
		},
		variants: func(d *draft, wide bool) []variant { return s.nameVariants(n, d, wide) },
	}}
}

// settable returns where a draft holds a name, or nil.
func settable(n *expr.Node) value.Path {
	if n.Op != expr.Name || len(n.Path) < 2 {
		return nil
	}
	if root := map[string]string{"args": argumentsKey, "case": caseKey, "session": historyKey}[n.Path[0]]; root != "" {
		return append(keys(root), keys(n.Path[1:]...)...)
	}
	return nil
}

// nameVariants varies each name of a comparison in turn, with an ordinary value for each other that has none.
func (s *Study) nameVariants(n *expr.Node, d *draft, wide bool) (variants []variant) {
	var names []*expr.Node
	var filled []edit
	for node := range n.All() {
		if node.Op != expr.Name || slices.ContainsFunc(names, func(seen *expr.Node) bool { return slices.Equal(seen.Path, node.Path) }) {
			continue
		}
		if names = append(names, node); settable(node) != nil && node.Eval(s.see(d)).JSON() == nil {
			filled = append(filled, edit{settable(node), s.ordinary(n, node, d)})
		}
	}
	d = d.with(filled...)
	for _, node := range names {
		path := settable(node)
		if path == nil {
			for _, v := range s.factVariants(n, node, d, wide) {
				variants = append(variants, variant{edits: append(slices.Clip(v.edits), filled...), ofFact: true})
			}
			continue
		}
		others := slices.DeleteFunc(slices.Clone(filled), func(e edit) bool { return slices.Equal(e.path, path) })
		add := func(v *value.Value, flawed bool) {
			variants = append(variants, variant{edits: append([]edit{{path, v}}, others...), flawed: flawed})
		}
		values := s.nameValues(n, node, d)
		for i := range values {
			if path[0].Key != historyKey || playable(path[1].Key, sample.Rat(&values[i])) {
				add(&values[i], false)
			}
		}
		if path[0].Key != historyKey && len(values) > 0 {
			add(nil, true)
			add(mistyped(&values[0], values[0].Kind), true)
		}
	}
	return variants
}

// across returns the other side of a comparison of which name is one whole side, or nil.
func across(n, name *expr.Node) *expr.Node {
	if i := slices.Index(n.Args, name); i >= 0 && n.Compares() {
		return n.Args[1-i]
	}
	return nil
}

func (s *Study) ordinary(n, name *expr.Node, d *draft) *value.Value {
	other := across(n, name)
	switch path := settable(name); {
	case n == name:
		return &value.Value{Kind: value.Bool, Text: "true"}
	case n.Op == expr.In && n.Args[1] == name:
		return listOf(value.Text("text"))
	case other != nil && n.Op != expr.In && other.Eval(s.see(d)).JSON() != nil:
		return other.Eval(s.see(d)).JSON()
	case other == nil || n.Op != expr.Equal && n.Op != expr.NotEqual && n.Op != expr.In:
		return new(value.Int(100))
	case path[0].Key == argumentsKey:
		return new(s.shape(d.tool()).Value(path[1:]))
	}
	return new(value.Text("text"))
}

// nameValues returns values of one name that lie on each side of a comparison.
func (s *Study) nameValues(n, name *expr.Node, d *draft) (values []value.Value) {
	path, shape, other := settable(name), s.shape(d.tool()), across(n, name)
	whole := path[0].Key == historyKey || path[0].Key == argumentsKey && isWhole(shape.Kinds(path[1:]))
	var operands []value.Value
	switch {
	case n == name:
		operands = []value.Value{{Kind: value.Bool}}
	case other == nil:
		return s.roots(n, path, d, whole)
	case other.Eval(s.see(d)).JSON() == nil:
		return []value.Value{*s.ordinary(n, name, d)}
	case n.Op == expr.In && n.Args[1] == name:
		return lists([]value.Value{*other.Eval(s.see(d)).JSON()}, nil, d.at(path))
	case n.Op == expr.In:
		operands = other.Eval(s.see(d)).JSON().Items
	default:
		operands = []value.Value{*other.Eval(s.see(d)).JSON()}
	}
	operands = s.first(listMaxTried, operands)
	for i, operand := range operands {
		switch bound := sample.Rat(&operand); {
		case operand.Kind == value.Number && bound != nil:
			if values = append(values, sample.Around(bound, whole)...); !bound.IsInt() { // it may have been rounded
				values = append(values, sample.Around(bound, true)...)
			}
		case operand.Kind == value.Bool:
			values = append(values, value.Value{Kind: value.Bool, Text: "true"}, value.Value{Kind: value.Bool, Text: "false"})
		case operand.Kind == value.String && i == len(operands)-1:
			values = append(values, texts(operand.Text, sample.Other("other", operand.Text), sample.Recased(operand.Text), sample.Clipped(operand.Text))...)
		case operand.Kind == value.List:
			values = append(values, operand, *listOf(append(slices.Clip(operand.Items), value.Text("other"))...))
		default:
			values = append(values, operand)
		}
	}
	if choices := shape.Enum(path[1:]); path[0].Key == argumentsKey {
		values = append(values, choices[:min(len(choices), listMaxTried)]...)
	}
	return values
}

// roots takes the sides of a comparison for straight lines in one name, and returns values near where they cross.
func (s *Study) roots(n *expr.Node, path value.Path, d *draft, whole bool) []value.Value {
	values := []value.Value{value.Int(0), value.Int(1), value.Int(2)}
	if !n.Compares() {
		return values
	}
	gap := func(x int64) *big.Rat {
		return sample.Rat((&expr.Node{Op: expr.Subtract, Args: n.Args}).Eval(s.see(d.with(edit{path, new(value.Int(x))}))).JSON())
	}
	one, two := gap(1), gap(2)
	if one == nil || two == nil || one.Cmp(two) == 0 {
		return values
	}
	root := new(big.Rat).Quo(one, two.Sub(two, one))
	return sample.Around(sample.Floor(root.Sub(big.NewRat(1, 1), root), big.NewRat(1, 1e6)), whole)
}
