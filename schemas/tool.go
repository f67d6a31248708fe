// Package schemas reads the JSON Schemas of tools and flattens them into the argument paths that
// typed rules are checked against.
package schemas

import (
	"slices"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/value"
)

// A Tool is one version of a tool's schema. It is not changed once it is in a Registry.
type Tool struct {
	events.SchemaRef
	Schema []byte // in canonical form

	// Contained says that its MCP annotations call it read-only and closed-world.
	Contained bool
}

// A Registry holds the current schema of each tool. Like action types, tool names match without
// regard to case or surrounding space. A nil Registry is empty.
type Registry map[string]*Tool

// Get returns the tool of that name, or nil.
func (r Registry) Get(name string) *Tool { return r[value.Fold(name)] }

// Put makes t the current version of its tool.
func (r Registry) Put(t *Tool) { r[value.Fold(t.Name)] = t }

// Names returns the name of every tool, sorted.
func (r Registry) Names() []string {
	names := make([]string, 0, len(r))
	for _, t := range r {
		names = append(names, t.Name)
	}
	slices.Sort(names)
	return names
}
