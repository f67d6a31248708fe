package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/backtest"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/phrase"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/workspace"
)

func addMarkdownFlag(cmd *cobra.Command, on *bool) {
	cmd.Flags().BoolVar(on, "markdown", false, "print the report as Markdown, for a comment on a pull request")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if asJSON, _ := cmd.Flags().GetBool("json"); asJSON && *on {
			return usagef("give --json or --markdown, not both")
		}
		return nil
	}
}

// A markdown is a report for a pull request. Whatever a user or an agent wrote stands in it as code,
// the one place where GitHub makes no link, mention or HTML of it. No argument of a call stands in it.
type markdown struct {
	text strings.Builder
	cut  bool
}

// Each part is bounded, so that one long part leaves room for the others.
const (
	markdownMaxRows  = 50
	markdownMaxRunes = 300 // of a cell or a line
	markdownCut      = "\nThe report is cut short here, to fit in a comment. `--json` has all of it.\n"
)

func (p *printer) markdown(write func(*markdown)) {
	m := new(markdown)
	write(m)
	_, _ = p.Write([]byte(m.text.String())) // Write keeps the error
}

// block adds lines between two others. Past the limit it adds the last line alone, to leave nothing open.
func (m *markdown) block(first string, lines []string, last string) {
	if m.cut {
		return
	}
	if m.text.Len() > 0 {
		first = "\n" + first
	}
	room := limit.MarkdownMaxBytes - len(last) - len(markdownCut)
	for i, line := range append([]string{first}, lines...) {
		if m.cut = m.text.Len()+len(line)+1 > room; m.cut {
			if i == 0 {
				last = ""
			}
			last += markdownCut
			break
		}
		m.text.WriteString(line + "\n")
	}
	m.text.WriteString(last)
}

// say takes only Writ's own words, and what code returns.
func (m *markdown) say(format string, args ...any) { m.block(fmt.Sprintf(format, args...), nil, "") }

// code makes a span of text. Style has taken out the line breaks, which would end it.
func code(v any) string {
	text, ticks := phrase.Shorten(style(v).text, markdownMaxRunes), "`"
	for strings.Contains(text, ticks) {
		ticks += "`"
	}
	if len(ticks) > 1 || text == "" || strings.TrimSpace(text) != text {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

// fenced takes lines that begin with Writ's own words, so that none can close the fence.
func (m *markdown) fenced(language string, lines []string) {
	shown := make([]string, min(len(lines), markdownMaxRows))
	for i := range shown {
		shown[i] = phrase.Shorten(style(lines[i]).text, markdownMaxRunes)
	}
	if len(lines) > len(shown) {
		shown = append(shown, "… and "+phrase.Count(len(lines)-len(shown), "more line"))
	}
	if len(lines) > 0 {
		m.block("```"+language, shown, "```\n")
	}
}

func (m *markdown) table(t *table) {
	if len(t.rows) == 0 {
		return
	}
	header, rule := "|", "|"
	for i, name := range t.header {
		header += " " + name.text[:1] + strings.ToLower(name.text[1:]) + " |"
		rule += map[bool]string{true: "--:|", false: "---|"}[t.rows[0][i].number]
	}
	var lines []string
	for _, row := range t.rows[:min(len(t.rows), markdownMaxRows)] {
		line := "|"
		for _, cell := range row {
			if !cell.number {
				cell.text = strings.ReplaceAll(code(cell), "|", `\|`)
			}
			line += " " + cell.text + " |"
		}
		lines = append(lines, line)
	}
	if len(t.rows) > len(lines) {
		lines = append(lines, "| … and "+phrase.Count(len(t.rows)-len(lines), "more row")+" |")
	}
	m.block(header+"\n"+rule, lines, "")
}

func (m *markdown) headline(period string, r *backtest.Report) {
	m.say("Over %s: %s replayed, **%s stricter**, **%s looser**.", period, phrase.Count(r.Replayed, "call"), style(r.Stricter).text, style(r.Looser).text)
}

func (m *markdown) impact(r *backtest.Report) {
	if r.Replayed+r.NotReplayable == 0 {
		return
	}
	m.table(agentsTable(r))
	m.table(rulesTable(r, true))
	// A finding's reason is left out too: that of a limit can hold a sum of arguments.
	samples := newTable("TIME", "AGENT", "TOOL", "VERDICT", "RULES", "DECISION")
	for _, s := range r.Samples {
		rules := []string{"none"}
		for i, f := range s.Findings {
			rules = append(rules[:i], f.RuleID)
		}
		samples.add(s.Time, s.AgentID, s.ActionType, s.Before.String()+" → "+s.After.String(), strings.Join(rules, ", "), s.DecisionID)
	}
	if len(r.Samples) > 0 {
		m.say("Some of the calls that would change. `writ receipt` shows one by its decision.")
	}
	m.table(samples)
}

func (m *markdown) remarks(warnings []source.Diagnostic, notes []string) {
	var lines []string
	for _, d := range warnings {
		lines = append(lines, "Warning: "+d.String())
	}
	for _, note := range notes {
		lines = append(lines, "Note: "+note)
	}
	m.fenced("text", lines)
}

func (m *markdown) backtest(b *workspace.Backtest, period string) {
	if len(b.Policies) == 0 {
		m.say("### Impact of the folder")
	} else {
		m.say("### Impact of %s", code(strings.Join(b.Policies, ", ")))
	}
	m.headline(period, &b.Report)
	for _, excess := range b.Exceeded {
		m.say("**Too many calls change:** %s", code(excess))
	}
	m.remarks(b.Warnings, b.Notes)
	m.impact(&b.Report)
}

// application puts what matters most first, since the end may be cut off.
func (m *markdown) application(r *workspace.Application) {
	m.say("### Policy changes")
	m.say("%s", outcomeOf(r))
	if r.Changed {
		m.headline("the last 30 days, all together", r.Impact)
		m.table(changesOf(r))
	}
	m.remarks(r.Warnings, notesOf(r))
	for _, p := range slices.DeleteFunc(slices.Clone(r.Policies), func(p workspace.Ratification) bool { return !p.Changed }) {
		m.say("#### %s, version %d: %s stricter, %s looser", code(phrase.Title(p.PolicyID, p.Shadow)), p.Version, style(p.Impact.Stricter).text, style(p.Impact.Looser).text)
		var lines []string
		for _, c := range p.Diff {
			lines = append(lines, strings.Replace(signs[c.Kind], "~", "!", 1)+" "+c.Effect+": "+c.Summary)
		}
		m.fenced("diff", lines)
		m.fenced("text", checkLines(p.Tests, p.Probes))
	}
	if r.Changed && r.Impact.Replayed > 0 {
		m.say("#### All together")
		m.impact(r.Impact)
	}
}
