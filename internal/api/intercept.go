package api

import (
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/workspace"
)

// callBody describes what events.ParseCall reads.
type callBody struct {
	AgentID       string         `json:"agent_id"`
	ActionType    string         `json:"action_type" jsonschema:"The tool's name"`
	SessionID     string         `json:"session_id,omitempty"`
	RequestID     string         `json:"request_id,omitempty" jsonschema:"Makes a retry safe: the same call gets its first answer, and another call under this id gets 409"`
	ActionContent string         `json:"action_content,omitempty" jsonschema:"Free text"`
	OnEscalate    string         `json:"on_escalate,omitempty" jsonschema:"For a caller that cannot wait for an approver: ask, if it asks its own user, or fallback, if nobody can be asked"`
	Metadata      map[string]any `json:"metadata,omitempty" jsonschema:"The tool's arguments are metadata.arguments if that is an object, and metadata otherwise"`

	Operation   string `json:"operation,omitempty" jsonschema:"For charters: by default tool_call"`
	Resource    string `json:"resource,omitempty" jsonschema:"For charters: by default the argument path or file_path"`
	Model       string `json:"model,omitempty" jsonschema:"For charters: the model that proposes the call"`
	TaskID      string `json:"task_id,omitempty" jsonschema:"For charters: the task whose certificate will name the call"`
	BranchID    string `json:"branch_id,omitempty" jsonschema:"For charters: the actor, if the agent's actor_id_source is branch_id"`
	ActorID     string `json:"actor_id,omitempty" jsonschema:"For charters: the actor, if that is session_actor_id"`
	FlowID      string `json:"flow_id,omitempty" jsonschema:"For charters: the flow that the call is a step of"`
	Tenant      string `json:"tenant,omitempty" jsonschema:"For charters: whom the agent works for"`
	URL         string `json:"url,omitempty" jsonschema:"For charters: the URL that the tool would reach"`
	MCPEndpoint string `json:"mcp_endpoint,omitempty" jsonschema:"For charters: the MCP server that has the tool"`
	AdapterMode string `json:"adapter_mode,omitempty" jsonschema:"For charters: how an adapter is governed, such as boundary"`
}

func intercept(x *exchange) error {
	body, err := x.readBody("the call", limit.CallMaxBytes)
	if err != nil {
		return err
	}
	call, err := events.ParseCall(body)
	if err != nil {
		return err
	}
	outcomes, err := x.decide(call)
	if err != nil {
		return err
	}
	return x.reply(&outcomes[0].Answer, outcomes[0].Err)
}

// ForwardedHeader marks calls that another node has sent on, and that must go no further.
const ForwardedHeader = "Writ-Forwarded"

func (x *exchange) staysHere() bool { return x.user != nil || x.Header.Get(ForwardedHeader) != "" }

func (x *exchange) decide(calls ...*events.Call) ([]workspace.Outcome, error) {
	w, err := x.create()
	if err != nil {
		return nil, err
	}
	if x.staysHere() {
		return w.Decide(x.ctx, x.caller, calls...)
	}
	return x.host.Decide(x.ctx, w, x.caller, x.key(), calls)
}

// A Batch is calls to be decided in their order. If one is malformed, none is decided.
type Batch struct {
	Calls Calls `json:"calls"`
}

// Calls are written as their payloads.
type Calls []*events.Call

// MarshalJSONTo implements json.MarshalerTo.
func (c Calls) MarshalJSONTo(encoder *jsontext.Encoder) error {
	payloads := make([]jsontext.Value, len(c))
	for i, call := range c {
		payloads[i] = call.Payload
	}
	return json.MarshalEncode(encoder, payloads, jsontext.PreserveRawStrings(true))
}

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (c *Calls) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	return c.read(decoder, "a batch", "calls", limit.BatchRequestMaxCalls)
}

// read stops at the first call that is bad or past the limit.
func (c *Calls) read(decoder *jsontext.Decoder, whole, parts string, most int) error {
	if token, err := decoder.ReadToken(); err != nil || token.Kind() != '[' {
		return fault.Malformed.Errorf("%s must be a list", parts)
	}
	for *c = (Calls{}); decoder.PeekKind() != ']'; {
		if len(*c) == most {
			return fault.TooLarge.Errorf("%s has a limit of %d %s", whole, most, parts)
		}
		raw, err := decoder.ReadValue()
		if err != nil {
			return err
		}
		call, err := events.ParseCall(raw)
		if err != nil {
			return fmt.Errorf("%s[%d]: %w", parts, len(*c), err)
		}
		*c = append(*c, call)
	}
	_, err := decoder.ReadToken()
	return err
}

// Answers has an entry for each call of a batch.
type Answers struct {
	Answers []Entry `json:"answers"`
}

// An Entry is what intercept would have replied to one call: an answer, or a failure.
type Entry struct{ jsontext.Value }

func interceptBatch(x *exchange) error {
	var batch Batch
	if err := x.decodeBody(&batch, limit.BatchRequestMaxBytes); err != nil {
		return err
	}
	if batch.Calls == nil {
		return fault.Malformed.Errorf(`a batch is {"calls": [...]}`)
	}
	outcomes, err := x.decide(batch.Calls...)
	if err != nil {
		return err
	}
	answers := make([]Entry, len(outcomes))
	for i, o := range outcomes {
		if o.Err == nil {
			answers[i].Value, o.Err = Encode(&o.Answer)
		}
		if o.Err != nil {
			answers[i].Value = encodeFailure(o.Err)
		}
	}
	return x.reply(&Answers{answers}, nil)
}
