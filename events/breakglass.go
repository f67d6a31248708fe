package events

// Emergency says which agent and task a break-glass event is about, and who is to hear of it.
type Emergency struct {
	CharterID string   `json:"charter_id"`
	AgentID   string   `json:"agent_id"`
	TaskID    string   `json:"task_id"`
	Reason    string   `json:"reason"`
	Notify    []string `json:"notify"` // the charter's targets for this event
	By        string   `json:"by"`     // empty for an expiry
}

// BreakGlassRequested asks for a grant, whose id is this event's.
type BreakGlassRequested struct {
	Emergency
	Role string `json:"role"`
}

// BreakGlassOpened is another role's attestation. The grant holds from this event on.
type BreakGlassOpened struct {
	GrantID string `json:"grant_id"`
	Emergency
	Approver     string   `json:"approver"`
	ApproverRole string   `json:"approver_role"`
	Tools        []string `json:"tools"`
	Seconds      int64    `json:"seconds"`
}

// BreakGlassClosed ends a grant, or a request that was never opened. One that has expired was of no
// use from its deadline on, however late this is sealed.
type BreakGlassClosed struct {
	GrantID string `json:"grant_id"`
	Emergency
	Expired bool `json:"expired"`
}

// EventType implements Body.
func (*BreakGlassRequested) EventType() string { return "breakglass.requested" }

// EventType implements Body.
func (*BreakGlassOpened) EventType() string { return "breakglass.opened" }

// EventType implements Body.
func (*BreakGlassClosed) EventType() string { return "breakglass.closed" }
