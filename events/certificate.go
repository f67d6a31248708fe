package events

// CertificateMinted says that a task's evidence was complete, and names all of it.
type CertificateMinted struct {
	TaskID        string `json:"task_id"`
	CharterID     string `json:"charter_id"`
	CharterHash   string `json:"charter_hash"`
	PolicyRelease string `json:"policy_release"`

	Degraded bool             `json:"degraded"` // break-glass was opened for the task
	Grants   []CertifiedGrant `json:"break_glass"`
	Calls    []CertifiedCall  `json:"calls"` // all that went ahead, in order
	Gates    []Item           `json:"gates"` // those on minting itself

	// A person's reason for minting although a soft gate has failed where no call could be escalated.
	Justification string `json:"justification,omitempty"`
	By            string `json:"by"`
}

// A Ref names a sealed event.
type Ref struct {
	Seq  int64  `json:"seq"`
	ID   string `json:"id"`
	Hash Hash   `json:"hash"`
}

// A CertifiedGrant is the event that opened one.
type CertifiedGrant struct {
	Opened   Ref    `json:"opened"`
	GrantID  string `json:"grant_id"`
	AgentID  string `json:"agent_id"`
	Approver string `json:"approver"`
	Reason   string `json:"reason"`
}

// A CertifiedCall is a decision and its outcome.
type CertifiedCall struct {
	Decision    Ref      `json:"decision"`
	Outcome     *Ref     `json:"outcome,omitzero"`
	AgentID     string   `json:"agent_id"`
	Role        string   `json:"role"`
	Actor       string   `json:"actor,omitempty"`
	ActionType  string   `json:"action_type"`
	Status      string   `json:"status,omitempty"`
	Evidence    []string `json:"evidence"`               // the types that the two hold
	Failed      []string `json:"failed,omitempty"`       // constraints that failed, and did not stop it
	ApprovedBy  string   `json:"approved_by,omitempty"`  // who let it go ahead after an escalation
	HandedOver  bool     `json:"handed_over,omitzero"`   // it was escalated to its caller's own user, whose answer Writ does not hear
	CharterHash string   `json:"charter_hash,omitempty"` // of the version that judged it, if that is not the certificate's
	BreakGlass  string   `json:"break_glass,omitempty"`  // the grant that it needed
	Boundary    bool     `json:"boundary_only,omitzero"` // it ran an adapter, of whose inner tools nothing is claimed
}

// EventType implements Body.
func (*CertificateMinted) EventType() string { return "certificate.minted" }
