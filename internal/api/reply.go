package api

import (
	"bytes"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/workspace"
	"github.com/writ-ledger/writ/vault"
)

// A Failure is the reply to a request that has no other.
type Failure struct {
	OK    bool    `json:"ok"`
	Error Problem `json:"error"`

	// A file that was refused gets all its diagnostics at once.
	Errors   []source.Diagnostic `json:"errors,omitzero"`
	Warnings []source.Diagnostic `json:"warnings,omitzero"`

	Missing  []string `json:"missing,omitzero" jsonschema:"All that keeps a task from its certificate"`
	BadEvent *int64   `json:"bad_event,omitzero" jsonschema:"The first event that fails verification"`
}

// A Problem has a stable code, and a message that says what to do next.
type Problem struct {
	Code    fault.Code `json:"code"`
	Message string     `json:"message"`
}

// FailureOf describes an error as the API does.
func FailureOf(err error) *Failure {
	f := &Failure{Error: Problem{fault.Of(err), err.Error()}, Errors: source.ErrorsIn(err)}
	if f.Errors != nil {
		f.Warnings = []source.Diagnostic{}
	}
	if refused, ok := errors.AsType[*workspace.Refused](err); ok {
		f.Warnings = append(f.Warnings, refused.Warnings...)
	}
	if incomplete, ok := errors.AsType[*workspace.Incomplete](err); ok {
		f.Missing = incomplete.Missing
	}
	if bad, ok := errors.AsType[*vault.BadEvent](err); ok {
		f.BadEvent = &bad.Seq
	}
	return f
}

// A message may quote a file's name, which need not be UTF-8.
var mendText = jsontext.AllowInvalidUTF8(true)

func encodeFailure(err error) []byte {
	data, _ := json.Marshal(FailureOf(err), mendText) // nothing else in it can fail
	return data
}

// Encode returns the reply that carries result, which must be a struct with a field.
func Encode(result any) ([]byte, error) {
	const envelope = `{"ok":true`
	reply := bytes.NewBuffer(append(make([]byte, 0, 512), envelope...))
	if err := json.MarshalWrite(reply, result, mendText); err != nil {
		return nil, err
	}
	data := reply.Bytes()
	data[len(envelope)] = ','
	return data, nil
}

// StatusOf returns the HTTP status for an error.
func StatusOf(err error) int {
	switch fault.Of(err) {
	case fault.Malformed:
		return http.StatusBadRequest
	case fault.Unauthenticated:
		return http.StatusUnauthorized
	case fault.Forbidden:
		return http.StatusForbidden
	case fault.NotFound, fault.NoWorkspace:
		return http.StatusNotFound
	case fault.Conflict, fault.AtCapacity, fault.BrokenEvidence:
		return http.StatusConflict
	case fault.TooLarge:
		return http.StatusRequestEntityTooLarge
	case fault.Invalid:
		return http.StatusUnprocessableEntity
	}
	return http.StatusServiceUnavailable
}

const challenge = `Bearer realm="writ"`

func writeError(w http.ResponseWriter, err error) {
	status := StatusOf(err)
	switch status {
	case http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", challenge)
	}
	writeJSON(w, status, encodeFailure(err))
}

var (
	jsonType = []string{"application/json"}
	noStore  = []string{"no-store"}
)

const smallReplyMaxBytes = 16 * limit.KiB

func writeJSON(w http.ResponseWriter, status int, data []byte) {
	header := w.Header()
	header["Content-Type"], header["Cache-Control"], header["Content-Length"] = jsonType, noStore, []string{strconv.Itoa(len(data) + 1)}
	if len(data) > smallReplyMaxBytes { // a caller that does not read it must not hold it in memory for good
		control := http.NewResponseController(w)
		_ = control.SetWriteDeadline(time.Now().Add(limit.BodyMaxWait))
		defer func() { _, _ = control.Flush(), control.SetWriteDeadline(time.Time{}) }()
	}
	w.WriteHeader(status)
	_, _ = w.Write(append(data, '\n')) // a caller that has gone needs no reply
}

func (x *exchange) reply(result any, err error) error {
	if err != nil {
		return err
	}
	data, err := Encode(result)
	if err == nil {
		writeJSON(x.w, http.StatusOK, data)
	}
	return err
}
