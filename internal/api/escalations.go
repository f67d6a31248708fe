package api

import (
	"time"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/workspace"
)

// A StatusQuery makes a long poll.
type StatusQuery struct {
	Wait int `json:"wait,omitzero" jsonschema:"Up to 60 seconds for which to hold the reply while the escalation is pending"`
}

func escalationStatus(x *exchange, q StatusQuery) (*workspace.EscalationStatus, error) {
	w, err := x.open()
	if err != nil {
		return nil, err
	}
	return w.AwaitEscalation(x.ctx, x.caller, x.PathValue("id"), time.Duration(min(max(q.Wait, -1), int(limit.StatusMaxWait.Seconds())+1))*time.Second)
}

func report(x *exchange, r workspace.Report) (*workspace.Reported, error) {
	w, err := x.open()
	switch {
	case err != nil:
		return nil, err
	case x.staysHere():
		return w.Report(x.ctx, x.caller, x.PathValue("id"), r)
	}
	return x.host.Report(x.ctx, w, x.caller, x.key(), x.PathValue("id"), r)
}
