package cli

import (
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/internal/api"
	"github.com/writ-ledger/writ/internal/client"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/phrase"
	"github.com/writ-ledger/writ/internal/state"
	"github.com/writ-ledger/writ/internal/workspace"
)

func escalationPath(id string) string { return "escalations/" + client.Segment(id) }

func (a *app) escalationsCommand() *cobra.Command {
	var filter workspace.EscalationFilter
	list := command("list", "List the calls that wait for a person, oldest first", func([]string) error {
		if filter.Limit < 1 {
			return usagef("--limit must be at least 1")
		}
		return get(a, "escalations", filter, a.showEscalations)
	})
	list.Flags().StringVar(&filter.Status, "status", state.Pending, "pending, approved, rejected, used, expired or all")
	offer(list, "status", state.Pending, state.Approved, state.Rejected, state.Used, state.Expired, "all")
	list.Flags().StringVar(&filter.AgentID, "agent", "", "of this `agent`")
	list.Flags().IntVar(&filter.Limit, "limit", 50, "at most `N`")
	list.Flags().StringVar(&filter.Cursor, "cursor", "", "go on from the `cursor` of an earlier page")
	return parent("escalations", "Approve or reject the calls that rules have put to a person", list,
		command("show ID", "Show the whole call, and why it stopped", func(args []string) error {
			return get(a, escalationPath(args[0]), nil, a.showEscalation)
		}),
		command("session ID", "List the calls that led up to it, newest first", func(args []string) error {
			return get(a, escalationPath(args[0])+"/session", nil, a.showSession)
		}),
		a.resolveCommand("approve", state.Approved, "Let that very call go ahead once, when it is sent again"),
		a.resolveCommand("reject", state.Rejected, "Refuse that call"), a.waitCommand())
}

func (a *app) resolveCommand(verb, resolution, short string) *cobra.Command {
	request := workspace.Resolution{Resolution: resolution}
	cmd := command(verb+" ID", short, func(args []string) error {
		return post(a, escalationPath(args[0])+"/resolve", request, a.showStatus)
	})
	cmd.Flags().StringVar(&request.Reason, "reason", "", "why, in `words` that are sealed and that the agent sees")
	_ = cmd.MarkFlagRequired("reason") // it is there
	return cmd
}

func (a *app) waitCommand() *cobra.Command {
	var timeout time.Duration
	cmd := command("wait ID", "Wait for a person; exit 0 only if the call is approved and not yet sent again", func(args []string) error {
		for deadline := time.Now().Add(timeout); ; {
			wait := limit.StatusMaxWait / 2
			if timeout > 0 {
				wait = min(wait, max(time.Until(deadline), 0)+time.Second-1)
			}
			raw, status, err := fetchGet[workspace.EscalationStatus](a, escalationPath(args[0])+"/status", api.StatusQuery{Wait: int(wait.Seconds())})
			if err != nil {
				return err
			}
			if status.Status == state.Pending && (timeout <= 0 || time.Now().Before(deadline)) {
				continue
			}
			if a.show(raw, func() { a.showStatus(status) }); status.Status != state.Approved {
				return exit(exitNo)
			}
			return nil
		}
	})
	cmd.Flags().DurationVar(&timeout, "timeout", 0, "give up after this `time`, such as 5m (default: when it expires)")
	return cmd
}

func (a *app) showStatus(s *workspace.EscalationStatus) {
	switch s.Status {
	case state.Pending:
		a.out.say("%s is %s, until %s.", s.EscalationID, yellow(s.Status), s.ExpiresAt)
	case state.Approved:
		a.out.say("%s is %s by %s: %s\nThe same call goes ahead once if it is sent again, under a new request_id, before %s.", s.EscalationID, green(s.Status), s.Resolver, s.Reason, s.ExpiresAt)
	case state.Rejected:
		a.out.say("%s is %s by %s: %s", s.EscalationID, red(s.Status), s.Resolver, s.Reason)
	case state.Used:
		if s.Resolver == "" {
			a.out.say("%s needs no approval now: the same call has gone ahead, as the decision %s.", s.EscalationID, s.UsedBy)
			break
		}
		a.out.say("%s was approved by %s, and the decision %s has used that.", s.EscalationID, s.Resolver, s.UsedBy)
	default:
		a.out.say("%s has %s.", s.EscalationID, red(s.Status))
	}
}

func (a *app) showEscalations(page *workspace.Escalations) {
	t := newTable("ID", "OPENED", "STATUS", "AGENT", "ACTION", "BY", "ARGUMENTS")
	for _, e := range page.Escalations {
		arguments := phrase.Shorten(string(e.Arguments), 80)
		if len(e.Redacted) > 0 {
			arguments += " (redacted: " + phrase.Shorten(strings.Join(e.Redacted, ", "), 80) + ")"
		}
		t.add(e.EscalationID, e.CreatedAt, e.Status, e.AgentID, e.ActionType, strings.Join(ruleNames(e.Findings), ", "), arguments)
	}
	a.out.list(t, "No escalation matches.")
	a.more(page.NextCursor)
}

func (a *app) showEscalation(e *workspace.Escalation) {
	t := newTable()
	t.add(dim("Opened"), e.CreatedAt)
	t.add(dim("Agent"), e.AgentID)
	t.add(dim("Action"), e.ActionType)
	for _, f := range e.Findings {
		t.add(dim("Rule"), f.PolicyID+"/"+f.RuleID+": "+f.Reason)
	}
	t.add(dim("Call"), string(e.Call))
	if len(e.Redacted) > 0 {
		t.add(dim("Redacted"), strings.Join(e.Redacted, ", ")+" (judged, but not stored; an approval holds only for the values that were sent)")
	}
	a.out.table(t)
	a.out.say("")
	a.showStatus(&e.EscalationStatus)
}

func (a *app) showSession(page *workspace.Decisions) {
	t := newTable("TIME", "ACTION", "DECISION", "ARGUMENTS")
	for _, d := range page.Decisions {
		t.add(d.Time, d.ActionType, d.Decision, phrase.Shorten(string(d.Arguments), 200))
	}
	a.out.list(t, "No call came before it in that agent session.")
}
