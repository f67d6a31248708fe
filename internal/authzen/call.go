package authzen

import (
	"cmp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

const (
	// metadataKey holds all that is not an argument.
	metadataKey = "authzen"

	// toolsCall is the action by which a gateway for MCP asks about any tool. The resource is the tool.
	toolsCall = "tools/call"
)

// fleeting are the keys of a context that differ at each sending. In the call, they would keep a resend
// from being the same call, and so from using its approval.
var fleeting = []string{"time", "timestamp", "request_id", "trace_id", "span_id", "traceparent", "tracestate"}

func (e *evaluation) call() (*events.Call, error) {
	if len(e.Subject)+len(e.Action)+len(e.Resource)+len(e.Context) > limit.CallMaxBytes {
		return nil, fault.TooLarge.Errorf("the evaluation is larger than the limit of %d MiB", limit.CallMaxBytes/limit.MiB)
	}
	subject, subjectErr := entity("subject", e.Subject, "type", "id")
	action, actionErr := entity("action", e.Action, "name")
	resource, resourceErr := entity("resource", e.Resource, "type", "id")
	context, contextErr := object("context", e.Context)
	if err := cmp.Or(subjectErr, actionErr, resourceErr, contextErr); err != nil {
		return nil, err
	}
	context.Items = slices.DeleteFunc(context.Items, func(member value.Value) bool { return slices.Contains(fleeting, member.Key) })

	// The arguments have one place, which nothing within them can change: else a tool's caller could
	// show the rules one set and the tool another.
	tool, holder, key, what := action.Get("name"), &action, "properties", "action.name"
	if value.Fold(tool.Text) == toolsCall {
		tool, holder, key, what = resource.Get("id"), resource.Get("properties"), "arguments", "resource.id"
	}
	if err := cmp.Or(limit.CheckName("subject.id", subject.Get("id").Text), limit.CheckName(what, tool.Text)); err != nil {
		return nil, err
	}
	call := objectOf(member("agent_id", *subject.Get("id")), member("action_type", *tool))
	arguments := objectOf()
	switch given := holder.Get(key); {
	case given.Get(metadataKey) != nil: // a metadata rule looks in the arguments first
		return nil, fault.Malformed.Errorf("an argument cannot be named %s: rules would take it for the gateway's word", metadataKey)
	case given.Is(value.Object):
		arguments = *given
		holder.Delete(key)
	case given.Is(value.Any):
		return nil, fault.Malformed.Errorf("resource.properties.arguments must be an object, not %s", given.Kind)
	}
	if session := context.Get("session_id"); session != nil {
		call.Set("session_id", *session)
	}
	for _, field := range events.CharterFields {
		if given := context.Get(field); given.Is(value.String) { // a gateway may mean something else by such a name
			call.Set(field, *given)
		}
	}
	rest := objectOf(member("subject", subject), member("action", action), member("resource", resource), member("context", context))
	call.Set("metadata", objectOf(member("arguments", arguments), member(metadataKey, rest)))
	return events.CallOf(&call)
}

func objectOf(members ...value.Value) value.Value {
	return value.Value{Kind: value.Object, Items: members}
}

func member(key string, v value.Value) value.Value {
	v.Key = key
	return v
}

// object takes a part that is absent for an empty one.
func object(name string, part jsontext.Value) (value.Value, error) {
	if absent(part) {
		return objectOf(), nil
	}
	v, err := value.Parse(part, limit.CallMaxLevels)
	if err != nil {
		return v, fault.Malformed.Errorf("%s: %w", name, err)
	} else if !v.Is(value.Object) {
		return v, fault.Malformed.Errorf("%s must be an object, not %s", name, v.Kind)
	}
	return v, nil
}

// entity returns the required strings of a part and its properties, and drops the rest.
func entity(name string, part jsontext.Value, required ...string) (value.Value, error) {
	known := objectOf()
	if absent(part) {
		return known, fault.Malformed.Errorf("the evaluation has no %s", name)
	}
	given, err := object(name, part)
	if err != nil {
		return known, err
	}
	for _, key := range required {
		if !given.Get(key).Is(value.String) {
			return known, fault.Malformed.Errorf("%s needs %s, as a string", name, key)
		}
		known.Set(key, *given.Get(key))
	}
	if properties := given.Get("properties"); properties.Is(value.Object) {
		known.Set("properties", *properties)
	} else if properties.Is(value.Any) {
		return known, fault.Malformed.Errorf("%s.properties must be an object, not %s", name, properties.Kind)
	}
	return known, nil
}
