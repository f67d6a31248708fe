package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/backtest"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/ballast"
	"github.com/writ-ledger/writ/internal/phrase"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/workspace"
)

func (a *app) backtestCommand() *cobra.Command {
	var request workspace.BacktestRequest
	var maxStricter, maxLooser int64
	var tools string
	var vary []string
	var asMarkdown bool
	var cmd *cobra.Command
	cmd = command("backtest [FILE...]", "Replay history to show what drafts, or a folder, would have changed", func(names []string) (err error) {
		if (len(names) == 0) == (request.PolicyID == "") {
			return usagef("give either the files of drafts, a folder or --policy")
		}
		var problems []source.Diagnostic
		switch isFolder := len(names) == 1 && a.isFolder(names[0]); {
		case request.Prune && !isFolder:
			return usagef("--prune goes with a folder")
		case tools != "" && (isFolder || len(names) == 0):
			return usagef("--tools goes with the files of drafts")
		case isFolder:
			request.Folder, problems, err = a.folder(names[0])
		default:
			request.Drafts, request.Tools, err = a.drafts(names, tools)
		}
		if err != nil {
			return err
		}
		if cmd.Flags().Changed("max-stricter") {
			request.MaxStricter = &maxStricter
		}
		if cmd.Flags().Changed("max-looser") {
			request.MaxLooser = &maxLooser
		}
		defer ballast.Hold()()
		if len(vary) > 0 {
			return a.sweep(request, vary, problems, asMarkdown)
		}
		raw, result, err := fetchPost[workspace.Backtest](a, "backtest", request)
		if err = withProblems(err, problems); err != nil {
			return err
		}
		if a.show(raw, func() { a.showBacktest(result, asMarkdown) }); len(result.Exceeded) > 0 {
			return exit(exitNo)
		}
		return nil
	})
	flags := cmd.Flags()
	flags.StringVar(&request.PolicyID, "policy", "", "replay the ratified policy with this `id`")
	addWindowFlags(cmd, &request.Window)
	addMarkdownFlag(cmd, &asMarkdown)
	flags.StringVar(&tools, "tools", "", "a `file` of tools to take for registered, though it is not yet")
	flags.StringArrayVar(&vary, "vary", nil, "try each of these values for one number: `NAME=1,2,3`, where NAME is a rule, RULE.FIELD or limits.NAME")
	flags.BoolVar(&request.Prune, "prune", false, "with a folder: take the policies that it lacks for retired")
	flags.BoolVar(&request.Alone, "alone", false, "drop the recorded findings of other policies")
	flags.StringVar(&request.SamplesOf, "samples-of", "", "list the calls of this `agent` that would change, 50 at a time")
	flags.IntVar(&request.SamplesSkip, "samples-skip", 0, "with --samples-of: pass over the first `N`")
	flags.Int64Var(&maxStricter, "max-stricter", 0, "exit 1 if more than `N` calls get stricter")
	flags.Int64Var(&maxLooser, "max-looser", 0, "exit 1 if more than `N` calls get looser")
	return cmd
}

func addWindowFlags(cmd *cobra.Command, window *workspace.Window) {
	cmd.Flags().StringVar(&window.From, "from", "", "from this `time`, date (UTC) or age, such as 30d")
	cmd.Flags().StringVar(&window.To, "to", "", "up to, and without, this `time`, date or age")
}

func periodOf(from, to events.Time) string {
	switch {
	case from != 0 && to != 0:
		return fmt.Sprintf("%s up to %s", style(from).text, style(to).text)
	case from != 0:
		return "history from " + style(from).text
	case to != 0:
		return "history up to " + style(to).text
	}
	return "all history"
}

func (a *app) showBacktest(b *workspace.Backtest, asMarkdown bool) {
	a.warn(b.Warnings)
	period := periodOf(b.From, b.To)
	if asMarkdown {
		a.out.markdown(func(m *markdown) { m.backtest(b, period) })
	} else {
		a.out.impact(cmp.Or(strings.Join(b.Policies, ", "), "The folder")+" over "+period, &b.Report, len(b.Policies) > 1)
		a.out.samples(b.Samples)
		a.out.notes(b.Notes)
	}
	for _, excess := range b.Exceeded {
		a.err.say("%s %s", red("writ:"), excess)
	}
}

// Past this many rows, the table of agents is cut short. The reply has them all.
const impactMaxRows = 40

func (p *printer) impact(title string, r *backtest.Report, severalPolicies bool) {
	p.say("%s: %s replayed, %s stricter, %s looser.", bold(title), phrase.Count(r.Replayed, "call"), changed(r.Stricter, red), changed(r.Looser, yellow))
	if r.Replayed+r.NotReplayable == 0 {
		return
	}
	p.say("")
	p.table(agentsTable(r))
	p.say("")
	p.list(rulesTable(r, severalPolicies), "No rule was replayed.")
}

func agentsTable(r *backtest.Report) *table {
	agents := newTable("AGENT", "CALLS", "STRICTER", "LOOSER", "ALLOW", "ESCALATE", "BLOCK")
	row := func(name any, calls, stricter, looser int64, before, after backtest.Split) {
		agents.add(name, calls, changed(stricter, red), changed(looser, yellow), shift(before.Allow, after.Allow), shift(before.Escalate, after.Escalate), shift(before.Block, after.Block))
	}
	for _, i := range r.Impact[:min(len(r.Impact), impactMaxRows)] {
		row(i.AgentID, i.Decisions, i.Stricter, i.Looser, i.Before, i.After)
	}
	if len(r.Impact) > impactMaxRows {
		agents.add(dim(phrase.Count(len(r.Impact)-impactMaxRows, "more agent") + ": see --json"))
	}
	if len(r.Impact) > 1 {
		row(bold("all"), r.Replayed+r.NotReplayable, r.Stricter, r.Looser, r.Before, r.After)
	}
	return agents
}

func rulesTable(r *backtest.Report, severalPolicies bool) *table {
	rules := newTable("RULE", "FIRED")
	for _, rule := range r.Rules {
		if severalPolicies {
			rule.RuleID = rule.PolicyID + "/" + rule.RuleID
		}
		rules.add(rule.RuleID, rule.Fired)
	}
	return rules
}

func changed(n int64, colour func(any) styled) styled {
	if n == 0 {
		return style(n)
	}
	return colour(n)
}

func shift(before, after int64) styled {
	s := style(after)
	if before != after {
		s.text = style(before).text + " → " + s.text
	}
	return s
}

func (p *printer) samples(samples []backtest.Sample) {
	if len(samples) > 0 {
		p.say("\n%s", bold("Some of the calls that would change"))
	}
	for _, s := range samples {
		p.say("%s  %s → %s  %s  %s %s", s.Time, s.Before, s.After, s.AgentID, s.ActionType, dim(phrase.Shorten(string(s.Arguments), 80)))
		for _, f := range s.Findings {
			p.say("    %s: %s", f.RuleID, f.Reason)
		}
	}
}

func (p *printer) notes(notes []string) {
	if len(notes) > 0 {
		p.say("")
	}
	for _, note := range notes {
		p.say("%s %s", dim("Note:"), note)
	}
}
