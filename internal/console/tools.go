package console

import (
	"cmp"
	"slices"

	"github.com/writ-ledger/writ/internal/form"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/workspace"
	"github.com/writ-ledger/writ/schemas"
)

func (v *visit) registry() (schemas.Registry, error) {
	tools, err := v.workspace.Tools(v.ctx, v.caller)
	if err != nil {
		return nil, err
	}
	registry := schemas.Registry{}
	for _, t := range tools.Tools {
		registry.Put(&schemas.Tool{SchemaRef: t.SchemaRef, Schema: t.Schema})
	}
	return registry, nil
}

// A leaf is one page of a list that is held whole.
type leaf[T any] struct {
	Rows               []T
	Total, First, Last int // the last two count from 1
	Previous, Next     int // pages, or 0
}

func leafOf[T any](all []T, page int) leaf[T] {
	page = max(min(page, (len(all)+pageRows-1)/pageRows), 1)
	from, to := (page-1)*pageRows, min(page*pageRows, len(all))
	l := leaf[T]{Rows: all[from:to], Total: len(all), First: from + 1, Last: to, Previous: page - 1}
	if to < len(all) {
		l.Next = page + 1
	}
	return l
}

func (v *visit) toolCard() (data, error) {
	list, err := v.workspace.Tools(v.ctx, v.caller)
	if err != nil {
		return nil, err
	}
	l := leafOf(list.Tools, v.number("page"))
	tools := make([]*workspace.Tool, len(l.Rows))
	for i, t := range l.Rows {
		if tools[i], err = v.workspace.Tool(v.ctx, v.caller, t.Name, 0); err != nil {
			return nil, err
		}
	}
	return data{"Leaf": l, "Tools": tools}, nil
}

func tool(v *visit) error {
	t, err := v.workspace.Tool(v.ctx, v.caller, v.get("name"), v.number("version"))
	if err != nil {
		return err
	}
	return v.show("tool", data{"Title": t.Name, "Tool": t})
}

func registerPage(v *visit) error { return showRegister(v, nil) }

func showRegister(v *visit, result *workspace.Registered) error {
	return v.show("register", data{"Title": "Register a tool", "Result": result, "Fields": v.fields(
		form.Control{Name: "schema", Label: "Schema", Type: form.Code, Required: true, Hint: "A JSON Schema, an MCP tools/list result, or OpenAI or Anthropic tool definitions."},
		form.Control{Name: "name", Label: "Tool name", Hint: "Only for a bare JSON Schema, which does not name its tool."},
	)})
}

func register(v *visit) error {
	tools, warnings, err := schemas.Read("schema", []byte(v.get("schema")), v.typed("name"))
	if err != nil {
		if _, _, named := schemas.Read("schema", []byte(v.get("schema")), "tool"); named == nil {
			return v.refuse("name", cmp.Or(limit.CheckName("this schema does not name its tool, and the name", v.typed("name")), err), registerPage)
		}
		return v.refuse("schema", err, registerPage)
	}
	result, err := v.workspace.Register(v.ctx, v.caller, tools)
	switch {
	case err != nil:
		return v.refuse("schema", err, registerPage)
	case len(warnings) > 0 || len(result.Breaks) > 0:
		result.Warnings = warnings
		return showRegister(v, result)
	}
	deed := "unchanged"
	if slices.ContainsFunc(result.Tools, func(t workspace.RegisteredTool) bool { return t.Changed }) {
		deed = "registered"
	}
	if len(tools) == 1 {
		return v.goTo(link("tool", "name", tools[0].Name, "done", deed))
	}
	return v.goTo(link("charter", "done", deed))
}
