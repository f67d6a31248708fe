package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/internal/phrase"
	"github.com/writ-ledger/writ/internal/workspace"
)

func (a *app) auditCommand() *cobra.Command {
	var request workspace.AuditRequest
	cmd := command("audit", "Tell a session's story, and check it against its charter", func([]string) error {
		raw, audit, err := fetchGet[workspace.Audit](a, "audit", request)
		if err != nil {
			return err
		}
		if a.show(raw, func() { a.showAudit(audit) }); !audit.Conforms {
			return exit(exitNo)
		}
		return nil
	})
	cmd.Flags().StringVar(&request.SessionID, "session", "", "the session's `id`")
	cmd.Flags().StringVar(&request.AgentID, "agent", "", "only this `agent`'s calls")
	_ = cmd.MarkFlagRequired("session") // it has just been defined
	return cmd
}

func (a *app) showAudit(audit *workspace.Audit) {
	t, problems := newTable("TIME", "DECISION ID", "AGENT", "ROLE", "ACTOR", "TASK", "ACTION", "VERDICT", "OUTCOME", "REMARKS"), 0
	for _, call := range audit.Calls {
		var role, actor, task string
		var remarks []string
		for _, f := range call.Findings {
			remarks = append(remarks, f.RuleID)
		}
		if e := call.Evidence; e != nil {
			if role, actor, task = e.Role, e.Actor, e.TaskID; e.BreakGlass != "" {
				remarks = append(remarks, "under break-glass")
			}
		}
		if call.Imported {
			remarks = append(remarks, "imported")
		}
		if call.Approval != nil {
			remarks = append(remarks, "approved by "+call.Approval.By)
		}
		t.add(call.Time, call.DecisionID, call.AgentID, role, actor, task, call.ActionType, call.Decision, call.Status, strings.Join(remarks, ", "))
	}
	a.out.table(t)
	a.out.say("")
	for _, call := range audit.Calls {
		for _, problem := range call.Problems {
			problems++
			a.out.say("%s (%s): %s", bold(call.DecisionID), call.ActionType, problem)
		}
	}
	found := green("no problem")
	if !audit.Conforms {
		found = red(phrase.Count(problems, "problem"))
	}
	a.out.say("The session %s has %s, and %s.", audit.SessionID, phrase.Count(len(audit.Calls), "call"), found)
	a.out.notes(audit.Notes)
}
