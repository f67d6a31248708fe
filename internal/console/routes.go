package console

import "github.com/writ-ledger/writ/internal/fault"

type route struct {
	pattern   string // a method, and a path below Root
	operation string // of the API: its roles are the page's
	handle    func(*visit) error
}

const (
	anyone   = ""                // needs no sign-in
	everyone = "listEscalations" // who can sign in
)

// Names that people choose stand in the query, where any text is safe.
func routes() []route {
	return []route{
		{"GET sign-in", anyone, signInPage},
		{"POST sign-in", anyone, signIn},
		{"POST sign-out", everyone, signOut},
		{"GET {$}", everyone, overview},

		{"GET charter", "listPolicies", charter},
		{"GET policy", "showPolicy", policy},
		{"GET policy/receipt", "ratification", ratificationFile},
		{"POST policy/pause", "pause", pause},
		{"POST policy/resume", "resume", resume},
		{"POST policy/retire", "retire", retire},
		{"POST policy/shadow", "shadowReport", shadowReport},
		{"POST proposal/withdraw", "withdrawProposal", withdraw},
		{"GET ask", "ask", askPage},
		{"POST ask", "ask", ask},
		{"POST ask/call", "preflight", preflight},
		{"GET tool", "showTool", tool},
		{"GET tools/register", "registerTools", registerPage},
		{"POST tools/register", "registerTools", register},

		{"GET wizard", "suggest", wizard},
		{"POST wizard/describe", "author", describe},
		{"POST wizard/suggest", "suggest", suggest},
		{"POST wizard/paste", "compile", paste},
		{"GET build", "validate", build},
		{"POST build", "validate", edit},
		{"POST build/yaml", "validate", draftFile},
		{"POST backtest", "backtest", about(backtestPage)},
		{"POST backtest/calls", "backtest", about(changedCalls)},
		{"POST backtest/sweep", "sweep", about(sweepPage)},
		{"POST backtest/tests", "generateTests", about(testsFile)},
		{"POST ratify", "ratify", about(ratify)},

		{"GET decisions", "listDecisions", decisions},
		{"GET session", "listDecisions", session},
		{"GET decisions/{id}", "receipt", receipt},
		{"GET decisions/{id}/receipt.json", "receipt", receiptFile},
		{"GET escalations", "listEscalations", escalations},
		{"GET escalations/{id}", "escalationSession", escalation},
		{"POST escalations/{id}", "resolveEscalation", resolve},

		{"GET agents", "listAgents", agents},
		{"POST agents", "setAgent", setAgent},
		{"GET keys", "listKeys", keys},
		{"POST keys", "createKey", createKey},
		{"POST keys/{id}/revoke", "revokeKey", revokeKey},
		{"GET exports", "checkpoint", exports},
		{"GET exports/checkpoint", "checkpoint", checkpointFile},
		{"POST exports", "export", export},
		{"POST exports/verify", "verify", verify},

		{"", everyone, func(*visit) error { return fault.NotFound.Errorf("there is no such page") }},
	}
}
