package console

import (
	"slices"

	"github.com/writ-ledger/writ/backtest"
	"github.com/writ-ledger/writ/internal/limit"
)

// An impact is a backtest's report, laid out by agent.
type impact struct {
	*backtest.Report
	Rows, Charted []impactRow
	Changed       int   // agents
	AtLeast       bool  // more may have changed
	LeftOut       int   // rows
	Most          int64 // calls of a charted agent
	MostFired     int64
	Listable      bool // all of an agent's changed calls can be asked for
}

type impactRow struct {
	backtest.Impact
	Changed int64
	Samples []backtest.Sample
}

const chartRows = 8

// changedIn counts the rows that have a change, which come first.
func changedIn(rows []backtest.Impact) int {
	if i := slices.IndexFunc(rows, func(r backtest.Impact) bool { return r.Stricter+r.Looser == 0 }); i >= 0 {
		return i
	}
	return len(rows)
}

func impactOf(report *backtest.Report, rows []backtest.Impact) *impact {
	rows = rows[:min(len(rows), limit.ImpactMaxRows)]
	m, samples := &impact{Report: report, Changed: changedIn(report.Impact), LeftOut: len(report.Impact) - len(rows)}, map[string][]backtest.Sample{}
	for _, s := range report.Samples {
		samples[s.AgentID] = append(samples[s.AgentID], s)
	}
	for _, r := range rows {
		row := impactRow{r, r.Stricter + r.Looser, samples[r.AgentID]}
		if m.Rows = append(m.Rows, row); len(m.Charted) < chartRows && r.Decisions > 0 {
			m.Charted, m.Most = append(m.Charted, row), max(m.Most, totalOf(r.Before))
		}
	}
	for _, r := range report.Rules {
		m.MostFired = max(m.MostFired, r.Fired)
	}
	return m
}

func changedCalls(v *visit, s *subject) error {
	agent, skip := v.get("agent"), v.number("skip")
	s.request.SamplesOf, s.request.SamplesSkip = agent, skip
	b, err := v.workspace.Backtest(v.ctx, v.caller, s.request)
	if err != nil {
		return err
	}
	d := data{"Title": "Calls that would change", "Subject": s, "Window": v.windowField(""), "Agent": agent, "Samples": b.Samples, "First": skip + 1, "Last": skip + len(b.Samples), "Total": 0}
	if i := slices.IndexFunc(b.Impact, func(r backtest.Impact) bool { return r.AgentID == agent }); i >= 0 {
		total := int(b.Impact[i].Stricter + b.Impact[i].Looser)
		d["Total"], d["More"], d["Earlier"] = total, skip+len(b.Samples) < total, max(skip-limit.PageMaxSamples, 0)
	}
	return v.show("calls", d)
}
