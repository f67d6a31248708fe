package suggest

import (
	"fmt"
	"strings"

	"github.com/writ-ledger/writ/backtest"
	"github.com/writ-ledger/writ/internal/source"
)

// YAML writes the mandate, with its evidence as comments. Given its backtest, it enters that in the rules
// and in the comments too. Users' text is quoted wherever it stands, so it cannot end a comment.
func (d *Draft) YAML(report *backtest.Report) string {
	var text strings.Builder
	say := func(format string, args ...any) { _, _ = fmt.Fprintf(&text, format+"\n", args...) }
	say("# Drafted by `writ suggest` from %s, %s to %s, with a margin of %d%%.", count(d.Learnt, "call"), moment(d.first), moment(d.last), d.options.Margin)
	say("# It says what was done, not what should be: read it before you ratify it.")
	if report != nil {
		fired := map[string]int64{}
		for _, r := range report.Rules {
			fired[r.RuleID] = r.Fired
		}
		for _, r := range d.Rules {
			r.Fired = fired[r.RuleID]
		}
		say("# Backtest: %s replayed, %d stricter, %d looser.", count(report.Replayed, "call"), report.Stricter, report.Looser)
	}
	for _, w := range d.Warnings {
		say("# Not taken for normal: %s", w.Message)
	}
	for _, note := range d.Notes {
		say("# Note: %s", note)
	}

	say("id: %s", source.FlowText(d.options.ID))
	say("description: Stays close to what these agents have done before.")
	governed := func(key string, names []string) {
		if len(names) > 0 {
			say("%s:", key)
		}
		for _, name := range names {
			say("  - %s", source.FlowText(name))
		}
	}
	governed("agents", d.options.Agents)
	governed("departments", d.options.Departments)

	var lists, constraints, rules strings.Builder
	for _, r := range d.Rules {
		if r.list == "" {
			rules.WriteString(d.entry(r, report != nil))
		} else {
			lists.WriteString("  " + r.list + "\n")
			constraints.WriteString(d.entry(r, report != nil))
		}
	}
	if lists.Len() > 0 {
		say("\nlimits:\n%spacks:\n  - name: suggested\n    contracts:\n      - id: tools", &lists)
		say("        description: Only the tools that have been used are called.\n        constraints:\n%s", strings.TrimRight(constraints.String(), "\n"))
	}
	if rules.Len() > 0 {
		say("\nrules:\n%s", strings.TrimRight(rules.String(), "\n"))
	}
	return text.String()
}

// entry writes a rule, or a constraint, as an item of its list.
func (d *Draft) entry(r *Rule, backtested bool) string {
	indent, lines := "  ", []string{"# " + r.Evidence}
	if backtested {
		lines[0] += " Fires on " + count(r.Fired, "recorded call") + "."
	}
	if id, isConstraint := strings.CutPrefix(r.RuleID, "tools/"); isConstraint {
		indent = "          "
		lines = append(lines, "- id: "+source.FlowText(id), "  rule: "+r.conditions, "  on_fail: "+strings.ToUpper(d.options.Verdict.String()), "  reason: This tool has not been used here before.")
	} else {
		lines = append(lines, fmt.Sprintf("- {id: %s, %s, decision: %s,", source.FlowText(r.RuleID), r.head, d.options.Verdict), "   conditions: "+r.conditions+"}")
	}
	return indent + strings.Join(lines, "\n"+indent) + "\n\n"
}
