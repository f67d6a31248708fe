package model

import (
	stdjson "encoding/json"
	"fmt"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/writ-ledger/writ/internal/value"
)

// A Schema is JSON Schema, as far as strict structured output takes it. It is text, since a model
// writes the members in the order in which they stand there.
type Schema string

// The schemas of plain values.
const (
	Number  Schema = `{"type":"number"}`
	Integer Schema = `{"type":"integer"}`
	Boolean Schema = `{"type":"boolean"}`
	Null    Schema = `{"type":"null"}`
)

// Text is a string of at most so many characters.
func Text(most int) Schema { return Schema(fmt.Sprintf(`{"type":"string","maxLength":%d}`, most)) }

// Words is one of these strings.
func Words(words ...string) Schema {
	list := value.Value{Kind: value.List}
	for _, word := range words {
		list.Items = append(list.Items, value.Text(word))
	}
	return Schema(`{"type":"string","enum":` + string(list.AppendJSON(nil)) + `}`)
}

// List has from least to most items.
func List(of Schema, least, most int) Schema {
	return Schema(fmt.Sprintf(`{"type":"array","items":%s,"minItems":%d,"maxItems":%d}`, of, least, most))
}

// Either is any one of the schemas.
func Either(schemas ...Schema) Schema {
	texts := make([]string, len(schemas))
	for i, s := range schemas {
		texts[i] = string(s)
	}
	return Schema(`{"anyOf":[` + strings.Join(texts, ",") + `]}`)
}

// A Member is a part of an Object.
type Member struct {
	Name   string
	Schema Schema
}

// Named makes s a member.
func (s Schema) Named(name string) Member { return Member{name, s} }

// Object has all of its members, and no other.
func Object(members ...Member) Schema {
	var properties, names []string
	for _, m := range members {
		name := string(new(value.Text(m.Name)).AppendJSON(nil))
		properties, names = append(properties, name+":"+string(m.Schema)), append(names, name)
	}
	return Schema(`{"type":"object","properties":{` + strings.Join(properties, ",") + `},"required":[` + strings.Join(names, ",") + `],"additionalProperties":false}`)
}

// Check says how a reply departs from the schema.
func (s Schema) Check(reply *value.Value) error {
	var schema jsonschema.Schema
	if err := stdjson.Unmarshal([]byte(s), &schema); err != nil {
		return err
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return err
	}
	var instance any
	if err = stdjson.Unmarshal(reply.AppendJSON(nil), &instance); err == nil {
		err = resolved.Validate(instance)
	}
	if err == nil {
		return nil
	}
	// The validator names every level that it passed. The last is the place.
	text := err.Error()
	text = strings.TrimPrefix(text[max(strings.LastIndex(text, "validating /"), 0):], "validating ")
	text = strings.NewReplacer("/properties/", "/", "/items", "[]", "\n", " ").Replace(text)
	return failf(Malformed, "the model's reply does not fit its schema: %.400s", text)
}

// Data writes v for a prompt. No text in it can pass for one of a chat template's own tokens, such as <|im_end|>.
func Data(v *value.Value) string {
	return strings.ReplaceAll(string(v.AppendJSON(nil)), "<", `\u003c`)
}
