package grammar

import (
	"strings"
	"testing"

	"github.com/writ-ledger/writ/internal/value"
)

// The shared tests hold the schema to the validator's keys and words. This holds it to the required ones.
func TestACharterNeedsTheSameKeysForTheSchemaAndForWrit(t *testing.T) {
	check, document := checker("charter"), parse(readers["charter"].sample)
	var walk func(v *value.Value)
	walk = func(v *value.Value) {
		for i := range v.Items {
			if original := v.Clone(); v.Is(value.Object) {
				key := v.Items[i].Key
				v.Delete(key)
				writ, schema := readers["charter"].read(document.AppendJSON(nil)), check(document)
				// Only Writ sees that a rule still uses an operation that no agent now has.
				if (writ == nil) != (schema == nil) && key != "allowed_operations" {
					t.Errorf("without %s of line %d, Writ says %v, and the schema %v", key, original.Items[i].Line, writ, schema)
				}
				*v = original
			}
			walk(&v.Items[i])
		}
	}
	walk(document)
}

func TestTheCharterSchemaRefuses(t *testing.T) {
	check, sample := checker("charter"), readers["charter"].sample
	for _, change := range [][2]string{
		{"gate_id: verify_in_registry", "gate_id: verify_in_registry\n    hook_name: a\n    hook_phase: pre"},
		{"gate_id: verify_in_registry", "gate_id: verify_in_registry\n    hook_phase: pre"},
		{"kind: session_charter", "kind: agent_charter"},
		{"value: /srv/books/", "value: /srv/books"},
		{"value: books.read", "value: books.*"},
		{"[resource, role,", "[role, resource,"},
		{`charter_dsl: "0.1"`, `charter_dsl: "0.2"`},
	} {
		if check(parse(strings.Replace(sample, change[0], change[1], 1))) == nil {
			t.Errorf("the schema accepts %q", change[1])
		}
	}
}

func TestEveryKeyOfACharterHasHoverText(t *testing.T) {
	var walk func(schema object)
	walk = func(schema object) {
		if items, ok := schema["items"].(object); ok {
			walk(items)
		}
		properties, _ := schema["properties"].(object)
		for key, inner := range properties {
			if walk(inner.(object)); inner.(object)["description"] == nil {
				t.Errorf("%s has none", key)
			}
		}
	}
	walk(charterFile())
}
