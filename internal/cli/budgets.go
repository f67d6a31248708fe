package cli

import (
	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/phrase"
	"github.com/writ-ledger/writ/internal/workspace"
)

func (a *app) budgetsCommand() *cobra.Command {
	return command("budgets", "Show how full each collective limit is now", func([]string) error {
		return get(a, "budgets", nil, a.showBudgets)
	})
}

func (a *app) showBudgets(reply *workspace.Budgets) {
	if len(reply.Budgets) == 0 {
		a.out.say("No enforced policy has a limit that counts calls or adds them up.")
	}
	for i, b := range reply.Budgets {
		if i > 0 {
			a.out.say("")
		}
		a.out.say("%s: %s", bold(b.PolicyID+"/"+b.RuleID), b.Summary)
		groups := newTable("GROUP", "MEMBERS", "USED", "REMAINING")
		for _, g := range b.Groups {
			remaining := figure(g.Remaining)
			if g.Remaining.Sign() == 0 {
				remaining = red(remaining)
			}
			groups.add(g.Group, g.Members, figure(g.Used), remaining)
		}
		a.out.list(groups, "Nothing is used.")
		if b.GroupsLeftOut > 0 {
			a.out.say("%s", dim("And "+phrase.Count(b.GroupsLeftOut, "more group")+"."))
		}
		if b.ResetsAt != 0 {
			a.out.say("It starts anew at %s.", b.ResetsAt)
		}
	}
}

func figure(d events.Decimal) styled { return styled{text: d.String(), number: true} }
