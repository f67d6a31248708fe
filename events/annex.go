package events

import "slices"

// An Annex is the part of a decision that most calls lack.
type Annex struct {
	// An escalation has the id of the action that opened it. The same call joins it while it is pending.
	EscalationID string `json:"escalation_id,omitempty"`
	Joined       bool   `json:"joined,omitzero"`

	Door string `json:"on_escalate,omitempty"` // the call's OnEscalate

	Approval *Approval `json:"approval,omitzero"`
	Shadow   []Finding `json:"shadow_findings,omitempty"` // they change no verdict

	Evidence *Evidence `json:"evidence,omitzero"` // if a charter governs the agent

	Guards []GuardAnswer `json:"guards,omitempty"` // for auditors: the answer to a call leaves them out

	// The shadow versions of these policies let the call through when it was first sent, so they
	// neither judge nor count it again.
	Spared []string `json:"shadow_spared,omitempty"`
}

// Empty reports whether a holds nothing.
func (a *Annex) Empty() bool {
	return a.EscalationID == "" && !a.Joined && a.Door == "" && a.Approval == nil && a.Evidence == nil && len(a.Shadow)+len(a.Spared)+len(a.Guards) == 0
}

// GoesAhead reports whether the call would go ahead on this verdict.
func (a *Annex) GoesAhead(v Verdict) bool { return v == Allow || v == Escalate && a.Door == HandOver }

// An Approval is a person's leave for a call. The call uses it up unless it is blocked.
type Approval struct {
	EscalationID string    `json:"escalation_id"`
	By           string    `json:"by"`
	Waived       []Finding `json:"waived"`
}

// Waives reports whether a recorded call's approval covers a finding of a policy that was not in
// force. If the call went ahead it covers any escalation, and otherwise those of the rules it waived.
func (r *Record) Waives(f Finding) bool {
	return r.Approval != nil && f.Decision == Escalate &&
		(r.WentAhead || slices.ContainsFunc(r.Approval.Waived, func(w Finding) bool { return w.PolicyID == f.PolicyID && w.RuleID == f.RuleID }))
}

// EscalationResolved is a person's answer to a pending escalation.
type EscalationResolved struct {
	EscalationID string `json:"escalation_id"`
	Resolution   string `json:"resolution"` // approved or rejected
	Reason       string `json:"reason"`
	Resolver     string `json:"resolver"`
	By           string `json:"by"`
}

// WebhookSent says that all that is to be announced before event Before has been sent to an address,
// or given up.
type WebhookSent struct {
	Endpoint string `json:"endpoint"` // identifies the address, and does not give it away
	Before   int64  `json:"before"`
}

// OutcomeRecorded is what the tool did with a call that went ahead, in its caller's word. The salt of
// ResultHash, if there is one, is in the payload.
type OutcomeRecorded struct {
	PayloadHash Hash      `json:"payload_hash,omitzero"`
	DecisionID  string    `json:"decision_id"`
	Status      string    `json:"status"`
	DurationMS  *int64    `json:"duration_ms,omitzero"`
	ResultHash  string    `json:"result_hash,omitempty"`
	Evidence    *Evidence `json:"evidence,omitzero"` // if its decision has any
	By          string    `json:"by"`

	Payload []byte `json:"-"`
}

// EventType implements Body.
func (*EscalationResolved) EventType() string { return "escalation.resolved" }

// EventType implements Body.
func (*WebhookSent) EventType() string { return "webhook.sent" }

// EventType implements Body.
func (*OutcomeRecorded) EventType() string { return "outcome.recorded" }
