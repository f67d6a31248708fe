package sample

import (
	"math/big"
	"slices"

	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/schemas"
)

// A Shape is a tool's arguments, by their paths.
type Shape struct {
	Paths  []schemas.Path
	byPath map[string]*schemas.Path
}

// ShapeOf takes nil for a tool without a schema.
func ShapeOf(tool *schemas.Tool) *Shape {
	s := &Shape{byPath: map[string]*schemas.Path{}}
	if tool != nil {
		s.Paths, _ = tool.Paths() // it was flattened when it was registered
	}
	for i := range s.Paths {
		s.byPath[s.Paths[i].Path] = &s.Paths[i]
	}
	return s
}

// Has reports whether the schema declares the argument.
func (s *Shape) Has(path value.Path) bool { return s.byPath[path.String()] != nil }

// Kinds returns the types that an argument may have, or 0.
func (s *Shape) Kinds(path value.Path) (kinds value.Kind) {
	if p := s.byPath[path.String()]; p != nil {
		for _, name := range p.Type {
			kinds |= value.KindNamed(name)
		}
	}
	return kinds
}

// Enum returns the values that the schema lists for an argument.
func (s *Shape) Enum(path value.Path) (choices []value.Value) {
	if p := s.byPath[path.String()]; p != nil {
		for _, raw := range p.Enum {
			if v, err := value.Parse(raw, 8); err == nil && v.Is(value.Any) {
				choices = append(choices, v)
			}
		}
	}
	return choices
}

// Arguments returns an object with all that is required.
func (s *Shape) Arguments() value.Value {
	arguments := value.Value{Kind: value.Object}
	for _, p := range s.Paths {
		if path, err := value.ParsePath(p.Path); err == nil && p.Required {
			arguments = With(&arguments, path, new(s.Value(path)))
		}
	}
	return arguments
}

var formats = map[string]string{
	"date": "2026-01-05", "date-time": "2026-01-05T09:00:00Z", "email": "someone@example.com", "uri": "https://example.com/",
	"uuid": "00000000-0000-4000-8000-000000000000",
}

// Value returns an ordinary one for an argument. A list or an object is empty.
func (s *Shape) Value(path value.Path) value.Value {
	p, kinds := s.byPath[path.String()], s.Kinds(path)
	switch choices := s.Enum(path); {
	case len(choices) > 0:
		return choices[0]
	case kinds&value.String != 0 && p.Pattern != "" && Matches(p.Pattern) != nil:
		return value.Text(Matches(p.Pattern)[0])
	case kinds&value.String != 0 && formats[p.Format] != "":
		return value.Text(formats[p.Format])
	case kinds == 0 || kinds&value.String != 0:
		return value.Text("text")
	case kinds&value.Numeric != 0:
		n := big.NewRat(1, 1)
		if p.Minimum != nil && value.Fraction(*p.Minimum).Cmp(n) > 0 {
			n = value.Fraction(*p.Minimum)
		} else if p.Maximum != nil && value.Fraction(*p.Maximum).Cmp(n) < 0 {
			n = value.Fraction(*p.Maximum)
		}
		return Number(n)
	case kinds&value.Bool != 0:
		return value.Value{Kind: value.Bool, Text: "false"}
	case kinds&value.List != 0:
		return value.Value{Kind: value.List}
	}
	return value.Value{Kind: value.Object}
}

// At returns what stands at a path, or nil. In a list it takes the first element.
func At(v *value.Value, path value.Path) *value.Value {
	for _, step := range path {
		switch {
		case !step.Each:
			v = v.Get(step.Key)
		case v.Is(value.List) && len(v.Items) > 0:
			v = &v.Items[0]
		default:
			return nil
		}
	}
	return v
}

// With returns a copy of v that has leaf at a path or, if leaf is nil, nothing. In a list it changes every
// element, and gives an empty one its first. The copy shares all else with v, which may be nil.
func With(v *value.Value, path value.Path, leaf *value.Value) value.Value {
	step, next := path[0], value.Value{Kind: value.Object}
	if step.Each {
		next.Kind = value.List
	}
	if v.Is(next.Kind) {
		next.Items = slices.Clone(v.Items)
	}
	below := func(old *value.Value) value.Value {
		if len(path) == 1 {
			return *leaf
		}
		return With(old, path[1:], leaf)
	}
	switch {
	case leaf == nil && len(path) == 1 && step.Each:
		next.Items = nil
	case leaf == nil && len(path) == 1:
		next.Delete(step.Key)
	case !step.Each && (leaf != nil || next.Get(step.Key) != nil):
		next.Set(step.Key, below(next.Get(step.Key)))
	case step.Each:
		if len(next.Items) == 0 && leaf != nil {
			next.Items = []value.Value{{}}
		}
		for i := range next.Items {
			next.Items[i] = below(&next.Items[i])
			next.Items[i].Key = ""
		}
	}
	return next
}
