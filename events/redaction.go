package events

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/writ-ledger/writ/internal/value"
)

// A Redaction says what a stored call has lost. It is the last member of the call's payload.
type Redaction struct {
	Paths  []string `json:"paths"`            // at which arguments were removed
	Fields []string `json:"fields,omitempty"` // of the call itself, which repeated one of those

	// The open escalation of the same call, if that is known by another tag or by none.
	EscalationID string `json:"escalation_id,omitempty"`

	// Tag stands for the whole call's fingerprint, and takes the signing key to compute.
	Tag Hash `json:"tag"`
}

// Hidden lists the paths and then the fields. r may be nil.
func (r *Redaction) Hidden() []string {
	if r == nil {
		return nil
	}
	return slices.Concat(r.Paths, r.Fields)
}

const (
	redactedKey = `,"redacted":`
	tagKey      = `,"tag":"`
	tagEndBytes = len(tagKey) + 2*len(Hash{}) + len(`"}}`)
)

// Redacted returns the call as it is stored, for Writ's own packages. kept is what is left of its tree.
func (c *Call) Redacted(kept *value.Value, r *Redaction) *Call {
	member, _ := json.Marshal(r) // its texts were read from JSON
	payload := kept.AppendJSON(make([]byte, 0, len(c.Payload)+len(redactedKey)+len(member)))
	payload = append(append(append(payload[:len(payload)-1], redactedKey...), member...), '}')
	return &Call{AgentID: c.AgentID, ActionType: c.ActionType, SessionID: c.SessionID, RequestID: c.RequestID, OnEscalate: c.OnEscalate, Payload: payload}
}

// Redaction returns nil for a call that is stored as it was sent. It reads only the payload's end. No caller
// can forge that: a member that closes just before the payload does is a field, and ParseCall knows no such field.
func (c *Call) Redaction() *Redaction {
	if end := len(c.Payload) - tagEndBytes; end < 0 || !bytes.HasPrefix(c.Payload[end:], []byte(tagKey)) {
		return nil
	}
	start, r := bytes.LastIndex(c.Payload, []byte(redactedKey)), new(Redaction)
	if start < 0 || json.Unmarshal(c.Payload[start+len(redactedKey):len(c.Payload)-1], r) != nil {
		return nil
	}
	return r
}
