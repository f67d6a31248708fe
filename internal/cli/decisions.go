package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/client"
	"github.com/writ-ledger/writ/internal/phrase"
	"github.com/writ-ledger/writ/internal/workspace"
	"github.com/writ-ledger/writ/vault"
)

func (a *app) decisionsCommand() *cobra.Command {
	var filter workspace.DecisionFilter
	cmd := command("decisions", "List decisions, newest first", func([]string) error {
		if filter.Limit < 1 {
			return usagef("--limit must be at least 1")
		}
		return get(a, "decisions", filter, a.showDecisions)
	})
	flags := cmd.Flags()
	flags.StringVar(&filter.AgentID, "agent", "", "of this `agent`")
	flags.StringVar(&filter.SessionID, "session", "", "in this agent `session`")
	flags.StringVar(&filter.ActionType, "action", "", "of this action `type`")
	flags.StringVar(&filter.Decision, "decision", "", "with this `verdict`: allow, escalate or block")
	flags.StringVar(&filter.PolicyID, "policy", "", "in which a rule of this `policy` fired")
	flags.StringVar(&filter.RuleID, "rule", "", "in which a `rule` of this id fired; with --policy, that one's")
	flags.BoolVar(&filter.Shadow, "shadow", false, "in which a shadow version has a finding; --policy and --rule are then about those")
	offer(cmd, "decision", "allow", "escalate", "block")
	addWindowFlags(cmd, &filter.Window)
	flags.IntVar(&filter.Limit, "limit", 50, "at most `N`")
	flags.StringVar(&filter.Cursor, "cursor", "", "go on from the `cursor` of an earlier page")
	return cmd
}

func (a *app) showDecisions(page *workspace.Decisions) {
	t := newTable("TIME", "ID", "AGENT", "ACTION", "DECISION", "BY")
	for _, d := range page.Decisions {
		rules := ruleNames(d.Findings)
		for _, name := range ruleNames(d.Shadow) {
			rules = append(rules, name+" (shadow)")
		}
		if d.Approval != nil {
			rules = append(rules, "approved")
		}
		by := style(strings.Join(rules, ", "))
		if d.Imported {
			by = dim("imported")
		}
		t.add(d.Time, d.DecisionID, d.AgentID, d.ActionType, d.Decision, by)
	}
	a.out.list(t, "No decision matches.")
	a.more(page.NextCursor)
}

func ruleNames(findings []events.Finding) (names []string) {
	for _, f := range findings {
		names = append(names, f.PolicyID+"/"+f.RuleID)
	}
	return names
}

func (a *app) more(cursor string) {
	if cursor != "" {
		a.err.say("%s", dim("There are more: raise --limit, or go on with --cursor "+cursor))
	}
}

func (a *app) receiptCommand() *cobra.Command {
	return command("receipt ID", "Show a decision's receipt; with --json, one that verifies offline", func(args []string) error {
		return get(a, "decisions/"+client.Segment(args[0]), nil, a.showReceipt)
	})
}

func (a *app) showReceipt(r *vault.Receipt) {
	t := newTable()
	add := func(name string, fact any) {
		if fact != "" {
			t.add(dim(name), fact)
		}
	}
	add("Receipt", r.DecisionID)
	add("Sealed", r.CreatedAt)
	if r.OccurredAt != nil {
		add("Occurred", *r.OccurredAt)
	}
	add("Agent", r.AgentID)
	add("Session", r.SessionID)
	add("Action", r.ActionType)
	add("Decision", r.Decision)
	if len(r.Authorisation.Findings) == 0 {
		add("Reason", r.Reasoning)
	}
	rules := func(name string, findings []events.Finding) {
		for _, f := range findings {
			add(name, fmt.Sprintf("%s/%s (%s): %s", f.PolicyID, f.RuleID, f.Decision, f.Reason))
		}
	}
	rules("Rule", r.Authorisation.Findings)
	add("Escalation", r.EscalationID)
	if r.Approval != nil {
		add("Approval", r.Approval.EscalationID+" by "+r.Approval.By)
		rules("Waived", r.Approval.Waived)
	}
	rules("Shadow", r.Shadow)
	for _, g := range r.Guards {
		add("Guard", phrase.Guard(g))
	}
	for _, l := range r.Authorisation.Limits {
		add("Limit", phrase.Limit(l))
	}
	if e := r.Evidence; e != nil {
		add("Charter", fmt.Sprintf("%s, release %s: %s as %s", e.CharterID, e.PolicyRelease, e.Operation, e.Role))
		add("Actor", e.Actor)
		add("Task", e.TaskID)
		add("Permission", e.Permission)
		for _, item := range e.Items {
			add("Evidence", phrase.Item(item))
		}
	}
	for _, f := range r.Facts {
		add("Facts", phrase.Facts(f))
		add("Unknown", describeUnknown(f.Unknown))
	}
	if schema := r.Authorisation.ToolSchema; schema != nil {
		add("Schema", fmt.Sprintf("%s, version %d", schema.Name, schema.Version))
	}
	add("Policies", r.Authorisation.PolicySet)
	a.out.table(t)
}

func describeUnknown(rules []string) string {
	if len(rules) == 0 {
		return ""
	}
	return strings.Join(rules, ", ") + ": the rule was neither true nor false, as when a name is missing or has another type"
}
