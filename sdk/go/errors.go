package writ

import (
	"cmp"
	"fmt"
	"strings"
)

// An Error says why there is no verdict.
type Error struct {
	Code    string `json:"code"` // one of the API's, or unreachable or bad_reply
	Message string `json:"message"`

	cause error
}

func (e *Error) Error() string { return e.Message }

// Unwrap returns the context's error, if that ended the last attempt.
func (e *Error) Unwrap() error { return e.cause }

func badReply(flaw string) error {
	return &Error{Code: "bad_reply", Message: "the reply is not one that Writ gives (" + flaw + "): check the server's address"}
}

func cannotAsk(err error) error {
	return &Error{Code: "malformed", Message: "Writ cannot be asked: " + err.Error()}
}

// A Refusal is the error of a call to which the rules or a person said no, or nobody has said yes
// yet. Its text is for a model to read.
type Refusal struct {
	Tool       string
	Answer     Answer
	Escalation Escalation // zero unless the call waited
}

func (r *Refusal) Error() string {
	var found []string // the answer's own reasoning names only the first rule
	for _, f := range r.Answer.Findings {
		if f.Decision != allow {
			found = append(found, fmt.Sprintf("%s (%s/%s)", strings.TrimSuffix(f.Reason, "."), f.PolicyID, f.RuleID))
		}
	}
	reasons := cmp.Or(strings.Join(found, "; "), strings.TrimSuffix(r.Answer.Reasoning, "."))
	if r.Answer.Decision != escalate {
		return fmt.Sprintf("%s did not run. It is blocked: %s.", r.Tool, reasons)
	}
	state := "Once escalation " + r.Answer.EscalationID + " is approved, make the same call again."
	switch r.Escalation.Status {
	case rejected:
		return fmt.Sprintf("%s did not run, and should not be tried again: %s. %s rejected it: %s", r.Tool, reasons, r.Escalation.Resolver, r.Escalation.Reason)
	case expired:
		state = "The request expired."
	}
	return fmt.Sprintf("%s did not run. It needs a person's approval: %s. %s", r.Tool, reasons, state)
}
