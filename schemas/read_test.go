package schemas_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/schemas"
)

func codes(diagnostics []schemas.Diagnostic) string {
	var parts []string
	for _, d := range diagnostics {
		parts = append(parts, fmt.Sprintf("%d:%s", d.Line, d.Code))
	}
	return strings.Join(parts, " ")
}

func TestEveryShapeOfFileGivesTheSameTool(t *testing.T) {
	const canonical = `{"properties":{"n":{"maximum":100,"type":"number"}},"type":"object"}`
	const schema = `{"type": "object", "properties": {"n": {"type": "number", "maximum": 1.0e2}}}`
	hashes := map[string]bool{}
	for _, c := range [][2]string{
		{`{"tools": [{"name": "pay", "description": "x", "inputSchema": %s}]}`},
		{`{"jsonrpc": "2.0", "id": 1, "result": {"tools": [{"name": "pay", "inputSchema": %s}]}}`},
		{`[{"type": "function", "function": {"name": "pay", "parameters": %s}}]`},
		{`{"tools": [{"type": "function", "name": "pay", "parameters": %s}]}`},
		{`{"functions": [{"name": "pay", "parameters": %s}]}`},
		{`[{"name": "pay", "input_schema": %s}, {"name": "PAY", "input_schema": %[1]s}]`},
		{`{"name": "pay", "schema": %s}`},
		{"\ufefftools:\r\n  - name: pay\r\n    inputSchema: %s\r\n"},
		{`%s`, "pay"},
	} {
		tools, warnings, err := schemas.Read("tools", fmt.Appendf(nil, c[0], schema), c[1])
		if err != nil || len(warnings) > 0 || len(tools) != 1 {
			t.Errorf("%s: %v, %v, %v", c[0], tools, warnings, err)
			continue
		}
		tool := tools[0]
		if hashes[tool.Hash] = true; tool.Name != "pay" || tool.Version != 1 || string(tool.Schema) != canonical || len(hashes) > 1 {
			t.Errorf("%s: got %v, %s", c[0], tool.SchemaRef, tool.Schema)
		}
	}
}

func TestATypedToolMayHaveNoSchema(t *testing.T) {
	tools, _, err := schemas.Read("", []byte(`[{"type": "bash_20250124", "name": "bash"}, {"type": "function", "function": {"name": "f", "parameters": null}}]`), "")
	if err != nil || len(tools) != 2 || string(tools[0].Schema)+string(tools[1].Schema) != "{}{}" {
		t.Errorf("%v, %v", tools, err)
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range [][3]string{
		{`{"type": "object"}`, "", "1:bad_tool"},
		{`{"tools": []}`, "pay", "1:bad_tool"},
		{`{"jsonrpc": "2.0", "error": {"code": -1}}`, "", "1:bad_tool"},
		{`{"tools": [`, "", "1:syntax"},
		{`{type: string}`, "pay", "1:bad_schema"},
		{"properties:\n  a: {type: strnig}\n  b: 5\n  c: {enum: x}\n  d: {anyOf: {}}", "pay", "2:bad_schema 3:bad_schema 4:bad_schema 5:bad_schema"},
		{"- 5\n- {schema: {}}\n- {name: a}\n- {name: b, schema: 5}\n- {name: ' ', schema: {}}", "", "1:wrong_type 2:missing_key 3:missing_key 4:wrong_type 5:bad_name"},
		{"- {name: a, schema: {}}\n- {name: A, schema: {type: object}}", "", "2:duplicate_tool"},
	} {
		tools, _, err := schemas.Read("", []byte(c[0]), c[1])
		if got := codes(source.ErrorsIn(err)); tools != nil || !errors.Is(err, fault.Malformed) || got != c[2] {
			t.Errorf("%q: got %q (%v), want %q", c[0], got, err, c[2])
		}
	}
}

func TestFlawsOfRealServersAreWarnings(t *testing.T) {
	tools, warnings, err := schemas.Read("", []byte(`nextCursor: page-2
tools:
- name: a
  inputSchema:
    properties:
      dangling: {$ref: "#/components/schemas/Contact"}
      remote: {$ref: "other.json#/x"}
      lookahead: {type: string, pattern: "^(?!x)"}
      draft3: {type: string, required: true, enum: null}
`), "")
	if got := codes(warnings); err != nil || len(tools) != 1 || got != "1:more_pages 6:dangling_ref 7:dangling_ref 8:unsupported_pattern 9:bad_required" {
		t.Errorf("got %q, %v", got, err)
	}
}

func repeat(n int, format string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = strings.NewReplacer("<i>", fmt.Sprint(i), "<i+1>", fmt.Sprint(i+1)).Replace(format)
	}
	return strings.Join(parts, ",")
}

// doubling returns a small schema that refers to leaf 2^levels times.
func doubling(levels int, leaf string) string {
	return fmt.Sprintf(`{"$ref":"#/$defs/d0","$defs":{%s,"d%d":%s}}`,
		repeat(levels, `"d<i>":{"allOf":[{"$ref":"#/$defs/d<i+1>"},{"$ref":"#/$defs/d<i+1>"}]}`), levels, leaf)
}

func TestLimits(t *testing.T) {
	tool := func(schema string) string { return `{"name":"a","schema":` + schema + `}` }
	wide := func(n int) string { return tool(`{"properties":{` + repeat(n, `"p<i>":{}`) + `}}`) }
	if _, _, err := schemas.Read("", []byte(wide(limit.SchemaMaxPaths)), ""); err != nil {
		t.Errorf("at the limit on paths: %v", err)
	}
	long := strings.Repeat("9", 100_000)
	for _, c := range [][2]string{
		{strings.Repeat(" ", limit.DocumentMaxBytes+1), "limit of 8 MiB"},
		{tool(`{"title":"` + strings.Repeat("x", limit.SchemaMaxBytes) + `"}`), "limit of 1 MiB"},
		{tool(`{"examples":[` + repeat(3000, "1e400") + `]}`), "limit of 1 MiB"},
		{wide(limit.SchemaMaxPaths + 1), "limit of 10000 argument paths"},
		{tool(`{"properties":{"` + strings.Repeat("k", limit.PathMaxBytes+1) + `":{}}}`), "limit of 2048 bytes"},
		{tool(`{"$ref":"#/$defs/d0","$defs":{` + repeat(200, `"d<i>":{"$ref":"#/$defs/d<i+1>"}`) + `}}`), "limit of 128 levels"},
		{tool(doubling(60, `{}`)), "500000 nodes"},
		{tool(doubling(12, `{"minimum":`+long+`}`)), "500000 nodes"},
		{"[" + repeat(12, `{"name":"t<i>","schema":`+doubling(8, `{"title":"`+long+`"}`)+`}`) + "]", "schemas together"},
	} {
		if _, _, err := schemas.Read("", []byte(c[0]), ""); !errors.Is(err, fault.TooLarge) || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%.80s: got %v, want %q", c[0], err, c[1])
		}
	}
}

func TestRegistryIgnoresCase(t *testing.T) {
	tools, _, err := schemas.Read("", []byte("[{name: b, schema: {}}, {name: Pay, schema: {}}]"), "")
	if err != nil {
		t.Fatal(err)
	}
	registry := schemas.Registry{}
	for _, tool := range tools {
		registry.Put(tool)
	}
	if registry.Get(" PAY ") != tools[1] || schemas.Registry(nil).Get("b") != nil || !slices.Equal(registry.Names(), []string{"Pay", "b"}) {
		t.Errorf("got %v", registry)
	}
}
