package schemas

import (
	"fmt"
	"net/url"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
)

// A flattener turns one tool's schema into shapes, and those into paths.
type flattener struct {
	tool   string
	root   *value.Value
	report *source.Report
	paths  []Path

	open    []*value.Value          // the targets of the references being followed
	targets map[string]*value.Value // references already resolved
	noted   map[*value.Value]bool   // nodes already reported, or patterns found sound
	members map[*value.Value]map[string]*value.Value
	steps   int
	excess  string // the limit that was passed, if any
}

// follow reads the target of a reference. On meeting one that is already open, it reads only the
// target's own type: that is where a recursive schema stops.
func (f *flattener) follow(target *value.Value, level int, shallow bool) *shape {
	if slices.Contains(f.open, target) {
		if shallow {
			return anything()
		}
		outer := f.open
		defer func() { f.open = outer }()
		f.open, shallow = nil, true
	}
	if len(f.open) > limit.DocumentMaxLevels {
		f.excess = fmt.Sprintf("references nest deeper than the limit of %d levels", limit.DocumentMaxLevels)
	}
	f.open = append(f.open, target)
	s := f.read(target, level, shallow)
	f.open = f.open[:len(f.open)-1]
	return s
}

func (f *flattener) spend(steps int) bool {
	if f.steps += steps; f.steps > limit.SchemaMaxSteps && f.excess == "" {
		f.excess = fmt.Sprintf("the schema expands past the limits of %d argument paths and %d nodes", limit.SchemaMaxPaths, limit.SchemaMaxSteps)
	}
	return f.excess == ""
}

const bytesPerStep = 64

// weight is the bytes that reading schema may look at, besides those of the schemas within it.
func weight(schema *value.Value) (bytes int) {
	for i := range schema.Items {
		keyword := &schema.Items[i]
		bytes += 8 + len(keyword.Text)
		for j := range keyword.Items {
			bytes += 1 + len(keyword.Items[j].Key) + len(keyword.Items[j].Text)
		}
	}
	return bytes
}

func (f *flattener) read(schema *value.Value, level int, shallow bool) *shape {
	s := anything()
	if !f.spend(1 + weight(schema)/bytesPerStep) {
		return s
	}
	if schema.Is(value.Bool) {
		if schema.Text == "false" {
			s.kinds = 0
		}
		return s
	}
	if !f.expect(schema, value.Object, "a schema") {
		return s
	}
	f.readType(schema, s)
	f.readBounds(schema, s)
	if !shallow && level < limit.CallMaxLevels {
		f.readParts(schema, s, level+1)
	}

	if ref := schema.Get("$ref"); f.expect(ref, value.String, "$ref") {
		if target := f.resolve(ref); target != nil {
			s = both(s, f.follow(target, level, shallow))
		}
	}
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		join := either
		if keyword == "allOf" {
			join = both
		}
		if branches := schema.Get(keyword); f.expect(branches, value.List, keyword) {
			s = both(s, f.readAll(branches, level, shallow, join))
		}
	}
	return s
}

func (f *flattener) readAll(schemas *value.Value, level int, shallow bool, join func(a, b *shape) *shape) (s *shape) {
	for i := 0; i < len(schemas.Items) && f.excess == ""; i++ {
		s = join(s, f.read(&schemas.Items[i], level, shallow))
	}
	return s
}

func (f *flattener) readType(schema *value.Value, s *shape) {
	if types := schema.Get("type"); f.expect(types, value.String|value.List, "type") && f.spend(len(types.Items)) {
		names := types.Items
		if types.Is(value.String) {
			names = []value.Value{*types}
		}
		s.kinds, s.stated = 0, true
		for _, name := range names {
			kind := value.KindNamed(strings.ToLower(name.Text))
			if kind == 0 && f.first(types) {
				f.report.Errorf(types, "bad_schema", "tool %s: %s is not a JSON Schema type%s", f.tool, name.Show(), source.Suggest(name.Text, value.Any.Names()))
			}
			if kind == value.Number {
				kind = value.Numeric
			}
			s.kinds |= kind & value.Any
		}
	}
	if not := schema.Get("not"); not.Is(value.Object) && len(not.Items) == 0 {
		s.kinds = 0 // how Zod writes "or left out"
	}

	var choices []value.Value
	if constant := schema.Get("const"); constant != nil {
		choices = []value.Value{*constant}
	} else if enum := schema.Get("enum"); f.expect(enum, value.List, "enum") {
		choices = enum.Items
	}
	if len(choices) == 0 {
		return
	}
	var kinds value.Kind
	for i := 0; i < len(choices) && f.excess == ""; i++ {
		if choice := &choices[i]; !choice.Is(value.Null) {
			text := string(choice.Canonical())
			f.spend(1 + len(text)/bytesPerStep)
			s.enum, kinds = append(s.enum, text), kinds|choice.Kind
		}
	}
	if kinds&value.Number != 0 {
		kinds |= value.Integer
	}
	if s.kinds == value.Any {
		s.kinds = kinds
	}
}

func (f *flattener) readBounds(schema *value.Value, s *shape) {
	s.minimum, s.maximum = bound(schema.Get("minimum")), bound(schema.Get("maximum"))
	if format := schema.Get("format"); format.Is(value.String) {
		s.format = format.Text
	}
	if pattern := schema.Get("pattern"); pattern.Is(value.String) {
		s.pattern = pattern.Text
		if !f.first(pattern) {
			return
		}
		if _, err := syntax.Parse(pattern.Text, syntax.Perl); err != nil {
			f.report.Warnf(pattern, "unsupported_pattern", "tool %s: the pattern %s is not RE2; it is kept as text", f.tool, pattern.Show())
		}
	}
}

func bound(v *value.Value) *value.Decimal {
	if v.Is(value.Number) {
		if d, ok := value.ParseDecimal(v.Text); ok {
			return &d
		}
	}
	return nil
}

func (f *flattener) readParts(schema *value.Value, s *shape, level int) {
	if properties := schema.Get("properties"); f.expect(properties, value.Object, "properties") {
		s.members = map[string]*shape{}
		for i := 0; i < len(properties.Items) && f.excess == ""; i++ {
			s.members[properties.Items[i].Key] = f.read(&properties.Items[i], level, false)
		}
	}
	switch required := schema.Get("required"); {
	case required.Is(value.List) && f.spend(len(required.Items)):
		s.required = map[string]bool{}
		for _, key := range required.Items {
			s.required[key.Text] = true
		}
	case required.Is(value.Scalar) && f.first(required):
		f.report.Warnf(required, "bad_required", "tool %s: required should list property names; this one is left out", f.tool)
	}
	for _, keyword := range []string{"prefixItems", "items"} {
		if items := schema.Get(keyword); items.Is(value.List) {
			s.element = either(s.element, f.readAll(items, level, false, either))
		} else if items.Is(value.Any) {
			s.element = either(s.element, f.read(items, level, false))
		}
	}
}

// resolve finds the target of a reference within the schema. It never fetches anything.
func (f *flattener) resolve(ref *value.Value) *value.Value {
	target, known := f.targets[ref.Text]
	if !known {
		fragment, local := strings.CutPrefix(ref.Text, "#")
		if pointer, err := url.PathUnescape(fragment); local && err == nil && jsontext.Pointer(pointer).IsValid() {
			target = f.root
			for key := range jsontext.Pointer(pointer).Tokens() {
				if i, err := strconv.Atoi(key); err == nil && target.Is(value.List) && i >= 0 && i < len(target.Items) {
					target = &target.Items[i]
				} else {
					target = f.member(target, key)
				}
			}
		}
		f.targets[ref.Text] = target
		if target == nil {
			f.report.Warnf(ref, "dangling_ref", "tool %s: $ref %s leads nowhere in this schema; that argument may have any type", f.tool, ref.Show())
		}
	}
	return target
}

// member is Get by an index, since a schema may have thousands of definitions and a reference to each.
func (f *flattener) member(object *value.Value, key string) *value.Value {
	if !object.Is(value.Object) {
		return nil
	}
	index := f.members[object]
	if index == nil {
		index = make(map[string]*value.Value, len(object.Items))
		for i := range object.Items {
			index[object.Items[i].Key] = &object.Items[i]
		}
		f.members[object] = index
	}
	return index[key]
}

// expect is Report.Expect that passes over null, which generators write for a keyword left out.
func (f *flattener) expect(v *value.Value, kinds value.Kind, what string) bool {
	if v.Is(value.Any&^kinds) && f.first(v) {
		f.report.Errorf(v, "bad_schema", "tool %s: %s must be %s, not %s", f.tool, what, kinds, v.Show())
	}
	return v.Is(kinds)
}

// first reports whether v is being looked at for the first time. References lead to a node again.
func (f *flattener) first(v *value.Value) bool {
	seen := f.noted[v]
	f.noted[v] = true
	return !seen
}
