package evaluator

import (
	"maps"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/evaluator/internal/sample"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/schemas"
)

// A charterList is one whose items are known by some of their members.
type charterList struct {
	path value.Path
	ids  []string
}

var charterLists = []charterList{
	{value.Path{{Key: "agents"}}, []string{"agent_id"}},
	{value.Path{{Key: "gate_bindings"}}, []string{"constraint_id"}},
	{value.Path{{Key: "sod_policy"}, {Key: "rules"}}, []string{"rule_id"}},
	{value.Path{{Key: "permission_policy"}, {Key: "allow"}}, []string{"rule_id"}},
	{value.Path{{Key: "permission_policy"}, {Key: "deny"}}, []string{"rule_id"}},
	{value.Path{{Key: "registry_entries"}}, []string{"category", "value", "scope", "scope_id"}},
	{value.Path{{Key: "trace_requirements"}}, []string{"stamp", "span"}},
}

// keyLists turns a charter's lists into mappings, so that a difference names what has changed; or turns them back.
func keyLists(charter *value.Value, keyed bool) {
	for _, l := range charterLists {
		list := sample.At(charter, l.path)
		if !list.Is(value.List | value.Object) {
			continue
		}
		if list.Kind = value.List; keyed {
			list.Kind = value.Object
		}
		for i := range list.Items {
			var words []string
			for _, id := range l.ids {
				if word := list.Items[i].Get(id); keyed && word != nil && word.Text != "" {
					words = append(words, map[string]string{"scope": "for ", "stamp": "stamp ", "span": "span "}[id]+word.Text)
				}
			}
			list.Items[i].Key = strings.Join(words, " ")
		}
	}
}

// audience stands for two settings of a mandate, neither of which means anything without the other.
const audience = "agents and departments"

// partOf returns the path of what must change as one: the item of a charter's list, or else the setting itself.
func partOf(p *Policy, path value.Path) value.Path {
	if p.charter == nil && (path[0].Key == "agents" || path[0].Key == "departments") {
		return value.Path{{Key: audience}}
	}
	for _, l := range charterLists {
		if p.charter != nil && len(path) > len(l.path) && slices.Equal(path[:len(l.path)], l.path) {
			return path[:len(l.path)+1]
		}
	}
	return path
}

func (p *Policy) document() *value.Value {
	document, _ := value.Parse(p.normal, limit.DocumentMaxLevels) // Compile wrote it
	if p.charter != nil {
		keyLists(&document, true)
	}
	return &document
}

// hybrid returns p with one part as it is in the other version, or nil if that does not compile.
func (p *Policy) hybrid(other *Policy, part value.Path) *Policy {
	parts, document, theirs := []value.Path{part}, *p.document(), other.document()
	if part[0].Key == audience {
		parts = []value.Path{{{Key: "agents"}}, {{Key: "departments"}}}
	}
	for _, part := range parts {
		document = sample.With(&document, part, sample.At(theirs, part))
	}
	if p.charter != nil {
		keyLists(&document, false)
	}
	mixed, _ := load(document.Canonical(), joined(other.tools, p.tools), maps.Clone(p.trees))
	return mixed
}

// rebound returns p with one tool's schema as it is in the other version, or nil if that does not compile.
func (p *Policy) rebound(other *Policy, tool string) *Policy {
	tools := maps.Clone(p.tools)
	if delete(tools, value.Fold(tool)); other.tools.Get(tool) != nil {
		tools.Put(other.tools.Get(tool))
	}
	mixed, _ := load(p.normal, tools, maps.Clone(p.trees))
	return mixed
}

// joined prefers the versions in bound.
func joined(tools, bound schemas.Registry) schemas.Registry {
	all := schemas.Registry{}
	maps.Copy(all, tools)
	maps.Copy(all, bound)
	return all
}
