package charter

import (
	"bytes"
	stdjson "encoding/json"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/schemas"
)

// A tool is as it was registered when the charter was ratified.
type tool struct {
	class  string
	schema func() (*jsonschema.Resolved, error) // nil if it had none
}

var unregistered = &tool{class: ExternalEffect}

func (c *Charter) bind(names []string, registry schemas.Registry) {
	for _, name := range names {
		key, registered := value.Fold(name), registry.Get(name)
		if c.tools[key] != nil {
			continue
		}
		if c.tools[key] = unregistered; registered == nil {
			continue
		}
		t := &tool{ExternalEffect, sync.OnceValues(func() (*jsonschema.Resolved, error) { return resolve(registered.Schema) })}
		if registered.Contained {
			t.class = ReadOnly
		}
		c.tools[key], c.Policy.Schemas = t, append(c.Policy.Schemas, registered.SchemaRef)
	}
}

func (c *Charter) toolNamed(name string) *tool {
	if t := c.tools[value.Fold(name)]; t != nil {
		return t
	}
	return unregistered
}

// resolve loads nothing from elsewhere.
func resolve(text []byte) (*jsonschema.Resolved, error) {
	var schema jsonschema.Schema
	if err := stdjson.Unmarshal(text, &schema); err != nil {
		return nil, err
	}
	return schema.Resolve(nil)
}

// flaw returns why the tool would not take a call's arguments, or "". It quotes none of them.
func (t *tool) flaw(call *value.Value) string {
	if given := call.Get("metadata").Get("arguments"); given != nil && !given.Is(value.Object) {
		return "the arguments are not an object"
	}
	if t.schema == nil {
		return ""
	}
	schema, err := t.schema()
	if err != nil {
		return "the tool's registered schema cannot be used to check arguments"
	}
	arguments := value.Arguments(call)
	if !numbersFit(arguments) {
		return "a number in the arguments is past the limit"
	}
	var instance any
	decoder := stdjson.NewDecoder(bytes.NewReader(arguments.AppendJSON(nil)))
	if decoder.UseNumber(); decoder.Decode(&instance) != nil || schema.Validate(instance) != nil {
		return "the arguments do not satisfy the tool's registered schema"
	}
	return ""
}

func numbersFit(v *value.Value) bool {
	if v.Is(value.Number) {
		_, fits := value.ParseComparable(v.Text)
		return fits
	}
	for i := range v.Items {
		if !numbersFit(&v.Items[i]) {
			return false
		}
	}
	return true
}
