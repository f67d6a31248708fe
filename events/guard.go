package events

// A GuardAnswer is what a model said when a semantic guard asked it about a call. It is an input of the
// decision, so a replay asks nobody. It holds none of the model's words, which could quote an argument.
type GuardAnswer struct {
	PolicyID string `json:"policy_id"`
	RuleID   string `json:"rule_id"`
	Shadow   bool   `json:"shadow,omitzero"`
	Question string `json:"question"` // the hash of the guard's semantic_rule

	Answer     string   `json:"answer"`
	Confidence *Decimal `json:"confidence,omitzero"` // from 0 to 1, unless it is unavailable
	Cause      string   `json:"cause,omitempty"`     // if it is, why: a word such as timed_out
	Model      string   `json:"model,omitempty"`     // as the operator named it
}

// The values of a GuardAnswer's Answer.
const (
	Violates    = "violates"
	Complies    = "complies"
	Unavailable = "unavailable"
)

// NotAsked is the cause where a decision was given no answer for a guard.
const NotAsked = "not_asked"
