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
}

// NewReceipt writes the receipt for the two events of a call.
func NewReceipt(first, second *events.Event, proof string) (*Receipt, error) {
	action, decision, err := events.Pair(first, second)
	if err != nil {
		return nil, err
	}
	return &Receipt{
		Version: events.Version, Workspace: second.Workspace, DecisionID: second.ID,
		AgentID: action.AgentID, SessionID: action.SessionID, ActionType: action.ActionType,
		Decision: decision.Decision, Reasoning: decision.Reasoning, CreatedAt: second.Time, OccurredAt: action.OccurredAt,
		Authorisation: decision.Authorisation, Annex: decision.Annex, Facts: decision.Facts,
		Provenance: Provenance{[]string{string(first.Line), string(second.Line)}, proof},
	}, nil
}

// VerifyReceipt checks a receipt under key alone. It fails unless the lines are in the signed log
// and the readable fields are exactly what the lines give.
func VerifyReceipt(data []byte, key string) (*Receipt, Checkpoint, error) {
	given, pair, checkpoint, err := openProved("receipt", data, limit.DocumentMaxBytes, 2, key)
	if err != nil {
		return nil, checkpoint, err
	}
	if pair[1].Prev != pair[0].Hash {
		return nil, checkpoint, fmt.Errorf("event %d, the action, was changed: its hash is not the one that the decision states", pair[1].Seq-1)
	}
	receipt, err := NewReceipt(&pair[0], &pair[1], given.Get("provenance").Get("proof").Text)
	if err == nil {
		err = restates("receipt", &given, receipt)
	}
	if err != nil {
		return nil, checkpoint, err
	}
	return receipt, checkpoint, nil
}

// openProved reads a document whose provenance has so many lines, and checks the proof of the last.
func openProved(what string, data []byte, maxBytes, count int, key string) (given value.Value, sealed []events.Event, checkpoint Checkpoint, err error) {
	if len(data) > maxBytes {
		return given, nil, checkpoint, fmt.Errorf("this is not a %s: it is larger than the limit of %d MiB", what, maxBytes/limit.MiB)
	}
	if given, err = value.Parse(data, limit.DocumentMaxLevels); err != nil {
		return given, nil, checkpoint, fmt.Errorf("this is not a %s: %w", what, err)
	}
	lines, proof := given.Get("provenance").Get("events"), given.Get("provenance").Get("proof")
	if !lines.Is(value.List) || len(lines.Items) != count || !proof.Is(value.String) {
		return given, nil, checkpoint, fmt.Errorf("this is not a %s: it needs provenance, with its sealed events and a proof", what)
	}
	sealed = make([]events.Event, count)
	for i := range sealed {
		if sealed[i], err = events.Parse(events.Entry{Line: []byte(lines.Items[i].Text)}); err != nil {
			return given, nil, checkpoint, fmt.Errorf("provenance.events[%d]: %w", i, err)
		}
	}
	checkpoint, err = CheckProof(proof.Text, &sealed[count-1], key)
	return given, sealed, checkpoint, err
}

// restates checks that a document has exactly the fields that its lines give.
func restates(what string, given *value.Value, fromLines any) error {
	encoded, err := json.Marshal(fromLines)
	if err != nil {
		return err
	}
	sealed, err := value.Parse(encoded, limit.DocumentMaxLevels)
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
	case sealed == nil:
		return fmt.Errorf("the %s has a field %s, which the sealed lines do not vouch for", what, value.Quote(path))
	case given.Is(value.Object) && sealed.Is(value.Object):
		for _, object := range []*value.Value{sealed, given} {
			for _, member := range object.Items {
				if err := compareFields(what, value.Child(path, member.Key), given.Get(member.Key), sealed.Get(member.Key)); err != nil {
					return err
				}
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
