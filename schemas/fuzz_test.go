package schemas_test

import (
	"fmt"
	"testing"

	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/schemas"
)

func FuzzRead(f *testing.F) {
	for _, seed := range []string{
		`{"tools":[{"name":"pay","inputSchema":{"type":"object","required":["amount"],"properties":{"amount":{"type":["number","null"],"minimum":0,"maximum":1e3},"a.b":{"enum":["x",1]}}}}]}`,
		`[{"type":"function","function":{"name":"f","parameters":{"$defs":{"n":{"properties":{"next":{"$ref":"#/$defs/n"}}}},"allOf":[{"$ref":"#/$defs/n"},{"$ref":"#/gone"}]}}}]`,
		"name: t\ninput_schema:\n  properties:\n    items: {items: {anyOf: [{type: integer}, {prefixItems: [{const: 1}]}]}}\n    s: {type: string, pattern: ^a, format: email}\n",
		`[{"name":"b","schema":{"properties":{"":{},"x[]":{},"x":{"items":{}}}}}]`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		tools, _, err := schemas.Read("tools.yaml", data, "")
		if found := source.ErrorsIn(err); err != nil && (len(found) == 0 || found[0].Line < 1 || found[0].Line > len(data)+1) {
			t.Fatalf("the error has no place: %v", err)
		}
		for _, tool := range tools {
			// Only the canonical form is sealed, so all must follow from that.
			again, _, err := schemas.Read("tools.json", fmt.Appendf(nil, `{"name":"t","schema":%s}`, tool.Schema), "")
			if err != nil || again[0].Hash != tool.Hash {
				t.Fatalf("%s does not read back as itself: %v", tool.Schema, err)
			}
			paths, err := tool.Paths()
			if err != nil {
				t.Fatal(err)
			}
			seen := map[string]bool{}
			for _, p := range paths {
				if parsed, err := value.ParsePath(p.Path); err != nil || parsed.String() != p.Path || seen[p.Path] {
					t.Fatalf("it lists the path %q, twice or as no rule could name it: %v", p.Path, err)
				}
				seen[p.Path] = true
			}
		}
	})
}
