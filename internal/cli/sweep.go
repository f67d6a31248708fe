package cli

import (
	"slices"
	"strings"

	"github.com/writ-ledger/writ/backtest"
	"github.com/writ-ledger/writ/internal/phrase"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/threshold"
	"github.com/writ-ledger/writ/internal/workspace"
)

// sweep is backtest with --vary. problems are those of a folder.
func (a *app) sweep(base workspace.BacktestRequest, vary []string, problems []source.Diagnostic, asMarkdown bool) error {
	switch {
	case len(vary) > 1:
		return usagef("a sweep varies one number: give --vary once")
	case asMarkdown:
		return usagef("--markdown reports on one version, so it does not go with --vary")
	}
	name, values, err := threshold.Split(vary[0])
	if err != nil {
		return usagef("--vary: %s", err)
	}
	request := workspace.SweepRequest{BacktestRequest: base, Vary: name}
	for _, v := range values {
		request.Values = append(request.Values, []byte(v.String()))
	}
	raw, result, err := fetchPost[workspace.Sweep](a, "backtest/sweep", request)
	if err = withProblems(err, problems); err != nil {
		return err
	}
	a.show(raw, func() { a.showSweep(result) })
	if slices.ContainsFunc(result.Rows, func(row workspace.SweepRow) bool { return len(row.Exceeded) > 0 }) {
		return exit(exitNo)
	}
	return nil
}

func (a *app) showSweep(s *workspace.Sweep) {
	a.warn(s.Warnings)
	var most, calls int64
	var notes []string
	for _, row := range s.Rows {
		most, calls = max(most, row.Stricter+row.Looser), row.Replayed
		notes = append(notes, slices.DeleteFunc(slices.Clone(row.Notes), func(note string) bool { return slices.Contains(notes, note) })...)
	}
	a.out.say("%s: %s replayed for each value of %s, which is now %s.", bold(strings.Join(s.Policies, ", ")+" over "+periodOf(s.From, s.To)), phrase.Count(calls, "call"), s.Vary, s.Current)
	rows := newTable("VALUE", "STRICTER", "LOOSER", "ALLOW", "ESCALATE", "BLOCK", "AGENTS", "FIRED", "CHANGED")
	for _, row := range s.Rows {
		agents := 0
		for _, i := range row.Impact {
			agents += int(min(i.Stricter+i.Looser, 1))
		}
		var fired any = ""
		if i := slices.IndexFunc(row.Rules, func(r backtest.Rule) bool { return r.PolicyID == s.PolicyID && r.RuleID == s.RuleID }); i >= 0 {
			fired = row.Rules[i].Fired
		}
		chart := cells("█", row.Stricter, most) + cells("░", row.Looser, most)
		rows.add(styled{text: row.Value.String(), number: true}, changed(row.Stricter, red), changed(row.Looser, yellow), row.After.Allow, row.After.Escalate, row.After.Block, agents, fired, chart)
	}
	if calls > 0 {
		a.out.say("")
		a.out.table(rows)
	}
	a.out.notes(notes)
	for _, row := range s.Rows {
		for _, excess := range row.Exceeded {
			a.err.say("%s with %s, %s", red("writ:"), row.Value, excess)
		}
	}
}

const chartMaxCells = 20

// cells draws a bar of the chart. It rounds up, so that only zero has none.
func cells(cell string, n, most int64) string {
	if n == 0 {
		return ""
	}
	return strings.Repeat(cell, int((n*chartMaxCells+most-1)/most))
}
