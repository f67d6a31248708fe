package writ

// Fields are what a charter reads of a call, beside its agent, tool and session. All are optional here;
// a charter blocks a call that lacks one which it needs.
type Fields struct {
	Operation   string `json:"operation,omitempty"` // by default tool_call
	Resource    string `json:"resource,omitempty"`  // by default the argument path or file_path
	Model       string `json:"model,omitempty"`
	TaskID      string `json:"task_id,omitempty"`
	BranchID    string `json:"branch_id,omitempty"`
	ActorID     string `json:"actor_id,omitempty"`
	FlowID      string `json:"flow_id,omitempty"`
	Tenant      string `json:"tenant,omitempty"`
	URL         string `json:"url,omitempty"`
	MCPEndpoint string `json:"mcp_endpoint,omitempty"`
	AdapterMode string `json:"adapter_mode,omitempty"`
}
