package events

import "slices"

// The types of evidence.
const (
	GateResult         = "GateResult"
	SoDCheck           = "SoDCheckEvidence"
	Delegation         = "DelegationEvidence"
	ToolCallEvidence   = "ToolCallEvidence"
	AdapterInvocation  = "AdapterInvocationEvidence"
	BreakGlassEvidence = "BreakGlassEvidence"
	TaskCertificate    = "TaskCertificate"
)

// Evidence is what a charter has sealed with a decision or an outcome. None of it quotes an argument.
type Evidence struct {
	CharterID     string `json:"charter_id"`
	CharterHash   string `json:"charter_hash"`
	PolicyRelease string `json:"policy_release"`
	Role          string `json:"role"`
	Operation     string `json:"operation"`

	// These are the call's own words, if it has them.
	Actor       string `json:"actor,omitempty"`
	TaskID      string `json:"task_id,omitempty"`
	FlowID      string `json:"flow_id,omitempty"`
	AdapterMode string `json:"adapter_mode,omitempty"`

	Permission string   `json:"permission,omitempty"`    // the rule that allowed the call
	BreakGlass string   `json:"break_glass,omitempty"`   // the grant that it needed
	Required   []string `json:"required"`                // the types that it must have, with its outcome's
	Awaits     bool     `json:"awaits_outcome,omitzero"` // a constraint is judged on its outcome
	Items      []Item   `json:"items"`
}

// Has reports whether e, which may be nil, holds an item of that type.
func (e *Evidence) Has(itemType string) bool {
	return e != nil && slices.ContainsFunc(e.Items, func(item Item) bool { return item.Type == itemType })
}

// An Item is one piece of evidence. Its type says which of the other members it has.
type Item struct {
	Type string `json:"type"`

	// GateResult. A hook's gate is its contract's id, and it has a phase.
	ConstraintID string `json:"constraint_id,omitempty"`
	Gate         string `json:"gate,omitempty"`
	Phase        string `json:"phase,omitempty"`
	Enforcement  string `json:"enforcement,omitempty"`
	Verdict      string `json:"verdict,omitempty"` // Pass, Fail or Bypassed; also of SoDCheckEvidence
	Why          string `json:"why,omitempty"`

	// SoDCheckEvidence: the roles of the rule's pair that the actor holds in its scope, with this call.
	RuleID string   `json:"rule_id,omitempty"`
	Actor  string   `json:"actor,omitempty"`
	Roles  []string `json:"roles,omitempty"`

	// DelegationEvidence, and BreakGlassEvidence with its grant.
	From    string `json:"from,omitempty"`
	To      string `json:"to,omitempty"`
	TaskID  string `json:"task_id,omitempty"`
	GrantID string `json:"grant_id,omitempty"`

	// ToolCallEvidence and AdapterInvocationEvidence.
	DecisionID string   `json:"decision_id,omitempty"`
	Tools      []string `json:"tools,omitempty"`
	Status     string   `json:"status,omitempty"`
	ResultHash string   `json:"result_hash,omitempty"`
}

// The verdicts of an item.
const (
	Pass     = "pass"
	Fail     = "fail"
	Bypassed = "bypassed" // it would have failed, but for break-glass
)
