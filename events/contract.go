package events

// Facts are what one mandate's contracts were shown of a call.
type Facts struct {
	PolicyID string         `json:"policy_id"`
	Families []string       `json:"families"`
	Tool     []string       `json:"tool"`              // the yes-or-no facts that hold
	Session  *SessionCounts `json:"session,omitzero"`  // if a contract reads them
	Unknown  []string       `json:"unknown,omitempty"` // the constraints that failed although their rules were not false
}

// SessionCounts are over an agent session's earlier calls that went ahead. A count of files is -1
// past its limit.
type SessionCounts struct {
	Calls        int64 `json:"calls"`
	FilesRead    int   `json:"files_read"`
	FilesWritten int   `json:"files_written"`
	SecretsRead  int64 `json:"secrets_read"`
	EgressCalls  int64 `json:"egress_calls"`
	CommandsRun  int64 `json:"commands_run"`
}

// CaseSet is all that admins have put for one agent session, from now on. Its payload is that JSON object.
type CaseSet struct {
	PayloadHash Hash   `json:"payload_hash"`
	AgentID     string `json:"agent_id"`
	SessionID   string `json:"session_id"`
	By          string `json:"by"`

	Payload []byte `json:"-"`
}

// EventType implements Body.
func (*CaseSet) EventType() string { return "case.set" }

// A Case is a CaseSet at its place in the ledger.
type Case struct {
	Seq                int64
	Time               Time
	AgentID, SessionID string
	Values             string // a JSON object
}
