package api

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/internal/workspace"
)

// An exchange is one request and its reply.
type exchange struct {
	*http.Request
	*server
	w         http.ResponseWriter
	ctx       context.Context
	caller    *workspace.Caller
	workspace *workspace.Workspace // in process, nil until it is asked for
	streaming bool                 // the reply has begun, so its handler reports any error

	allowance      *allowance // nil for a system user
	hot            bool
	charged, calls int64 // to it
}

// open returns the caller's workspace.
func (x *exchange) open() (*workspace.Workspace, error) {
	if x.workspace != nil {
		return x.workspace, nil
	}
	return x.host.Open(x.ctx, x.home)
}

// openIfAny returns nil for a workspace that does not exist yet.
func (x *exchange) openIfAny() (*workspace.Workspace, error) {
	w, err := x.open()
	if errors.Is(err, workspace.ErrMissing) {
		return nil, nil
	}
	return w, err
}

// create is open for a write, which makes the workspace. Bad input must be refused before it.
func (x *exchange) create() (*workspace.Workspace, error) {
	if x.workspace != nil {
		return x.workspace, nil
	}
	return x.host.Create(x.ctx, x.home)
}

func tooLarge(what string, maxBytes int64) error {
	if maxBytes >= limit.GiB {
		return fault.TooLarge.Errorf("%s is larger than the limit of %d GiB", what, maxBytes/limit.GiB)
	}
	return fault.TooLarge.Errorf("%s is larger than the limit of %d MiB", what, maxBytes/limit.MiB)
}

// readBody refuses a body that is announced as too large without reading it.
func (x *exchange) readBody(what string, maxBytes int64) ([]byte, error) {
	if x.ContentLength > maxBytes {
		return nil, tooLarge(what, maxBytes)
	}
	var body []byte
	var err error
	if 0 < x.ContentLength && x.ContentLength <= limit.InFlightMaxBytes/limit.InFlightMaxRequests {
		body = make([]byte, x.ContentLength)
		_, err = io.ReadFull(x.Body, body)
		err = cmp.Or(err, x.charge(len(body)))
	} else {
		body, err = io.ReadAll(chargingReader{http.MaxBytesReader(x.w, x.Body, maxBytes), x})
	}
	if err == nil {
		err = x.chargeCalls(body)
	}
	return body, explainRead(what, err)
}

func explainRead(what string, err error) error {
	if past, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return tooLarge(what, past.Limit)
	} else if err != nil && !errors.Is(err, errNoRoom) {
		return fault.Malformed.Errorf("reading %s: %w", what, err)
	}
	return err
}

// decodeBody reads strict JSON, and refuses a field that into does not have. No body is an empty object.
func (x *exchange) decodeBody(into any, maxBytes int64) error {
	body, err := x.readBody("the request", maxBytes)
	if err != nil || len(bytes.TrimSpace(body)) == 0 {
		return err
	}
	err = json.Unmarshal(body, into, json.RejectUnknownMembers(true))
	mismatch, isMismatch := errors.AsType[*json.SemanticError](err)
	switch {
	case err == nil:
		return nil
	case isMismatch && fault.Of(err) != fault.Unavailable:
		return mismatch.Err
	case errors.Is(err, json.ErrUnknownName):
		return fault.Malformed.Errorf("the request has no field %s%s", value.Quote(string(mismatch.JSONPointer)), source.Suggest(mismatch.JSONPointer.LastToken(), fieldNames(into)))
	case isMismatch && mismatch.JSONPointer == "":
		return fault.Malformed.Errorf("the request must be a JSON object")
	case isMismatch:
		return fault.Malformed.Errorf("the field %s has the wrong type: /openapi.json has the right one", value.Quote(string(mismatch.JSONPointer)))
	}
	return fault.Malformed.Errorf("the request is not strict JSON: %s", strings.TrimPrefix(err.Error(), "jsontext: "))
}

// fields returns the fields of a struct that have a name in JSON.
func fields(t reflect.Type) (names []string, found []reflect.StructField) {
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			names, found = append(names, name), append(found, field)
		}
	}
	return names, found
}

func fieldNames(pointer any) []string {
	names, _ := fields(reflect.TypeOf(pointer).Elem())
	return names
}

// otherSpelling lets a query name these either way, as a call may.
var otherSpelling = map[string]string{"agent": "agent_id", "agent_id": "agent", "session": "session_id", "session_id": "session"}

// decodeQuery fills a struct's strings, integers and booleans. A parameter that is not known is
// refused, since a filter that was dropped would pass for one that matched.
func (x *exchange) decodeQuery(into any) error {
	target := reflect.ValueOf(into).Elem()
	names, found := fields(target.Type())
	query, err := url.ParseQuery(x.URL.RawQuery)
	if err != nil {
		return fault.Malformed.Errorf("reading the query: %w", err)
	}
	for name, given := range query {
		i := slices.Index(names, name)
		if other := otherSpelling[name]; i < 0 && other != "" && !query.Has(other) {
			i = slices.Index(names, other)
		}
		if i < 0 {
			return fault.Malformed.Errorf("this route has no parameter %s%s", value.Quote(name), source.Suggest(name, names))
		}
		var cause error
		switch field := target.FieldByIndex(found[i].Index); field.Kind() {
		case reflect.Bool:
			*field.Addr().Interface().(*bool), cause = strconv.ParseBool(given[0])
		case reflect.Int:
			*field.Addr().Interface().(*int), cause = strconv.Atoi(given[0])
		default:
			field.SetString(given[0])
		}
		if cause != nil || len(given) > 1 {
			return fault.Malformed.Errorf("the parameter %s must be given once, as one %s", name, found[i].Type.Kind())
		}
	}
	return nil
}
