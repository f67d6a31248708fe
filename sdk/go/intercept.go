package writ

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"slices"
	"time"
)

const allow, escalate, block = "allow", "escalate", "block"

func isVerdict(word string) bool { return word == allow || word == escalate || word == block }

// A Call is an action that an agent proposes. Its JSON is also what the Kafka intake reads.
type Call struct {
	Agent     string         `json:"agent_id"`
	Tool      string         `json:"action_type"`
	Arguments any            `json:"arguments,omitempty"` // anything that encoding/json writes as an object
	Session   string         `json:"session_id,omitempty"`
	Content   string         `json:"action_content,omitempty"`
	Metadata  map[string]any `json:"metadata,omitempty"`
	RequestID string         `json:"request_id,omitempty"` // if it is empty, each Intercept makes a new one
	Fields
}

// An Answer is a sealed decision.
type Answer struct {
	Decision     string    `json:"decision"` // allow, escalate or block
	DecisionID   string    `json:"decision_id"`
	RequestID    string    `json:"request_id"`
	CreatedAt    time.Time `json:"created_at"`
	Reasoning    string    `json:"reasoning"`
	Findings     []Finding `json:"policies_triggered"`
	Limits       []Limit   `json:"collective_limits"`
	EscalationID string    `json:"escalation_id"`
	Replayed     bool      `json:"replayed"`

	Evidence json.RawMessage `json:"evidence,omitempty"` // what a charter has sealed, as the API gives it
}

// Allowed reports whether the call may go ahead.
func (a Answer) Allowed() bool { return a.Decision == allow }

// A Finding is a rule that fired.
type Finding struct {
	PolicyID string `json:"policy_id"`
	RuleID   string `json:"rule_id"`
	Decision string `json:"decision"`
	Reason   string `json:"reason"`
}

// A Limit is what a collective limit has left after a call.
type Limit struct {
	PolicyID  string      `json:"policy_id"`
	RuleID    string      `json:"rule_id"`
	Limit     json.Number `json:"limit"`
	Remaining json.Number `json:"remaining"`
}

// Intercept has a call decided and sealed. A block or an escalation is no error: run the tool only
// if the answer is [Answer.Allowed].
func (c *Client) Intercept(ctx context.Context, call Call) (Answer, error) {
	body, err := withoutID(call)
	if err != nil {
		return Answer{}, err
	}
	return c.decide(ctx, body, call.RequestID)
}

func withoutID(call Call) ([]byte, error) {
	call.RequestID = ""
	return encode(call)
}

func encode(v any) ([]byte, error) {
	data, err := json.Marshal(v)
	if err != nil {
		return nil, cannotAsk(err)
	}
	return data, nil
}

func (c *Client) decide(ctx context.Context, call []byte, requestID string) (Answer, error) {
	requestID = cmp.Or(requestID, rand.Text())
	quoted, _ := json.Marshal(requestID) // a string always has a JSON form
	body := slices.Concat(call[:len(call)-1], []byte(`,"request_id":`), quoted, []byte("}"))
	var answer Answer
	switch err := c.exchange(ctx, request{path: "intercept", body: body}, &answer); {
	case err != nil:
		return Answer{}, err
	case !isVerdict(answer.Decision):
		return Answer{}, badReply("a missing or unknown decision")
	case answer.RequestID != requestID || answer.DecisionID == "":
		return Answer{}, badReply("it does not answer this call")
	}
	return answer, nil
}
