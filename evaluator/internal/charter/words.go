package charter

import "github.com/writ-ledger/writ/events"

// spanWords are the spans that a charter may require.
var spanWords = []string{
	"governance.session", "governance.operation", "governance.flow",
	"gate.evaluate", "gate.justify", "gate.bypass",
	"breakglass.open", "breakglass.expire", "breakglass.close", "breakglass.notify",
	"evidence.emit", "evidence.verify",
	"certificate.state", "certificate.mint", "certificate.verify",
	"permit.issue", "permit.consume", "permit.revoke",
	"charter.load", "charter.evaluate", "charter.violation",
	"sod.check", "registry.lookup", "policy.resolve",
}

// stampWords are the attributes that a charter may have put on its spans.
var stampWords = []string{
	"charter_id", "charter_hash", "policy_release", "agent_id", "role", "actor_id", "session_id",
	"task_id", "flow_id", "operation", "model", "tenant", "adapter_mode", "decision_id",
}

// evidenceWords are the types of evidence that a charter may require.
var evidenceWords = []string{
	events.GateResult, events.SoDCheck, events.Delegation, events.ToolCallEvidence,
	events.AdapterInvocation, events.BreakGlassEvidence, events.TaskCertificate,
}

const dslVersion = "0.1"

var (
	kindWords     = []string{"agent_charter", "session_charter"}
	gateWords     = []string{InRegistry, UnderPrefix, Independent, NoDirectTool, ValidInput, BoundaryOnly}
	conflictWords = []string{"transaction_dual_control", "record_custody", "audit_independence", "approval_chain", "access_control"}
	rankWords     = []string{"resource", "role", "tenant", "global"} // the most specific first
	eventWords    = []string{"request", "open", "expire", "close"}
	pastWords     = []string{"requested", "opened", "expired", "closed"} // in the order of eventWords
	knownActions  = []string{ToolCall, Delegate, Mint, Emit}
)
