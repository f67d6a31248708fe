package schemas

import (
	stdjson "encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
)

// A Path is one argument of a tool, such as beneficiary.iban or items[].amount.
type Path struct {
	Path     string               `json:"path"`
	Type     Types                `json:"type"`
	Required bool                 `json:"required"` // it, and every object above it
	Enum     []stdjson.RawMessage `json:"enum,omitempty"`
	Minimum  *events.Decimal      `json:"minimum,omitzero"`
	Maximum  *events.Decimal      `json:"maximum,omitzero"`
	Pattern  string               `json:"pattern,omitempty"`
	Format   string               `json:"format,omitempty"`
}

// Types are JSON Schema's names for the types that an argument may have, null aside. As in JSON
// Schema, they are written as a list only when there are several.
type Types []string

// MarshalJSON implements json.Marshaler.
func (t Types) MarshalJSON() ([]byte, error) {
	if len(t) == 1 {
		return json.Marshal(t[0])
	}
	return json.Marshal([]string(t))
}

// UnmarshalJSON implements json.Unmarshaler.
func (t *Types) UnmarshalJSON(data []byte) error {
	if len(data) > 0 && data[0] == '"' {
		*t = Types{""}
		return json.Unmarshal(data, &(*t)[0])
	}
	return json.Unmarshal(data, (*[]string)(t))
}

// Paths flattens the tool's schema. Each path comes after its parent, and siblings are sorted.
func (t *Tool) Paths() ([]Path, error) {
	schema, err := value.Parse(t.Schema, limit.DocumentMaxLevels)
	if err != nil {
		return nil, fmt.Errorf("reading the schema of %s: %w", t.Name, err)
	}
	var report source.Report
	paths := flatten(t.Name, &schema, &report).paths
	return paths, report.Err(fault.Malformed)
}

func flatten(tool string, schema *value.Value, report *source.Report) *flattener {
	f := &flattener{
		tool: value.Quote(tool), root: schema, report: report, targets: map[string]*value.Value{},
		noted: map[*value.Value]bool{}, members: map[*value.Value]map[string]*value.Value{},
	}
	root := f.follow(schema, 0, false)
	if root.kinds&value.Object == 0 {
		report.Errorf(schema, "bad_schema", "tool %s: the schema must describe an object, whose members are the arguments", f.tool)
	}
	root.element = nil
	f.listBelow("", root, true)
	if f.excess != "" {
		report.Errorf(schema, "too_large", "tool %s: %s", f.tool, f.excess)
	}
	return f
}

func (f *flattener) listBelow(parent string, s *shape, required bool) {
	if s.kinds&value.Object != 0 {
		for _, key := range slices.Sorted(maps.Keys(s.members)) {
			if key != "" {
				f.list(value.Child(parent, key), s.members[key], required && s.required[key])
			}
		}
	}
	if s.kinds&value.List != 0 && s.element != nil {
		f.list(parent+"[]", s.element, required)
	}
}

func (f *flattener) list(path string, s *shape, required bool) {
	switch {
	case f.excess != "" || s.kinds == 0:
		return
	case len(f.paths) == limit.SchemaMaxPaths:
		f.excess = fmt.Sprintf("the schema has more than the limit of %d argument paths", limit.SchemaMaxPaths)
		return
	case len(path) > limit.PathMaxBytes:
		f.excess = fmt.Sprintf("the path %s is longer than the limit of %d bytes", value.Quote(path), limit.PathMaxBytes)
		return
	}
	p := Path{Path: path, Type: s.impliedKinds().Names(), Required: required, Minimum: s.minimum, Maximum: s.maximum, Pattern: s.pattern, Format: s.format}
	seen := map[string]bool{}
	for _, choice := range s.enum {
		if !seen[choice] {
			p.Enum, seen[choice] = append(p.Enum, []byte(choice)), true
		}
	}
	f.paths = append(f.paths, p)
	f.listBelow(path, s, required)
}
