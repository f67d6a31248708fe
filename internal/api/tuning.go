package api

import "github.com/writ-ledger/writ/internal/workspace"

func tuningRoutes() []route {
	return []route{
		post("sweep", "backtest/sweep", "Replay history for each of several values of one number", auditors, using((*workspace.Workspace).Sweep)),
		post("suggest", "suggest", "Draft a mandate from history", auditors, using((*workspace.Workspace).Suggest)),
	}
}
