package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/internal/api"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/phrase"
	"github.com/writ-ledger/writ/internal/workspace"
)

func (a *app) preflightCommand() *cobra.Command {
	return command("preflight [FILE]", "Show how a plan of calls, one to a line, would go, and write nothing", func(args []string) error {
		file, _, err := a.open(append(args, "-")[0])
		if err != nil {
			return err
		}
		defer file.Close()
		ctx, cancel := context.WithCancel(a.ctx)
		defer cancel()
		lines, plan, bytes := make(chan line), api.Plan{}, 0
		go readLines(ctx, file, lines)
		for l := range lines {
			if l.err != nil {
				return exit(a.refuseLine(l))
			}
			if bytes += len(l.call.Payload); len(plan.Steps.Calls) == limit.PlanMaxSteps || bytes > limit.RequestMaxBytes {
				return fault.TooLarge.Errorf("a plan has a limit of %d steps and %d MiB", limit.PlanMaxSteps, limit.RequestMaxBytes/limit.MiB)
			}
			plan.Steps.Calls = append(plan.Steps.Calls, l.call)
		}
		return post(a, "preflight", plan, a.showPreflight)
	})
}

func (a *app) showPreflight(plan *workspace.Preflight) {
	for i, step := range plan.Steps {
		a.out.say("%s %s %s: %s", bold(fmt.Sprint(i+1, ".")), step.AgentID, step.ActionType, step.Decision)
		for _, f := range step.Findings {
			a.out.say("   %s/%s: %s", f.PolicyID, f.RuleID, f.Reason)
			for _, advice := range step.Advice {
				if advice.PolicyID == f.PolicyID && advice.RuleID == f.RuleID {
					a.out.say("     %s %s", green("It would take:"), advice.Text)
				}
			}
		}
		if step.Approval != nil {
			a.out.say("   It has the approval %s.", step.Approval.EscalationID)
		}
		for _, g := range step.Guards {
			a.out.say("   %s", dim(phrase.Guard(g)))
		}
		for _, l := range step.Limits {
			a.out.say("   %s", dim(phrase.Limit(l)))
		}
	}
	a.out.say("Nothing was recorded, and no budget is reserved.")
}
