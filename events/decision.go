package events

import (
	"fmt"

	"github.com/writ-ledger/writ/internal/value"
)

// A Verdict is the answer to a call. The zero value blocks, and the lesser of two is the stricter.
type Verdict uint8

// The verdicts, strictest first.
const (
	Block Verdict = iota
	Escalate
	Allow
)

var verdictNames = [...]string{"block", "escalate", "allow"}

func (v Verdict) String() string { return verdictNames[v] }

// AppendText implements encoding.TextAppender.
func (v Verdict) AppendText(dst []byte) ([]byte, error) { return append(dst, v.String()...), nil }

// UnmarshalText reads a verdict in any letter case.
func (v *Verdict) UnmarshalText(text []byte) error {
	word := value.Fold(string(text))
	for i, name := range verdictNames {
		if name == word {
			*v = Verdict(i)
			return nil
		}
	}
	return fmt.Errorf("%s is not a verdict: use allow, escalate or block", value.Quote(string(text)))
}

// A Finding is a rule that fired.
type Finding struct {
	PolicyID string  `json:"policy_id"`
	RuleID   string  `json:"rule_id"`
	Decision Verdict `json:"decision"`
	Reason   string  `json:"reason"`
}

// A Decimal is an exact number.
type Decimal = value.Decimal

// A LimitState is what a collective limit saw when it judged a call, that call included.
type LimitState struct {
	PolicyID  string   `json:"policy_id"`
	RuleID    string   `json:"rule_id"`
	Scope     string   `json:"scope"`
	Group     string   `json:"group"`
	Members   int      `json:"members"`
	Count     int64    `json:"count,omitzero"` // of a limit on calls
	Sum       *Decimal `json:"sum,omitzero"`   // of a limit on amounts
	Limit     Decimal  `json:"limit"`
	Window    int64    `json:"window"`           // in seconds
	Period    string   `json:"period,omitempty"` // day, week or month, of a limit by the calendar
	ResetsAt  Time     `json:"resets_at,omitzero"`
	Remaining Decimal  `json:"remaining"`
	Source    string   `json:"source"`
}

// An Authorisation is everything that a decision rested on.
type Authorisation struct {
	PolicySet  string       `json:"policy_set"` // the hash of the policies in force; empty for an imported call
	Findings   []Finding    `json:"policies_triggered"`
	ToolSchema *SchemaRef   `json:"tool_schema"` // the tool's current schema, if it has one
	Limits     []LimitState `json:"collective_limits"`
}

// ActionProposed is the first of a call's two events. Its payload is the call.
type ActionProposed struct {
	PayloadHash Hash `json:"payload_hash"`
	Call
	By string `json:"by"`

	// An imported call names its file by hash, its position among the file's calls (from 1), and
	// the time at which it really happened.
	Import     string `json:"import,omitempty"`
	Position   int64  `json:"position,omitzero"`
	OccurredAt *Time  `json:"occurred_at,omitzero"`

	// A call from the intake names its record.
	Record *Place `json:"record,omitzero"`
}

// A Place is an offset in a partition of the workspace's topic of actions.
type Place struct {
	Partition int   `json:"partition"`
	Offset    int64 `json:"offset"`
}

// DecisionMade is the second of a call's two events. They are adjacent, and share a time and a batch.
type DecisionMade struct {
	Decision  Verdict `json:"decision"`
	WentAhead bool    `json:"went_ahead"`
	Reasoning string  `json:"reasoning"`
	Authorisation
	Annex
	Facts     []Facts `json:"facts,omitempty"`    // for auditors: an agent is not told what its contracts read
	Semantics int     `json:"semantics,omitzero"` // the evaluator's version; absent for an imported call
}

// EventType implements Body.
func (*ActionProposed) EventType() string { return "action.proposed" }

// EventType implements Body.
func (*DecisionMade) EventType() string { return "decision.made" }

// A Record is a call together with what became of it.
type Record struct {
	Call
	Seq        int64 // of its decision
	DecisionID string
	Time       Time // for an imported call, when it really happened
	Decision   Verdict
	WentAhead  bool
	Findings   []Finding
	Import     string // the file that it came from; empty for a call that Writ decided
	Annex
}

// Pair reads the two events of one call.
func Pair(first, second *Event) (*ActionProposed, *DecisionMade, error) {
	a, err := first.Body()
	if err != nil {
		return nil, nil, err
	}
	d, err := second.Body()
	if err != nil {
		return nil, nil, err
	}
	action, isAction := a.(*ActionProposed)
	decision, isDecision := d.(*DecisionMade)
	if !isAction || !isDecision || second.Prev != first.Hash {
		return nil, nil, fmt.Errorf("events %d and %d are not an action and its decision", first.Seq, second.Seq)
	}
	return action, decision, nil
}

// RecordOf joins the two events of one call.
func RecordOf(first, second *Event) (Record, error) {
	action, decision, err := Pair(first, second)
	if err != nil {
		return Record{}, err
	}
	r := Record{
		Call: action.Call, Seq: second.Seq, DecisionID: second.ID, Time: second.Time,
		Decision: decision.Decision, WentAhead: decision.WentAhead, Findings: decision.Findings, Import: action.Import, Annex: decision.Annex,
	}
	if action.OccurredAt != nil {
		r.Time = *action.OccurredAt
	}
	return r, nil
}
