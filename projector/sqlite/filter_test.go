package sqlite

import (
	"strings"
	"testing"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/ledgertest"
	"github.com/writ-ledger/writ/projector"
	"github.com/writ-ledger/writ/vault"
)

// A backtest streams all history, which a sort would hold in memory; and a page must not cost more in a larger file.
func TestEachFilterSeeksInItsIndexAndNeedsNoSort(t *testing.T) {
	s, block := open(t), new(events.Block)
	for _, c := range []struct {
		filter projector.Filter
		index  string
	}{
		{projector.Filter{}, "calls_by_time"},
		{projector.Filter{Size: 9}, "calls_by_time"},
		{projector.Filter{Decision: block}, "calls_by_verdict (verdict=?"},
		{projector.Filter{ActionType: "pay"}, "calls_by_action (action_hash=? AND verdict=?"},
		{projector.Filter{AgentID: "a", Decision: block}, "calls_by_agent (agent_hash=? AND verdict=?"},
		{projector.Filter{AgentID: "a", ActionType: "pay", PolicyID: "p"}, "calls_by_agent (agent_hash=? AND verdict=?"},
		{projector.Filter{AgentID: "a", SessionID: "s", ActionType: "pay"}, "calls_by_session (session_hash=? AND verdict=?"},
		{projector.Filter{PolicyID: "p", RuleID: "r"}, "PRIMARY KEY (finding_hash=? AND verdict=?"},
		{projector.Filter{RuleID: "r", ActionType: "pay"}, "(finding_hash=? AND action_hash=? AND verdict=?"},
		{projector.Filter{Shadow: true, Decision: block}, "PRIMARY KEY (finding_hash=? AND verdict=?"},
		{projector.Filter{DecisionID: "D", AgentID: "a", Decision: block}, "calls_by_id (decision_id=?"},
	} {
		whole, window, page := c.filter, c.filter, c.filter
		window.From, window.To = 1, 9
		page.From, page.To, page.NewestFirst, page.After = 1, 9, true, &projector.Cursor{Time: 5}
		for _, f := range []projector.Filter{whole, window, page} {
			statement, args := selectCalls(f)
			rows, err := s.db.Query("EXPLAIN QUERY PLAN "+statement, args...)
			ledgertest.Must(t, err)
			plan := ""
			for rows.Next() {
				var id, parent, cost int
				var step string
				ledgertest.Must(t, rows.Scan(&id, &parent, &cost, &step))
				plan += step + "\n"
			}
			ledgertest.Must(t, rows.Err())
			sorted, unbounded := strings.Contains(plan, "B-TREE"), f.To != 0 && !strings.Contains(plan, "<")
			if !strings.Contains(plan, c.index) || f.DecisionID == "" && (sorted || unbounded) {
				t.Errorf("%+v has the plan\n%s", f, plan)
			}
		}
	}
}

func TestNamesWithOneHashAreToldApart(t *testing.T) {
	const one, other = "plumless", "buckeroo"
	if hashOf(one) != hashOf(other) || findingHash(false, one, "") != findingHash(false, other, "") {
		t.Fatal("the names no longer collide")
	}
	s, rows := open(t), new(projector.Rows)
	for i, name := range []string{one, other} {
		r := events.Record{Seq: int64(i), Findings: []events.Finding{{PolicyID: name, RuleID: name}}}
		r.AgentID, r.SessionID, r.ActionType = name, name, name
		rows.Calls = append(rows.Calls, r)
	}
	ledgertest.Must(t, s.Write(t.Context(), 0, rows, vault.Head{Size: 2}))
	for _, f := range []projector.Filter{{AgentID: one}, {SessionID: one}, {ActionType: one}, {PolicyID: one}, {RuleID: one}} {
		got := ""
		for r, err := range s.Calls(t.Context(), f) {
			ledgertest.Must(t, err)
			got += r.AgentID
		}
		if got != one {
			t.Errorf("%+v picks %q", f, got)
		}
	}
}
