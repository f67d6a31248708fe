package cli

import (
	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/internal/workspace"
)

func (a *app) askCommand() *cobra.Command {
	var r workspace.AskRequest
	cmd := command("ask QUESTION", "Have a model turn a question into a call, and show how that call would go", func(args []string) error {
		r.Question = args[0]
		return post(a, "ask", r, func(asked *workspace.Asked) {
			a.out.say("%s read the question as this call:\n  %s", asked.Model, bold(string(asked.Call)))
			a.out.notes(asked.Notes)
			a.out.say("")
			a.showPreflight(&workspace.Preflight{Steps: []workspace.PlannedStep{asked.Answer}})
		})
	})
	cmd.Example = `  writ ask "may treasury-bot pay 70,000 SAR?"`
	cmd.Flags().StringVar(&r.AgentID, "agent", "", "the agent's `id`, if the question does not name it")
	cmd.Flags().StringVar(&r.Action, "action", "", "the `tool`, in place of the model's choice")
	return cmd
}
