package writ

import (
	"context"
	"fmt"
	"slices"
	"time"
)

const pending, approved, rejected, used, expired = "pending", "approved", "rejected", "used", "expired"

const (
	pollMax = 30 * time.Second // below the usual patience of a proxy
	pollMin = 500 * time.Millisecond
)

// An Escalation is where a call that was put to a person stands.
type Escalation struct {
	ID       string `json:"escalation_id"`
	Status   string `json:"status"` // pending, approved, rejected, used or expired
	Resolver string `json:"resolver"`
	Reason   string `json:"reason"`
}

// WaitForApproval returns when an escalation is no longer pending, or after wait. Once it is
// approved, send the same call under a new request id.
func (c *Client) WaitForApproval(ctx context.Context, escalationID string, wait time.Duration) (Escalation, error) {
	for deadline := time.Now().Add(wait); ; {
		began := time.Now()
		hold := (min(max(deadline.Sub(began), 0), pollMax) + time.Second - 1).Truncate(time.Second)
		path := fmt.Sprintf("escalations/%s/status?wait=%.0f", segment(escalationID), hold.Seconds())
		var e Escalation
		switch err := c.exchange(ctx, request{path: path, hold: hold, until: deadline}, &e); {
		case err != nil:
			return Escalation{}, err
		case !slices.Contains([]string{pending, approved, rejected, used, expired}, e.Status):
			return Escalation{}, badReply("a missing or unknown status")
		case e.Status != pending || !time.Now().Before(deadline):
			return e, nil
		}
		if err := pause(ctx, pollMin-time.Since(began)); err != nil { // a server that is stopping answers at once
			return Escalation{}, err
		}
	}
}

// Authorize returns no error only if the call may go ahead. If the call is escalated, it waits that
// long for a person. A verdict other than allow is a [*Refusal].
func (c *Client) Authorize(ctx context.Context, call Call, wait time.Duration) (Answer, error) {
	deadline := time.Now().Add(wait)
	body, err := withoutID(call) // once, so that the resend is the call that was approved
	if err != nil {
		return Answer{}, err
	}
	for id := call.RequestID; ; id = "" {
		answer, err := c.decide(ctx, body, id)
		if err != nil || answer.Allowed() {
			return answer, err
		}
		left := time.Until(deadline)
		if answer.Decision != escalate || answer.EscalationID == "" || left <= 0 {
			return Answer{}, &Refusal{Tool: call.Tool, Answer: answer}
		}
		e, err := c.WaitForApproval(ctx, answer.EscalationID, left)
		if err != nil {
			return Answer{}, err
		}
		// If a twin of this call has used the approval, the resend asks for another.
		if e.Status != approved && e.Status != used {
			return Answer{}, &Refusal{call.Tool, answer, e}
		}
	}
}
