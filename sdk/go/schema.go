package writ

import (
	"encoding"
	"encoding/json"
	"fmt"
	"math/big"
	"reflect"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
)

// SchemaFor returns the JSON Schema that [Guard] registers for arguments of type A. Register it
// yourself to ratify rules before the tool has run.
func SchemaFor[A any]() (json.RawMessage, error) {
	own, err := survey(reflect.TypeFor[A]())
	if err != nil {
		return nil, err
	}
	schema, err := jsonschema.For[A](&jsonschema.ForOptions{TypeSchemas: own})
	if err != nil {
		return nil, cannotAsk(err)
	}
	return encode(schema)
}

// survey returns the schemas of the types within root whose JSON is not of their Go kind. It refuses
// a field that JSON leaves out, which Writ would not judge and the tool would find empty.
func survey(root reflect.Type) (map[reflect.Type]*jsonschema.Schema, error) {
	own := map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[json.Number](): {Type: "number"},
		reflect.TypeFor[big.Int]():     {Type: "integer"},
		reflect.TypeFor[time.Time]():   {Type: "string", Format: "date-time"},
	}
	seen := map[reflect.Type]bool{}
	for queue := []reflect.Type{root}; len(queue) > 0; queue = queue[1:] {
		t := queue[0]
		if seen[t] || own[t] != nil {
			continue
		}
		switch seen[t] = true; {
		case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Marshaler]()):
			own[t] = &jsonschema.Schema{Types: []string{"null", "boolean", "number", "string", "array", "object"}}
		case reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextMarshaler]()), t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
			own[t] = &jsonschema.Schema{Type: "string"}
		case t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice || t.Kind() == reflect.Array || t.Kind() == reflect.Map:
			queue = append(queue, t.Elem())
		case t.Kind() == reflect.Struct:
			for field := range t.Fields() {
				promotes := field.Anonymous && field.Type.Kind() == reflect.Struct
				if field.Tag.Get("json") == "-" || !field.IsExported() && !promotes {
					return nil, cannotAsk(fmt.Errorf("JSON leaves out the field %s of %s: export it, or pass it in the context", field.Name, t))
				}
				queue = append(queue, field.Type)
			}
		}
	}
	return own, nil
}
