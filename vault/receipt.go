package vault

import (
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

// A Receipt states one decision and proves it. Every field above Provenance repeats the sealed
// lines in readable form. It holds no argument of the call.
type Receipt struct {
	Version       int                  `json:"v"`
	Workspace     string               `json:"workspace"`
	DecisionID    string               `json:"decision_id"`
	AgentID       string               `json:"agent_id"`
	SessionID     string               `json:"session_id"`
	ActionType    string               `json:"action_type"`
	Decision      events.Verdict       `json:"decision"`
	Reasoning     string               `json:"reasoning"`
	CreatedAt     events.Time          `json:"created_at"`
	OccurredAt    *events.Time         `json:"occurred_at,omitzero"` // of an imported call
	Authorisation events.Authorisation `json:"authorisation"`
	events.Annex
	Facts      []events.Facts `json:"facts,omitempty"`
	Provenance Provenance     `json:"provenance"`
}

// Provenance is the evidence in a receipt or a certificate.
type Provenance struct {
	Events []string `json:"events"` // the sealed lines: of an action and its decision, or of a certificate
	Proof  string   `json:"proof"`  // for the last, whose prev vouches for the one before

	Rotations []Rotation `json:"rotations,omitempty"` // up to the proof's checkpoint
}

// NewReceipt writes the receipt for the two events of a call.
func NewReceipt(first, second *events.Event, proof string, rotations ...Rotation) (*Receipt, error) {
	action, decision, err := events.Pair(first, second)
	if err != nil {
		return nil, err
	}
	return &Receipt{
		Version: events.Version, Workspace: second.Workspace, DecisionID: second.ID,
		AgentID: action.AgentID, SessionID: action.SessionID, ActionType: action.ActionType,
		Decision: decision.Decision, Reasoning: decision.Reasoning, CreatedAt: second.Time, OccurredAt: action.OccurredAt,
		Authorisation: decision.Authorisation, Annex: decision.Annex, Facts: decision.Facts,
		Provenance: Provenance{[]string{string(first.Line), string(second.Line)}, proof, rotations},
	}, nil
}

// VerifyReceipt checks a receipt under key alone. It fails unless the lines are in the signed log
// and the readable fields are exactly what the lines give.
func VerifyReceipt(data []byte, key string) (*Receipt, Checkpoint, error) {
	p, err := openProved("receipt", data, limit.DocumentMaxBytes, 2, key)
	if err != nil {
		return nil, Checkpoint{}, err
	}
	if p.sealed[1].Prev != p.sealed[0].Hash {
		return nil, Checkpoint{}, fmt.Errorf("event %d, the action, was changed: its hash is not the one that the decision states", p.sealed[1].Seq-1)
	}
	receipt, err := NewReceipt(&p.sealed[0], &p.sealed[1], p.Proof, p.Rotations...)
	if err == nil {
		err = restates("receipt", &p.given, receipt)
	}
	if err != nil {
		return nil, Checkpoint{}, err
	}
	return receipt, p.checkpoint, nil
}

// A proved document has had its provenance checked.
type proved struct {
	Provenance
	given      value.Value
	sealed     []events.Event
	checkpoint Checkpoint
}

// openProved reads a document whose provenance has so many lines, and checks the proof of the last.
func openProved(what string, data []byte, maxBytes, count int, key string) (p proved, err error) {
	if len(data) > maxBytes {
		return p, fmt.Errorf("this is not a %s: it is larger than the limit of %d MiB", what, maxBytes/limit.MiB)
	}
	if p.given, err = value.Parse(data, provedMaxLevels); err != nil {
		return p, fmt.Errorf("this is not a %s: %w", what, err)
	}
	if provenance := p.given.Get("provenance"); provenance == nil || json.Unmarshal(provenance.AppendJSON(nil), &p.Provenance) != nil || len(p.Events) != count {
		return p, fmt.Errorf("this is not a %s: it needs provenance, with its sealed events and a proof", what)
	}
	p.sealed = make([]events.Event, count)
	for i, line := range p.Events {
		if p.sealed[i], err = events.Parse(events.Entry{Line: []byte(line)}); err != nil {
			return p, fmt.Errorf("provenance.events[%d]: %w", i, err)
		}
	}
	p.checkpoint, err = CheckProof(p.Proof, &p.sealed[count-1], key, p.Rotations...)
	return p, err
}

// A ratification holds a policy, and parts of it in its difference.
const provedMaxLevels = 2 * limit.DocumentMaxLevels

// restates checks that a document has exactly the fields that its lines give.
func restates(what string, given *value.Value, fromLines any) error {
	encoded, err := json.Marshal(fromLines)
	if err != nil {
		return err
	}
	sealed, err := value.Parse(encoded, provedMaxLevels)
	if err != nil {
		return err
	}
	given.Delete("ok") // the API's envelope
	return compareFields(what, "", given, &sealed)
}

func compareFields(what, path string, given, sealed *value.Value) error {
	switch {
	case given == nil:
		return fmt.Errorf("the %s lacks %s", what, path)
	case given.Is(value.Object) && sealed.Is(value.Object):
		for i := range sealed.Items {
			member := &sealed.Items[i]
			if err := compareFields(what, value.Child(path, member.Key), given.Get(member.Key), member); err != nil {
				return err
			}
		}
		for _, member := range given.Items {
			if sealed.Get(member.Key) == nil {
				return fmt.Errorf("the %s has a field %s, which the sealed lines do not vouch for", what, value.Quote(value.Child(path, member.Key)))
			}
		}
	case given.Fingerprint() == sealed.Fingerprint():
	case sealed.Is(value.List | value.Object):
		return fmt.Errorf("the %s's %s differs from the sealed one", what, path)
	default:
		return fmt.Errorf("the %s's %s is %s, but the sealed one is %s", what, path, given.Show(), sealed.Show())
	}
	return nil
}
