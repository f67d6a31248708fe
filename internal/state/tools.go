package state

import (
	"slices"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/schemas"
)

// A Tool is a tool's current schema. The earlier ones stay in the ledger, where History finds them.
type Tool struct {
	Current *schemas.Tool
	History []ToolVersion
}

// A ToolVersion is one registration.
type ToolVersion struct {
	Version      int         `json:"version"`
	Hash         string      `json:"hash"`
	RegisteredAt events.Time `json:"registered_at"`
	By           string      `json:"by"`
	Seq          int64       `json:"seq"`
}

// Tool returns the tool that an action type names, or nil.
func (s *State) Tool(name string) *Tool { return s.tools[value.Fold(name)] }

// Tools returns every tool, by name.
func (s *State) Tools() []*Tool { return slices.Collect(inOrder(s.tools)) }

// Registry returns the current schemas. It is the caller's own.
func (s *State) Registry() schemas.Registry {
	registry := make(schemas.Registry, len(s.tools))
	for name, tool := range s.tools {
		registry[name] = tool.Current
	}
	return registry
}

// RoomForTool refuses a new schema that would pass a limit on the registry.
func (s *State) RoomForTool(t *schemas.Tool) error {
	bytes := s.toolBytes + len(t.Schema)
	old := s.Tool(t.Name)
	if old != nil {
		bytes -= len(old.Current.Schema)
	}
	switch {
	case old == nil && len(s.tools) >= limit.ToolsMaxCount:
		return fault.AtCapacity.Errorf("the workspace has reached the limit of %d tools", limit.ToolsMaxCount)
	case old != nil && len(old.History) >= limit.ToolMaxVersions:
		return fault.AtCapacity.Errorf("the tool %s has reached the limit of %d versions", value.Quote(t.Name), limit.ToolMaxVersions)
	case bytes > limit.ToolsMaxBytes:
		return fault.AtCapacity.Errorf("the workspace's schemas would pass the limit of %d MiB", limit.ToolsMaxBytes/limit.MiB)
	}
	return nil
}

func (s *State) applyTool(e *events.Event, b *events.ToolRegistered) {
	tool := &Tool{Current: &schemas.Tool{SchemaRef: b.SchemaRef, Schema: b.Schema, Contained: b.Contained}}
	before := s.toolBytes
	if old := s.Tool(b.Name); old != nil {
		tool.History, s.toolBytes = slices.Clip(old.History), s.toolBytes-len(old.Current.Schema)
	}
	tool.History, s.toolBytes = append(tool.History, ToolVersion{b.Version, b.Hash, e.Time, b.By, e.Seq}), s.toolBytes+len(b.Schema)
	s.onRollback(func() { s.toolBytes = before })
	put(s, s.tools, value.Fold(b.Name), tool)
}
