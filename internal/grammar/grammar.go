// Package grammar describes the files that people write as JSON Schemas, for their editors. A schema
// accepts all that Writ does. Only Writ checks what rests on a tool's schema, or on another key.
//
// They are of draft 7, the latest that editors agree on.
package grammar

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

type object = map[string]any

var kinds = map[string]func() object{
	"mandate": mandateFile, "contract": contractFile, "charter": charterFile, "scenario": scenarioFile, "departments": departmentsFile,
}

// Kinds lists the kinds of file that have a schema.
func Kinds() []string { return slices.Sorted(maps.Keys(kinds)) }

// Schema returns the schema of a kind of file, as JSON.
func Schema(kind string) (schema []byte, known bool) {
	if kinds[kind] == nil {
		return nil, false
	}
	whole := with(kinds[kind](), object{"$schema": "http://json-schema.org/draft-07/schema#", "title": "Writ " + kind})
	schema, _ = json.Marshal(whole, json.Deterministic(true), jsontext.WithIndent("  ")) // it is made of literals
	return schema, true
}

func with(base, more object) object {
	joined := maps.Clone(base)
	maps.Copy(joined, more)
	return joined
}

func about(description string, schema object) object {
	return with(schema, object{"description": description})
}

func typed(types ...string) object {
	if len(types) == 1 {
		return object{"type": types[0]}
	}
	return object{"type": types}
}

// ref is wrapped, since draft 7 ignores a description that stands beside a $ref.
func ref(name string) object { return object{"allOf": []object{{"$ref": "#/definitions/" + name}}} }

func either(schemas ...object) object { return object{"anyOf": schemas} }

func list(of object) object { return object{"type": "array", "items": of} }

func oneOrMany(of object) object { return either(of, list(of)) }

func whole(low, high int) object { return object{"type": "integer", "minimum": low, "maximum": high} }

func needs(keys ...string) object { return object{"required": keys} }

// closed is a mapping with no other keys.
func closed(properties object, required ...string) object {
	schema := object{"type": "object", "properties": properties, "additionalProperties": false}
	if len(required) > 0 {
		schema["required"] = required
	}
	return schema
}

// anyCase matches the words as Writ does. JSON Schema's patterns have no flag for that.
func anyCase(words ...string) object {
	var pattern strings.Builder
	for i, word := range words {
		if i > 0 {
			pattern.WriteByte('|')
		}
		for _, r := range word {
			if unicode.IsLetter(r) {
				pattern.WriteString("[" + string(unicode.ToLower(r)) + string(unicode.ToUpper(r)) + "]")
			} else {
				pattern.WriteString(regexp.QuoteMeta(string(r)))
			}
		}
	}
	return object{"type": "string", "pattern": `^\s*(` + pattern.String() + `)\s*$`}
}

// choice also has an enum, from which an editor completes.
func choice(words ...string) object { return either(object{"enum": words}, anyCase(words...)) }

// when applies a schema to a mapping whose key has one of the words.
func when(key string, then object, words ...string) object {
	return object{"if": object{"properties": object{key: anyCase(words...)}, "required": []string{key}}, "then": then}
}

var (
	text     = typed("string")
	sentence = object{"type": "string", "pattern": `\S`}
	name     = object{"type": []string{"string", "number"}, "pattern": `\S`}
	names    = either(text, list(name))
)
