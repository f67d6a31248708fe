// Package authzen reads requests of the OpenID AuthZEN Authorization API 1.0 as calls. As that API
// asks, a field that is not known is ignored. docs/authzen.md has the mapping.
package authzen

import (
	"cmp"
	"errors"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

// A Semantic says when a list of evaluations ends.
type Semantic string

// The values of options.evaluations_semantic.
const (
	ExecuteAll          Semantic = "execute_all"
	DenyOnFirstDeny     Semantic = "deny_on_first_deny"
	PermitOnFirstPermit Semantic = "permit_on_first_permit"
)

// EndsAt reports whether nothing is evaluated after this decision.
func (s Semantic) EndsAt(decision bool) bool {
	return s == DenyOnFirstDeny && !decision || s == PermitOnFirstPermit && decision
}

// A Batch is a request for several evaluations. With no items, it is to be read as one.
type Batch struct {
	Semantic Semantic
	Items    []Item
}

// An Item is an evaluation as a call or, if Err is set, why it is none.
type Item struct {
	Call *events.Call
	Err  error
}

// An evaluation keeps its parts as text, so that a default can be weighed before it is copied.
type evaluation struct {
	Subject  jsontext.Value `json:"subject"`
	Action   jsontext.Value `json:"action"`
	Resource jsontext.Value `json:"resource"`
	Context  jsontext.Value `json:"context"`
}

func (e *evaluation) parts() [4]*jsontext.Value {
	return [...]*jsontext.Value{&e.Subject, &e.Action, &e.Resource, &e.Context}
}

func absent(part jsontext.Value) bool { return len(part) == 0 || part.Kind() == 'n' }

type evaluations []evaluation

// UnmarshalJSONFrom stops at the limit, before a long list has cost any memory.
func (list *evaluations) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if token, err := decoder.ReadToken(); err != nil || token.Kind() == 'n' {
		return err
	} else if token.Kind() != '[' {
		return fault.Malformed.Errorf("evaluations must be a list")
	}
	for decoder.PeekKind() == '{' {
		if len(*list) == limit.BatchRequestMaxCalls {
			return fault.TooLarge.Errorf("a request has a limit of %d evaluations", limit.BatchRequestMaxCalls)
		}
		var e evaluation
		if err := json.UnmarshalDecode(decoder, &e); err != nil {
			return err
		}
		*list = append(*list, e)
	}
	token, err := decoder.ReadToken()
	if err == nil && token.Kind() != ']' {
		return fault.Malformed.Errorf("evaluations[%d] must be an object", len(*list))
	}
	return err
}

func decode(body []byte, into any) error {
	err := json.Unmarshal(body, into)
	mismatch, isMismatch := errors.AsType[*json.SemanticError](err)
	switch {
	case err == nil:
		return nil
	case !isMismatch:
		return fault.Malformed.Errorf("the request is not strict JSON: %s", strings.TrimPrefix(err.Error(), "jsontext: "))
	case fault.Of(err) != fault.Unavailable:
		return mismatch.Err
	case mismatch.JSONPointer == "":
		return fault.Malformed.Errorf("the request must be a JSON object")
	}
	return fault.Malformed.Errorf("the field %s has the wrong type", value.Quote(string(mismatch.JSONPointer)))
}

// ReadOne reads an access evaluation request.
func ReadOne(body []byte) (*events.Call, error) {
	var e evaluation
	if err := decode(body, &e); err != nil {
		return nil, err
	}
	return e.call()
}

// ReadMany reads an access evaluations request. A part that an evaluation lacks is the request's own.
func ReadMany(body []byte) (*Batch, error) {
	var request struct {
		evaluation
		Evaluations evaluations `json:"evaluations"`
		Options     struct {
			Semantic Semantic `json:"evaluations_semantic"`
		} `json:"options"`
	}
	if err := decode(body, &request); err != nil {
		return nil, err
	}
	batch := &Batch{Semantic: cmp.Or(request.Options.Semantic, ExecuteAll)}
	if s := batch.Semantic; s != ExecuteAll && s != DenyOnFirstDeny && s != PermitOnFirstPermit {
		return nil, fault.Malformed.Errorf("evaluations_semantic must be %s, %s or %s, not %s", ExecuteAll, DenyOnFirstDeny, PermitOnFirstPermit, value.Quote(string(s)))
	}
	bytes, defaults := 0, request.parts()
	for _, e := range request.Evaluations {
		for i, part := range e.parts() {
			if absent(*part) {
				*part = *defaults[i]
			}
			bytes += len(*part)
		}
		if bytes > limit.BatchRequestMaxBytes {
			return nil, fault.TooLarge.Errorf("with their defaults written out, the evaluations pass the limit of %d MiB", limit.BatchRequestMaxBytes/limit.MiB)
		}
		call, err := e.call()
		batch.Items = append(batch.Items, Item{call, err})
	}
	return batch, nil
}
