package api

import (
	stdjson "encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/lazy"
	"github.com/writ-ledger/writ/internal/workspace"
	"github.com/writ-ledger/writ/schemas"
)

type object = map[string]any

// A describer turns the Go types of requests and replies into the document's named schemas.
type describer struct {
	options    jsonschema.ForOptions
	components map[string]*jsonschema.Schema
	types      map[string]reflect.Type // of the components
	err        error
}

func openAPI(version string) ([]byte, error) {
	d := &describer{components: map[string]*jsonschema.Schema{}, types: map[string]reflect.Type{}}
	text := &jsonschema.Schema{Type: "string"}
	d.options.TypeSchemas = map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[events.Time]():        {Type: "string", Format: "date-time"},
		reflect.TypeFor[events.Hash]():        {Type: "string", Pattern: "^[0-9a-f]{64}$"},
		reflect.TypeFor[[]byte]():             {Type: "string", ContentEncoding: "base64"},
		reflect.TypeFor[events.Verdict]():     {Type: "string", Enum: []any{"allow", "escalate", "block"}},
		reflect.TypeFor[events.Decimal]():     {Type: "number"},
		reflect.TypeFor[workspace.Role]():     {Type: "string", Enum: []any{workspace.Agent, workspace.Approver, workspace.Auditor, workspace.Admin}},
		reflect.TypeFor[schemas.Types]():      {OneOf: []*jsonschema.Schema{text, {Type: "array", Items: text.CloneSchemas()}}},
		reflect.TypeFor[stdjson.RawMessage](): {},
	}
	failure := d.named(reflect.TypeFor[Failure](), false)
	d.options.TypeSchemas[reflect.TypeFor[Calls]()] = &jsonschema.Schema{Type: "array", Items: d.named(reflect.TypeFor[callBody](), false)}
	d.options.TypeSchemas[reflect.TypeFor[Steps]()] = d.options.TypeSchemas[reflect.TypeFor[Calls]()].CloneSchemas()
	d.options.TypeSchemas[reflect.TypeFor[Entry]()] = &jsonschema.Schema{OneOf: []*jsonschema.Schema{d.named(reflect.TypeFor[workspace.Answer](), true), failure}}

	paths := map[string]object{}
	for _, r := range routes() {
		if paths[r.path] == nil {
			paths[r.path] = object{}
		}
		paths[r.path][strings.ToLower(r.method)] = d.operation(&r, failure)
	}
	for _, r := range []route{
		{path: "/healthz", id: "healthz", summary: "Whether the process is up"},
		{path: "/readyz", id: "readyz", summary: "Whether a call could be decided now"},
		{path: "/openapi.json", id: "openapi", summary: "This document"},
		{path: discoveryPath, id: "authzenConfiguration", summary: "Where the AuthZEN routes are"},
	} {
		paths[r.path] = object{"get": object{
			"operationId": r.id, "summary": r.summary, "security": []any{},
			"responses": responses(object{"application/json": object{"schema": object{"type": "object"}}}, failure),
		}}
	}
	if d.err != nil {
		return nil, d.err
	}
	return stdjson.Marshal(object{
		"openapi":  "3.1.0",
		"info":     object{"title": "Writ", "version": version, "description": "Decides the actions of AI agents, and seals each decision before it answers. Replies may gain fields."},
		"paths":    paths,
		"security": []object{{"apiKey": []any{}}, {"bearer": []any{}}},
		"components": object{
			"schemas":         d.components,
			"securitySchemes": object{"apiKey": object{"type": "apiKey", "in": "header", "name": "X-API-Key"}, "bearer": object{"type": "http", "scheme": "bearer"}},
		},
	})
}

var pathParameter = lazy.Regexp(`\{(\w+)\}`)

func (d *describer) operation(r *route, failure *jsonschema.Schema) object {
	parameters := []object{}
	for _, m := range pathParameter().FindAllStringSubmatch(r.path, -1) {
		parameters = append(parameters, object{"name": m[1], "in": "path", "required": true, "schema": object{"type": "string"}})
	}
	if r.query != nil {
		query := d.schema(r.query)
		for _, name := range query.PropertyOrder {
			parameters = append(parameters, object{"name": name, "in": "query", "schema": query.Properties[name]})
		}
	}
	replies := responses(d.content(r.reply, r.replyTypes, !r.authzen), failure)
	if r.authzen {
		replies["default"] = object{"description": "400, 401, 403 or 500, with a message.", "content": object{"text/plain": object{}}}
	}
	operation := object{
		"operationId": r.id, "summary": r.summary, "description": "Needs the role " + r.roleNames() + ".",
		"parameters": parameters, "responses": replies,
	}
	if body := d.content(r.body, r.bodyTypes, false); len(body) > 0 {
		operation["requestBody"] = object{"required": true, "content": body}
	}
	return operation
}

func responses(content object, failure *jsonschema.Schema) object {
	return object{
		"200":     object{"description": "Done.", "content": content},
		"default": object{"description": "400, 401, 403, 404, 409, 413, 422 or 503.", "content": object{"application/json": object{"schema": failure}}},
	}
}

func (d *describer) content(t reflect.Type, others []string, isReply bool) object {
	content := object{}
	if t != nil && t != reflect.TypeFor[none]() {
		content["application/json"] = object{"schema": d.named(t, isReply)}
	}
	for _, media := range others {
		content[media] = object{}
	}
	return content
}

// named adds a type to the components, and returns a reference to it.
func (d *describer) named(t reflect.Type, isReply bool) *jsonschema.Schema {
	s := d.schema(t)
	if isReply {
		s.Properties["ok"] = &jsonschema.Schema{Type: "boolean", Const: new(any(true))}
		s.Required, s.PropertyOrder = append([]string{"ok"}, s.Required...), append([]string{"ok"}, s.PropertyOrder...)
	}
	name := strings.ToUpper(t.Name()[:1]) + t.Name()[1:]
	if other := d.types[name]; other != nil && other != t {
		d.err = fmt.Errorf("%s and %s would share a name in the document", other, t)
	}
	d.components[name], d.types[name] = s, t
	return &jsonschema.Schema{Ref: "#/components/schemas/" + name}
}

func (d *describer) schema(t reflect.Type) *jsonschema.Schema {
	s, err := jsonschema.ForType(t, &d.options)
	if err != nil {
		d.err = err
		return &jsonschema.Schema{Properties: map[string]*jsonschema.Schema{}}
	}
	for field := range t.Fields() {
		if field.Anonymous && field.Type.Kind() == reflect.Pointer { // its members are there only if it is
			optional, _ := fields(field.Type.Elem())
			s.Required = slices.DeleteFunc(s.Required, func(name string) bool { return slices.Contains(optional, name) })
		}
	}
	adjust(s)
	return s
}

// adjust corrects what the library assumes: here an empty list is never null, and an object may gain
// fields in a later release.
func adjust(s *jsonschema.Schema) {
	if s.Items != nil {
		s.Type, s.Types = "array", nil
		adjust(s.Items)
	}
	if s.Properties != nil {
		s.AdditionalProperties = nil
	}
	for _, property := range s.Properties {
		adjust(property)
	}
}
