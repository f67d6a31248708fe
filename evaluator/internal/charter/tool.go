package charter

import (
	"bytes"
	stdjson "encoding/json"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/schemas"
)

// A tool is as it was registered when the charter was ratified.
type tool struct {
	class  string
	schema func() (*schema, error) // nil if it had none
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
		t := &tool{ExternalEffect, sync.OnceValues(func() (*schema, error) { return resolve(registered.Schema) })}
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

type schema struct {
	*jsonschema.Resolved
	tree value.Value
}

// resolve loads nothing from elsewhere.
func resolve(text []byte) (s *schema, err error) {
	var parsed jsonschema.Schema
	if s, err = new(schema), stdjson.Unmarshal(text, &parsed); err == nil {
		s.Resolved, err = parsed.Resolve(nil)
	}
	if err == nil {
		s.tree, err = value.Parse(text, limit.DocumentMaxLevels)
	}
	return s, err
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
	} else if !affordable(&schema.tree, arguments) {
		return "checking the arguments against the tool's schema would pass the limit on steps"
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
