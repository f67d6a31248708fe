package api

import (
	"cmp"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/workspace"
	"github.com/writ-ledger/writ/schemas"
)

// A RegisterQuery says how to read a body of tools.
type RegisterQuery struct {
	Name string `json:"name,omitempty" jsonschema:"The tool whose bare schema the body is"`
	File string `json:"file,omitempty" jsonschema:"A file name for diagnostics. With one that does not end in .json, the body may be YAML"`
}

// toolsBody describes the two usual forms of what schemas.Read reads.
type toolsBody struct {
	Name   string           `json:"name,omitempty"`
	Schema map[string]any   `json:"schema,omitempty" jsonschema:"The JSON Schema of the named tool's arguments"`
	Tools  []map[string]any `json:"tools,omitempty" jsonschema:"In place of those two: an MCP tools/list result, or OpenAI or Anthropic tool definitions"`
}

func registerTools(x *exchange) error {
	var q RegisterQuery
	if err := x.decodeQuery(&q); err != nil {
		return err
	}
	body, err := x.readBody("the file of tools", limit.DocumentMaxBytes)
	if err != nil {
		return err
	}
	tools, warnings, err := schemas.Read(cmp.Or(q.File, "request.json"), body, q.Name)
	if err != nil {
		return err
	}
	w, err := x.create()
	if err != nil {
		return err
	}
	registered, err := w.Register(x.ctx, x.caller, tools)
	if err == nil {
		registered.Warnings = warnings
	}
	return x.reply(registered, err)
}

// A ToolQuery picks a version.
type ToolQuery struct {
	Version int `json:"version,omitzero" jsonschema:"The default is the current one"`
}

func showTool(x *exchange, q ToolQuery) (*workspace.Tool, error) {
	w, err := x.open()
	if err != nil {
		return nil, err
	}
	return w.Tool(x.ctx, x.caller, x.PathValue("name"), q.Version)
}
