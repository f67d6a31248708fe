package schemas

import (
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
)

// A Diagnostic is an error or a warning, with its line.
type Diagnostic = source.Diagnostic

// Read returns the tools that a JSON or YAML file defines, each as version 1. The file is an MCP
// tools/list result (bare or in its JSON-RPC envelope), OpenAI or Anthropic tool definitions or,
// when name is given, one schema. Flaws that real servers have, such as a dangling $ref, are
// warnings. If there is an error, it wraps every one that was found.
func Read(file string, data []byte, name string) (tools []*Tool, warnings []Diagnostic, err error) {
	if len(data) > limit.DocumentMaxBytes {
		return nil, nil, fault.TooLarge.Errorf("the tools take more than the limit of %d MiB: register them in parts", limit.DocumentMaxBytes/limit.MiB)
	}
	r := reader{report: &source.Report{File: file}, seen: Registry{}}
	if document := source.Parse(file, data, r.report); document != nil {
		r.document(document, name)
	}
	if r.tooLarge {
		return nil, nil, r.report.Err(fault.TooLarge)
	}
	if err := r.report.Err(fault.Malformed); err != nil {
		return nil, nil, err
	}
	return r.tools, r.report.Warnings, nil
}

type reader struct {
	report   *source.Report
	tools    []*Tool
	seen     Registry
	steps    int
	tooLarge bool
}

var schemaKeys = []string{"inputSchema", "input_schema", "parameters", "schema"}

func (r *reader) document(document *value.Value, name string) {
	if result := document.Get("result"); result != nil {
		document = result
	}
	list := document
	for _, key := range []string{"tools", "functions"} {
		if document.Get(key) != nil {
			list = document.Get(key)
		}
	}
	switch defines := document.Get("name").Is(value.String) || document.Get("function") != nil; {
	case name != "" && (list.Is(value.List) || defines):
		r.report.Errorf(document, "bad_tool", "this file names its own tools: give a name only with a bare schema")
	case name != "":
		r.add(&value.Value{Kind: value.String, Text: name, Line: document.Line}, document, false)
	case list.Is(value.List):
		if cursor := document.Get("nextCursor"); cursor.Is(value.String) {
			r.report.Warnf(cursor, "more_pages", "the server has more tools on further pages: register those too")
		}
		for i := 0; i < len(list.Items) && !r.tooLarge; i++ {
			r.definition(&list.Items[i])
		}
	case defines:
		r.definition(document)
	case document.Get("type") != nil || document.Get("properties") != nil:
		r.report.Errorf(document, "bad_tool", "this is a bare schema: say which tool it belongs to, with --name")
	default:
		r.report.Errorf(document, "bad_tool", `there are no tools here: expected {"tools": [...]}, a list of tool definitions, or {"name": ..., "schema": ...}`)
	}
}

func (r *reader) definition(definition *value.Value) {
	if !r.report.Expect(definition, value.Object, "a tool") {
		return
	}
	// OpenAI and Anthropic mark with a type the tools that may go without a schema.
	optional := definition.Get("type") != nil
	if function := definition.Get("function"); function.Is(value.Object) {
		definition = function
	}
	name := r.report.Need(definition, "a tool", "name")
	if name == nil {
		return
	}
	for _, key := range schemaKeys {
		if schema := definition.Get(key); schema.Is(value.Any) {
			r.add(name, schema, contained(definition.Get("annotations")))
			return
		}
	}
	if !optional {
		r.report.Errorf(definition, "missing_key", "the tool %s has no schema: expected inputSchema, input_schema, parameters or schema", name.Show())
		return
	}
	r.add(name, &value.Value{Kind: value.Object}, false)
}

// contained goes by MCP's defaults, which are that a tool changes things in an open world.
func contained(annotations *value.Value) bool {
	says := func(hint, word string) bool {
		return annotations.Get(hint).Is(value.Bool) && annotations.Get(hint).Text == word
	}
	return says("readOnlyHint", "true") && says("openWorldHint", "false")
}

func (r *reader) add(nameNode, schema *value.Value, contained bool) {
	name := r.report.Name(nameNode, "a tool's name")
	if name == "" || !r.report.Expect(schema, value.Object, "the schema of "+value.Quote(name)) {
		return
	}
	tool := &Tool{SchemaRef: events.SchemaRef{Name: name, Version: 1}, Contained: contained}
	if len(schema.AppendJSON(nil)) <= limit.SchemaMaxBytes {
		tool.Schema = schema.Canonical()
	}
	if tool.Schema == nil || len(tool.Schema) > limit.SchemaMaxBytes {
		r.report.Errorf(schema, "too_large", "the schema of %s is larger than the limit of %d MiB", value.Quote(name), limit.SchemaMaxBytes/limit.MiB)
		r.tooLarge = true
		return
	}
	tool.Hash = value.Hash(tool.Schema)
	flat := flatten(name, schema, r.report)
	if r.steps += flat.steps; flat.excess == "" && r.steps > limit.ToolFileMaxSteps {
		r.report.Errorf(schema, "too_large", "the schemas together expand past the limit of %d nodes: register them in parts", limit.ToolFileMaxSteps)
	}
	r.tooLarge = flat.excess != "" || r.steps > limit.ToolFileMaxSteps
	switch earlier := r.seen.Get(name); {
	case earlier == nil:
		r.seen.Put(tool)
		r.tools = append(r.tools, tool)
	case earlier.Hash != tool.Hash:
		r.report.Errorf(nameNode, "duplicate_tool", "the tool %s is defined twice, with different schemas", value.Quote(name))
	}
}
