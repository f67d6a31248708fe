package schemas

import (
	"cmp"
	"maps"
	"slices"

	"github.com/writ-ledger/writ/internal/value"
)

// A shape is what a schema says of one value, once references and combinations are resolved.
// Null is left out: to a rule, a null argument is a missing one.
type shape struct {
	kinds            value.Kind
	stated           bool     // the schema names its types, even if they add up to all
	enum             []string // canonical JSON; nil when any value will do
	minimum, maximum *value.Decimal
	pattern, format  string
	members          map[string]*shape
	required         map[string]bool
	element          *shape
}

func anything() *shape { return &shape{kinds: value.Any} }

// impliedKinds takes a schema that lists properties or items, and forgot its type, at its word.
func (s *shape) impliedKinds() value.Kind {
	var implied value.Kind
	if len(s.members) > 0 {
		implied |= value.Object
	}
	if s.element != nil {
		implied |= value.List
	}
	if s.kinds == value.Any && !s.stated && implied != 0 {
		return implied
	}
	return s.kinds
}

// both returns the shape of a value that fits a and b. It uses both up.
func both(a, b *shape) *shape {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	a.kinds, a.stated = a.kinds&b.kinds, a.stated || b.stated
	if a.enum == nil {
		a.enum = b.enum
	} else if b.enum != nil {
		allowed := make(map[string]bool, len(b.enum))
		for _, choice := range b.enum {
			allowed[choice] = true
		}
		a.enum = slices.DeleteFunc(a.enum, func(choice string) bool {
			keep := allowed[choice]
			delete(allowed, choice) // once each, so that the next intersection is no dearer than b was
			return !keep
		})
	}
	a.minimum, a.maximum = cmp.Or(further(a.minimum, b.minimum, 1), a.minimum, b.minimum), cmp.Or(further(a.maximum, b.maximum, -1), a.maximum, b.maximum)
	a.pattern, a.format = cmp.Or(a.pattern, b.pattern), cmp.Or(a.format, b.format)
	if a.required == nil {
		a.required = b.required
	} else {
		maps.Copy(a.required, b.required)
	}
	return a.joinParts(b, both)
}

// either returns the shape of a value that fits a or b. It uses both up. A member that only one of
// them describes keeps that description.
func either(a, b *shape) *shape {
	switch {
	case a == nil || a.kinds == 0:
		return cmp.Or(b, a)
	case b == nil || b.kinds == 0:
		return a
	}
	if a.enum != nil && b.enum != nil {
		a.enum = append(a.enum, b.enum...)
	} else {
		a.enum = nil
	}
	// A keyword speaks only of its own type, so a branch of other types does not loosen it.
	if shared, added := a.kinds&value.Numeric != 0, b.kinds&value.Numeric != 0; shared && added {
		a.minimum, a.maximum = further(a.minimum, b.minimum, -1), further(a.maximum, b.maximum, 1)
	} else if added {
		a.minimum, a.maximum = b.minimum, b.maximum
	}
	if shared, added := a.kinds&value.String != 0, b.kinds&value.String != 0; shared && added {
		a.pattern, a.format = agreed(a.pattern, b.pattern), agreed(a.format, b.format)
	} else if added {
		a.pattern, a.format = b.pattern, b.format
	}
	if shared, added := a.kinds&value.Object != 0, b.kinds&value.Object != 0; shared && added {
		maps.DeleteFunc(a.required, func(key string, _ bool) bool { return !b.required[key] })
	} else if added {
		a.required = b.required
	}
	left, right := a.impliedKinds(), b.impliedKinds()
	a.kinds, a.stated = left|right, a.stated || b.stated || left&right != value.Any
	return a.joinParts(b, either)
}

func (s *shape) joinParts(other *shape, join func(a, b *shape) *shape) *shape {
	s.element = join(s.element, other.element)
	if s.members == nil {
		s.members = other.members
		return s
	}
	for key, member := range other.members {
		s.members[key] = join(s.members[key], member)
	}
	return s
}

// further returns the bound that lies further in the direction of sign, or nil unless there are two.
func further(a, b *value.Decimal, sign int) *value.Decimal {
	switch {
	case a == nil || b == nil:
		return nil
	case b.Cmp(*a) == sign:
		return b
	}
	return a
}

func agreed(a, b string) string {
	if a != b {
		return ""
	}
	return a
}
