package api

import (
	"net/http"
	"reflect"

	"github.com/writ-ledger/writ/internal/workspace"
)

// Who may use a route, besides an admin.
var (
	agents            = []workspace.Role{workspace.Agent}
	auditors          = []workspace.Role{workspace.Auditor}
	agentsAndAuditors = []workspace.Role{workspace.Agent, workspace.Auditor}
	actors            = []workspace.Role{workspace.Agent, workspace.Approver}
	approvers         = []workspace.Role{workspace.Approver}
	overseers         = []workspace.Role{workspace.Approver, workspace.Auditor}
	anyRole           = []workspace.Role{workspace.Agent, workspace.Approver, workspace.Auditor}
	adminsAlone       []workspace.Role
)

func routes() []route {
	type ws = workspace.Workspace
	register := route{
		method: http.MethodPost, path: Prefix + "tools", id: "registerTools", summary: "Register tools; an unchanged schema is a no-op", roles: agents, handle: registerTools,
		query: reflect.TypeFor[RegisterQuery](), body: reflect.TypeFor[toolsBody](), reply: reflect.TypeFor[workspace.Registered](),
	}
	alias := register
	alias.path, alias.id = "/api/sentinel/enforcement/tools", "registerToolsBySentinelPath"

	return []route{
		{
			method: http.MethodPost, path: Prefix + "intercept", id: "intercept", summary: "Decide one call; every verdict is a 200", roles: agents, hot: true, handle: intercept,
			body: reflect.TypeFor[callBody](), reply: reflect.TypeFor[workspace.Answer](),
		},
		{
			method: http.MethodPost, path: Prefix + "intercept/batch", id: "interceptBatch", summary: "Decide up to 1,000 calls, in their order", roles: agents, hot: true, handle: interceptBatch,
			body: reflect.TypeFor[Batch](), reply: reflect.TypeFor[Answers](),
		},
		{
			method: http.MethodPost, path: evaluationPath, id: "accessEvaluation", summary: "Decide one call, in AuthZEN's form", roles: agents, hot: true, authzen: true, handle: evaluation,
			body: reflect.TypeFor[accessRequest](), reply: reflect.TypeFor[accessDecision](),
		},
		{
			method: http.MethodPost, path: evaluationsPath, id: "accessEvaluations", summary: "Decide up to 1,000 calls, in AuthZEN's form", roles: agents, hot: true, authzen: true, handle: evaluations,
			body: reflect.TypeFor[accessRequests](), reply: reflect.TypeFor[accessDecisions](),
		},
		post("preflight", "preflight", "Show how a plan would go, and write nothing", agentsAndAuditors, preflight).heated(),
		post("reportOutcome", "decisions/{id}/outcome", "Seal what the tool did with a call that went ahead", agents, report).heated(),

		get("listEscalations", "escalations", "List escalations, oldest first; an agent's key sees only its own", anyRole, using((*ws).Escalations)),
		get("showEscalation", "escalations/{id}", "Show an escalated call, and why it stopped", anyRole, byID((*ws).Escalation)),
		get("escalationStatus", "escalations/{id}/status", "Get an escalation's status, or wait for it to change", anyRole, escalationStatus),
		get("escalationSession", "escalations/{id}/session", "List the calls that led up to an escalation, newest first", overseers, byID((*ws).EscalationSession)),
		post("resolveEscalation", "escalations/{id}/resolve", "Approve or reject an escalated call", approvers, about((*ws).Resolve)),

		get("listBreakGlass", "break-glass", "List the requests and grants that have not ended; an agent's key sees only its own", anyRole, plain((*ws).Grants)),
		post("requestBreakGlass", "break-glass", "Ask for a charter's emergency tools, for one agent and task", agents, using((*ws).RequestBreakGlass)),
		post("openBreakGlass", "break-glass/{id}/open", "Attest a request, with a key that holds the charter's approver role", actors, about((*ws).OpenBreakGlass)),
		post("closeBreakGlass", "break-glass/{id}/close", "End a grant early, or turn a request down", actors, about((*ws).CloseBreakGlass)),
		post("mintCertificate", "certificates", "Certify a task; 409 says what its evidence lacks", actors, using((*ws).Mint)),
		get("showCertificate", "certificates/{id}", "Get a certificate that verifies offline", overseers, byID((*ws).Certificate)),
		get("audit", "audit", "Tell a session's story, and check it against its charter", auditors, using((*ws).Audit)),

		register, alias,
		get("listTools", "tools", "List the current schemas", agentsAndAuditors, plain((*ws).Tools)),
		get("showTool", "tools/{name}", "Show a tool's schema, paths and versions", agentsAndAuditors, showTool),

		get("listAgents", "agents", "List the agents", auditors, plain((*ws).Agents)),
		post("setAgent", "agents", "Put an agent in exactly these departments", adminsAlone, creating((*workspace.AgentRequest).Check, (*ws).SetAgent)),
		get("showCase", "case", "Show what has been put for an agent session", auditors, using((*ws).Case)),
		post("setCase", "case", "Put what contracts read as case, for one agent session", adminsAlone, creating((*workspace.CaseRequest).Check, (*ws).SetCase)),

		post("validate", "validate", "Compile a draft, and report every error at once", auditors, validate),
		post("compile", "compile", "Get a draft's normal form, with its packs written in", auditors, compile),
		post("sealCharter", "charters/seal", "Check a charter, and get its text with its true hash", auditors, sealCharter),
		post("test", "test", "Run a scenario; a failed step is still a 200", auditors, test),
		post("generateTests", "test/generate", "Write a scenario from a draft's rules", auditors, drafting((*ws).Generate)),
		post("probe", "probe", "Try the ways round a draft; a gap is still a 200", auditors, drafting((*ws).Probe)),
		post("diff", "diff", "Say what a draft changes, and which way", auditors, drafting((*ws).Diff)),
		post("backtest", "backtest", "Replay history under drafts", auditors, using((*ws).Backtest)),
		post("sweep", "backtest/sweep", "Replay history for each of several values of one number", auditors, using((*ws).Sweep)),
		post("suggest", "suggest", "Draft a mandate from history", auditors, using((*ws).Suggest)),
		// The next two are not for agents: each spends the operator's model, and an agent has pre-flight.
		post("author", "author", "Have a model draft a policy, and check it; nothing is written", auditors, draftByModel),
		post("ask", "ask", "Have a model turn a question into a call, and show its pre-flight", auditors, using((*ws).Ask)),
		post("ratify", "policies", "Ratify a draft or a proposal; or preview or propose that", adminsAlone, ratify),
		post("previewApply", "apply/preview", "Show what applying a folder would change, and write nothing", auditors, previewApply),
		post("apply", "apply", "Apply a folder's tools, departments and policies, all or nothing", adminsAlone, apply),
		get("listPolicies", "policies", "List the policies in force", auditors, using((*ws).Policies)),
		get("showPolicy", "policies/{id}", "Show a policy with its sealed difference and impact", auditors, about((*ws).Policy)),
		get("ratification", "policies/{id}/receipt", "Get a receipt for its ratification, which verifies offline", auditors, about((*ws).Ratification)),
		get("shadowReport", "policies/{id}/shadow", "Report what the shadow version would have changed", auditors, about((*ws).ShadowReport)),
		post("pause", "policies/{id}/pause", "Block every call that a policy governs", adminsAlone, byID((*ws).Pause)),
		post("resume", "policies/{id}/resume", "Lift a pause", adminsAlone, byID((*ws).Resume)),
		post("retire", "policies/{id}/retire", "Take a policy out of force", adminsAlone, about((*ws).Retire)),
		get("listProposals", "proposals", "List the changes that wait for a second key", auditors, plain((*ws).Proposals)),
		get("showProposal", "proposals/{id}", "Get the normal form that an open proposal offers", auditors, byID((*ws).Proposed)),
		post("withdrawProposal", "proposals/{id}/withdraw", "Close a proposal", adminsAlone, byID((*ws).Withdraw)),
		post("setSecondKey", "second-key", "Require that one key proposes and another ratifies", adminsAlone, using((*ws).SetSecondKey)),
		get("budgets", "budgets", "Show how full each collective limit is now", auditors, plain((*ws).Budgets)),
		get("status", "status", "Show the workspace at a glance", auditors, plain((*ws).Status)),

		get("activity", "activity", "Count the recent calls by step, agent and rule", auditors, using((*ws).Activity)),
		get("listDecisions", "decisions", "List decisions, newest first", auditors, using((*ws).Decisions)),
		get("receipt", "decisions/{id}", "Get a receipt that verifies offline", auditors, byID((*ws).Receipt)),
		{
			method: http.MethodPost, path: Prefix + "import", id: "import", summary: "Import past calls; with Accept: " + StreamType + ", lines of progress come before the reply", handle: importCalls,
			query: reflect.TypeFor[workspace.ImportRequest](), bodyTypes: []string{StreamType, "text/csv"}, reply: reflect.TypeFor[workspace.Imported](), replyTypes: []string{StreamType},
		},
		{
			method: http.MethodGet, path: Prefix + "export", id: "export", summary: "Export evidence as a zip archive or, with Accept: " + PartsType + ", a part for each file", roles: auditors, handle: export,
			query: reflect.TypeFor[workspace.ExportRequest](), replyTypes: []string{archiveType, PartsType},
		},
		get("verify", "verify", "Verify the ledger from its first event; 409 names the first bad one", auditors, verify),
		get("vaultKey", "vault/key", "Get the verifier key", auditors, vaultKey),
		get("checkpoint", "vault/checkpoint", "Get a signed checkpoint of the head", auditors, plain((*ws).Checkpoint)),
		get("consistency", "vault/consistency", "Prove that a later checkpoint extends an earlier one", auditors, using((*ws).Consistency)),
		post("rotateKey", "vault/rotate", "Hand the log over to another signing key", adminsAlone, using((*ws).Rotate)),

		get("listKeys", "keys", "List the API keys, without their secrets", auditors, plain((*ws).Keys)),
		post("createKey", "keys", "Make an API key, which is shown this once", adminsAlone, creating((*workspace.KeyRequest).Check, (*ws).CreateKey)),
		post("revokeKey", "keys/{id}/revoke", "End an API key", adminsAlone, byID((*ws).RevokeKey)),
		post("resetClock", "clock/reset", "Let event time go back to the server's clock", adminsAlone, plain((*ws).ResetClock)),
		post("resetIntake", "intake/reset", "Read the topic of actions from its start, since it was made anew", adminsAlone, plain((*ws).ResetIntake)),
		post("skipIntake", "intake/skip", "Pass over records that were answered before a restore", adminsAlone, using((*ws).SkipIntake)),
		{
			method: http.MethodGet, path: "/metrics", id: "metrics", summary: "Get this node's metrics for the key's workspace, for Prometheus", roles: auditors, handle: metrics,
			replyTypes: []string{"text/plain"},
		},
	}
}
