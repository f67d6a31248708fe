package events

import (
	stdjson "encoding/json"
	"fmt"

	"github.com/go-json-experiment/json"
)

// A Body is the data of an event: a pointer to a struct of this package. In each, By is "key:<id>"
// for an API key, or "user:<name>" for a system user with access to the data folder.
type Body interface{ EventType() string }

// LogCreated is event 0.
type LogCreated struct {
	LogID string `json:"log_id"`
	Key   string `json:"key"` // the verifier key, in signed-note form
}

// KeyRotated changes the log's key. The old one signs this event's batch, and the new one all that follows.
type KeyRotated struct {
	Handover
	By string `json:"by"`
}

// A Handover names the next verifier key. The old key and the new each sign it, for its place in the log.
type Handover struct {
	Key              string `json:"key"`
	Signature        []byte `json:"signature"`
	Countersignature []byte `json:"countersignature"`
}

// ClockReset is the only event whose time may lie before that of the event before it.
type ClockReset struct {
	By string `json:"by"`
}

// A SchemaRef names one version of a tool's schema.
type SchemaRef struct {
	Name    string `json:"name"`
	Version int    `json:"version"`
	Hash    string `json:"hash"`
}

// ToolRegistered adds a version of a tool's schema, in canonical form.
type ToolRegistered struct {
	SchemaRef
	Schema    stdjson.RawMessage `json:"schema"`
	Contained bool               `json:"contained,omitzero"` // its MCP annotations call it read-only and closed-world
	By        string             `json:"by"`
}

// AgentSet replaces the departments of an agent.
type AgentSet struct {
	AgentID     string   `json:"agent_id"`
	Departments []string `json:"departments"`
	By          string   `json:"by"`
}

// KeyCreated adds an API key, of which only the SHA-256 hash is kept.
type KeyCreated struct {
	KeyID       string `json:"key_id"`
	Name        string `json:"name,omitempty"`
	Role        string `json:"role"`
	AgentID     string `json:"agent_id,omitempty"`
	CharterRole string `json:"charter_role,omitempty"`
	Hash        Hash   `json:"hash"`
	By          string `json:"by"`
}

// KeyRevoked ends an API key.
type KeyRevoked struct {
	KeyID string `json:"key_id"`
	By    string `json:"by"`
}

// PolicyRatified puts a policy in force, in place of any earlier version. It holds what its
// ratifier was shown.
type PolicyRatified struct {
	PolicyID string             `json:"policy_id"`
	Version  int                `json:"version"`
	Hash     string             `json:"hash"`
	Source   stdjson.RawMessage `json:"source"`  // the normal form, which Hash identifies
	Schemas  []SchemaRef        `json:"schemas"` // the versions that its rules are bound to
	Diff     stdjson.RawMessage `json:"diff"`
	Impact   stdjson.RawMessage `json:"impact"`
	Tests    stdjson.RawMessage `json:"tests,omitzero"`
	Probes   stdjson.RawMessage `json:"probes,omitzero"`
	Proposal *ProposalRef       `json:"proposal,omitzero"`
	Ratifier string             `json:"ratifier"`
	By       string             `json:"by"`
	Note     string             `json:"note,omitempty"` // the ratifier's own words, such as a commit's id
}

// A PolicySwitch names the policy whose standing changes, and who changed it.
type PolicySwitch struct {
	PolicyID string `json:"policy_id"`
	Shadow   bool   `json:"shadow,omitzero"` // it is the shadow version, which can only be retired
	By       string `json:"by"`

	Proposal *ProposalRef `json:"proposal,omitzero"` // of a retirement
}

// PolicyPaused makes a policy block every call that it governs.
type PolicyPaused PolicySwitch

// PolicyResumed lifts a pause.
type PolicyResumed PolicySwitch

// PolicyRetired takes a policy out of force.
type PolicyRetired PolicySwitch

// ImportFinished makes the calls of one imported file count as history.
type ImportFinished struct {
	Import string `json:"import"` // "sha256:<hex>" of the file
	Name   string `json:"name"`
	Calls  int64  `json:"calls"`
	By     string `json:"by"`
}

// IntakeAnswered says that each record before a place has had its answer published.
type IntakeAnswered struct {
	Place
	By string `json:"by,omitempty"` // an admin who says so, where the intake has not seen it
}

// IntakeReset says that the topic of actions is a new one, whose offsets begin again.
type IntakeReset struct {
	By string `json:"by"`
}

// EventType implements Body.
func (*IntakeAnswered) EventType() string { return "intake.answered" }

// EventType implements Body.
func (*IntakeReset) EventType() string { return "intake.reset" }

// EventType implements Body.
func (*LogCreated) EventType() string { return "log.created" }

// EventType implements Body.
func (*KeyRotated) EventType() string { return "key.rotated" }

// EventType implements Body.
func (*ClockReset) EventType() string { return "clock.reset" }

// EventType implements Body.
func (*ToolRegistered) EventType() string { return "tool.registered" }

// EventType implements Body.
func (*AgentSet) EventType() string { return "agent.set" }

// EventType implements Body.
func (*KeyCreated) EventType() string { return "api_key.created" }

// EventType implements Body.
func (*KeyRevoked) EventType() string { return "api_key.revoked" }

// EventType implements Body.
func (*PolicyRatified) EventType() string { return "policy.ratified" }

// EventType implements Body.
func (*PolicyPaused) EventType() string { return "policy.paused" }

// EventType implements Body.
func (*PolicyResumed) EventType() string { return "policy.resumed" }

// EventType implements Body.
func (*PolicyRetired) EventType() string { return "policy.retired" }

// EventType implements Body.
func (*ImportFinished) EventType() string { return "import.finished" }

var bodies = map[string]func() Body{}

func define[T any, P interface {
	*T
	Body
}]() {
	bodies[P(nil).EventType()] = func() Body { return P(new(T)) }
}

func init() {
	define[LogCreated]()
	define[KeyRotated]()
	define[ClockReset]()
	define[ToolRegistered]()
	define[AgentSet]()
	define[KeyCreated]()
	define[KeyRevoked]()
	define[PolicyRatified]()
	define[PolicyPaused]()
	define[PolicyResumed]()
	define[PolicyRetired]()
	define[PolicyProposed]()
	define[ProposalWithdrawn]()
	define[SecondKeySet]()
	define[ImportFinished]()
	define[IntakeAnswered]()
	define[IntakeReset]()
	define[EscalationResolved]()
	define[WebhookSent]()
	define[OutcomeRecorded]()
	define[CaseSet]()
	define[BreakGlassRequested]()
	define[BreakGlassOpened]()
	define[BreakGlassClosed]()
	define[CertificateMinted]()
	define[ActionProposed]()
	define[DecisionMade]()
}

// Body returns the event's data, decoding it on first use. An event type that this build lacks
// gives ErrUnknown.
func (e *Event) Body() (Body, error) {
	if e.body != nil {
		return e.body, nil
	}
	fresh, ok := bodies[e.Type]
	if !ok {
		return nil, fmt.Errorf("event %d has the type %q, which is %w", e.Seq, e.Type, ErrUnknown)
	}
	body := fresh()
	if err := json.Unmarshal(e.data, body); err != nil {
		return nil, fmt.Errorf("reading event %d (%s): %w", e.Seq, e.Type, err)
	}
	if payload, _ := payloadOf(body); payload != nil {
		*payload = e.Payload
	}
	e.body = body
	return body, nil
}

// payloadOf returns where a body keeps its payload and that payload's hash, if it can have one.
func payloadOf(body Body) (*[]byte, *Hash) {
	switch b := body.(type) {
	case *ActionProposed:
		return &b.Call.Payload, &b.PayloadHash
	case *CaseSet:
		return &b.Payload, &b.PayloadHash
	case *OutcomeRecorded:
		return &b.Payload, &b.PayloadHash
	}
	return nil, nil
}
