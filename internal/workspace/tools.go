package workspace

import (
	"context"
	stdjson "encoding/json"
	"maps"
	"slices"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/gate"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/state"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/schemas"
)

// Registered is the outcome of registering tools.
type Registered struct {
	Tools    []RegisteredTool    `json:"tools"`
	Warnings []source.Diagnostic `json:"warnings"`
	Breaks   []Break             `json:"breaks" jsonschema:"Rules that the current schemas no longer fit. Empty for a key with the role agent"`
}

// A RegisteredTool is the current version of a tool.
type RegisteredTool struct {
	events.SchemaRef
	Changed bool `json:"changed"`
}

// A Break is a rule that stays bound to an older schema, and does not fit the current one.
type Break struct {
	PolicyID string `json:"policy_id"`
	Message  string `json:"message"`
}

// Register makes each schema its tool's current one, all or none. One that is so already is left alone.
func (w *Workspace) Register(ctx context.Context, c *Caller, tools []*schemas.Tool) (*Registered, error) {
	var policies []*state.Policy
	var registry schemas.Registry
	result, err := run(ctx, w, c, func(tx *gate.Tx) (*Registered, error) {
		result := new(Registered)
		for _, tool := range tools {
			registered, err := register(tx, c, tool)
			if err != nil {
				return nil, err
			}
			result.Tools = append(result.Tools, registered)
		}
		if policies = nil; c.Role != Agent && slices.ContainsFunc(result.Tools, func(t RegisteredTool) bool { return t.Changed && t.Version > 1 }) {
			policies, registry = tx.State.Policies(), tx.State.Registry()
		}
		return result, nil
	})
	if err != nil {
		return nil, err
	}
	for _, p := range policies {
		for _, message := range breaks(p, registry) {
			result.Breaks = append(result.Breaks, Break{p.ID(), message})
		}
	}
	return result, nil
}

func register(tx *gate.Tx, c *Caller, tool *schemas.Tool) (RegisteredTool, error) {
	var current *schemas.Tool
	if old := tx.State.Tool(tool.Name); old != nil {
		current = old.Current
	}
	next := succeed(current, tool)
	if !next.Changed {
		return next, nil
	}
	if err := tx.State.RoomForTool(tool); err != nil {
		return RegisteredTool{}, err
	}
	_, err := tx.Append(&events.ToolRegistered{SchemaRef: next.SchemaRef, Schema: tool.Schema, Contained: tool.Contained, By: c.By})
	return next, err
}

// succeed says which version a schema is once it is registered. current may be nil.
func succeed(current, tool *schemas.Tool) RegisteredTool {
	switch {
	case current == nil:
		return RegisteredTool{events.SchemaRef{Name: tool.Name, Version: 1, Hash: tool.Hash}, true}
	case current.Hash == tool.Hash && current.Contained == tool.Contained:
		return RegisteredTool{current.SchemaRef, false}
	}
	return RegisteredTool{events.SchemaRef{Name: current.Name, Version: current.Version + 1, Hash: tool.Hash}, true}
}

// Tools are the current versions, by name.
type Tools struct {
	Tools []ToolSummary `json:"tools"`
}

// A ToolSummary is one version of a tool's schema.
type ToolSummary struct {
	events.SchemaRef
	RegisteredAt events.Time        `json:"registered_at"`
	Schema       stdjson.RawMessage `json:"schema"`
	Annotations  *Annotations       `json:"annotations,omitzero" jsonschema:"Only of a tool that is read-only and closed-world"`
}

// Annotations are the two of MCP's that a charter reads.
type Annotations struct {
	ReadOnly  bool `json:"readOnlyHint"`
	OpenWorld bool `json:"openWorldHint"`
}

func annotationsOf(contained bool) *Annotations {
	if !contained {
		return nil
	}
	return &Annotations{ReadOnly: true}
}

// Tools lists the registry.
func (w *Workspace) Tools(ctx context.Context, c *Caller) (*Tools, error) {
	return run(ctx, w, c, func(tx *gate.Tx) (*Tools, error) {
		list := new(Tools)
		for _, tool := range tx.State.Tools() {
			list.Tools = append(list.Tools, summarise(tool))
		}
		return list, nil
	})
}

func summarise(tool *state.Tool) ToolSummary {
	return ToolSummary{tool.Current.SchemaRef, tool.History[len(tool.History)-1].RegisteredAt, tool.Current.Schema, annotationsOf(tool.Current.Contained)}
}

// A Tool is one version of a tool in full.
type Tool struct {
	ToolSummary
	History []state.ToolVersion `json:"history"`
	Paths   []schemas.Path      `json:"paths"`
}

// Tool shows a version of a tool. Version 0 is the current one.
func (w *Workspace) Tool(ctx context.Context, c *Caller, name string, version int) (*Tool, error) {
	var registry schemas.Registry
	tool, err := run(ctx, w, c, func(tx *gate.Tx) (*state.Tool, error) {
		tool := tx.State.Tool(name)
		if tool == nil {
			registry = tx.State.Registry()
		}
		return tool, nil
	})
	switch {
	case err != nil:
		return nil, err
	case tool == nil:
		return nil, fault.NotFound.Errorf("the tool %s is not registered%s", value.Quote(name), source.Suggest(name, slices.Sorted(maps.Keys(registry))))
	case version < 0 || version > len(tool.History):
		return nil, fault.NotFound.Errorf("the tool %s has versions 1 to %d", value.Quote(name), len(tool.History))
	}
	shown := &Tool{ToolSummary: summarise(tool), History: tool.History}
	if version != 0 && version != shown.Version {
		entry := tool.History[version-1]
		old, err := bodyAt[*events.ToolRegistered](ctx, w, entry.Seq)
		if err != nil {
			return nil, err
		}
		shown.ToolSummary = ToolSummary{old.SchemaRef, entry.RegisteredAt, old.Schema, annotationsOf(old.Contained)}
	}
	shown.Paths, err = (&schemas.Tool{SchemaRef: shown.SchemaRef, Schema: shown.Schema}).Paths()
	return shown, err
}
