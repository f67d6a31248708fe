package schemas_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/writ-ledger/writ/schemas"
)

func pathsOf(t *testing.T, schema string) []schemas.Path {
	t.Helper()
	tools, _, err := schemas.Read("", []byte(schema), "tool")
	if err != nil {
		t.Fatalf("%s: %v", schema, err)
	}
	paths, err := tools[0].Paths()
	if err != nil {
		t.Fatal(err)
	}
	return paths
}

// brief writes each path as "name type|type", with a ! if it is required and then its constraints.
func brief(paths []schemas.Path) string {
	var all []string
	for _, p := range paths {
		text := p.Path + " " + strings.Replace(strings.Join(p.Type, "|"), "string|number|boolean|array|object", "any", 1)
		if p.Required {
			text += "!"
		}
		if p.Enum != nil {
			text += fmt.Sprintf(" %s", p.Enum)
		}
		if p.Minimum != nil {
			text += " >=" + p.Minimum.String()
		}
		if p.Maximum != nil {
			text += " <=" + p.Maximum.String()
		}
		all = append(all, strings.Join(strings.Fields(text+" "+p.Pattern+" "+p.Format), " "))
	}
	return strings.Join(all, "; ")
}

func TestFlattenOneArgument(t *testing.T) {
	for _, c := range [][2]string{
		{`true`, "x any"},
		{`false`, ""},
		{`{type: "null"}`, ""},
		{`{type: [integer, "null"], minimum: 0, maximum: 1e3}`, "x integer >=0 <=1000"},
		{`{type: [integer, number, string]}`, "x string|number"},
		{`{enum: [a, null, a, 1.0]}`, `x string|number ["a" 1]`},
		{`{const: true}`, "x boolean [true]"},
		{`{anyOf: [{type: string, format: date, enum: [a]}, {type: "null"}]}`, `x string ["a"] date`},
		{`{anyOf: [{not: {}}, {type: string}]}`, "x string"},
		{`{oneOf: [{const: a}, {const: b}]}`, `x string ["a" "b"]`},
		{`{anyOf: [{enum: [a]}, {type: string}]}`, "x string"},
		{`{anyOf: [{type: number, minimum: 1, maximum: 5}, {type: integer, minimum: 0}, {type: string, pattern: a}]}`, "x string|number >=0 a"},
		{`{allOf: [{type: number, minimum: 1, maximum: 9}, {type: integer, minimum: 2}]}`, "x integer >=2 <=9"},
		{`{allOf: [{enum: [a, b]}, {enum: [b, c]}]}`, `x string ["b"]`},
		{`{items: {items: {type: number}}}`, "x array; x[] array; x[][] number"},
		{`{type: array, prefixItems: [{type: number}, {type: string}], items: false}`, "x array; x[] string|number"},
		{`{properties: {"a.b": {type: string}}}`, `x object; x.a\.b string`},
		{`{type: string, properties: {a: {}}}`, "x string"},
		{`{anyOf: [{type: string}, {type: number}, {type: boolean}, {type: object}, {type: array, items: {}}]}`, "x any; x[] any"},
		{`{type: [string, number, boolean, object, array], items: {}}`, "x any; x[] any"},
		{`{anyOf: [{properties: {a: {}}}, {}]}`, "x any; x.a any"},
		{`{properties: {a: {}}, anyOf: [{required: [a]}, {required: [b]}]}`, "x object; x.a any"},
		{`{$ref: "#/nowhere"}`, "x any"},
	} {
		if got := brief(pathsOf(t, "properties: {x: "+c[0]+"}")); got != c[1] {
			t.Errorf("%s:\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

func TestFlattenWholeSchemas(t *testing.T) {
	for name, c := range map[string][2]string{
		"required all the way up": {
			`{required: [a], properties: {b: {required: [n], properties: {n: {}}}, a: {items: {required: [n], properties: {n: {}, m: {}}}}}}`,
			"a array!; a[] object!; a[].m any; a[].n any!; b object; b.n any",
		},
		"a definition used twice is narrowed once": {
			`{$defs: {"a/b c": {type: number}}, properties: {x: {$ref: "#/$defs/a~1b%20c", type: integer}, y: {$ref: "#/$defs/a~1b%20c"}}}`,
			"x integer; y number",
		},
		"a reference into a list": {
			`{properties: {x: {anyOf: [{type: string}, {type: number}]}, y: {$ref: "#/properties/x/anyOf/1"}}}`,
			"x string|number; y number",
		},
		"allOf adds members": {
			`{allOf: [{properties: {a: {type: string}}, required: [a]}, {properties: {b: {type: number}}, required: [b]}]}`,
			"a string!; b number!",
		},
		"a tagged union": {
			`{oneOf: [{properties: {k: {const: a}, n: {type: number}}, required: [k, n]}, {properties: {k: {const: b}}, required: [k]}]}`,
			`k string! ["a" "b"]; n number`,
		},
		"recursion through the root": {
			`{type: object, properties: {name: {type: string}, children: {type: array, items: {$ref: "#"}}}}`,
			"children array; children[] object; name string",
		},
		"mutual recursion": {
			`{properties: {x: {$ref: "#/$defs/a"}}, $defs: {a: {type: object, properties: {b: {$ref: "#/$defs/b"}}}, b: {type: object, properties: {a: {$ref: "#/$defs/a"}}}}}`,
			"x object; x.b object; x.b.a object",
		},
		"a reference to itself": {`{properties: {x: {$ref: "#/properties/x"}}}`, "x any"},
	} {
		if got := brief(pathsOf(t, c[0])); got != c[1] {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c[1])
		}
	}
}

func TestPathsAsJSON(t *testing.T) {
	paths := pathsOf(t, `{properties: {a: {type: number, minimum: 0}, b: {type: [string, boolean], enum: [x]}}}`)
	const want = `[{"path":"a","type":"number","required":false,"minimum":0},{"path":"b","type":["string","boolean"],"required":false,"enum":["x"]}]`
	data, err := json.Marshal(paths)
	if err != nil || string(data) != want {
		t.Fatalf("got %s, %v", data, err)
	}
	var back []schemas.Path
	if err := json.Unmarshal(data, &back); err != nil || !reflect.DeepEqual(back, paths) {
		t.Errorf("read back %v, %v", back, err)
	}
}
