package cli

import (
	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/workspace"
)

func (a *app) validateCommand() *cobra.Command {
	var tools string
	cmd := command("validate FILE", "Check a mandate, and report every error with its line", func(args []string) (err error) {
		var request workspace.ValidateRequest
		if request.Draft, err = a.draft(args[0]); err != nil {
			return err
		}
		if tools != "" {
			request.Tools = new(workspace.Document)
			if *request.Tools, err = a.document(tools, fault.Malformed); err != nil {
				return err
			}
		}
		return post(a, "validate", request, func(v *workspace.Validation) {
			a.warn(v.Warnings)
			a.out.say("%s is %s.\n%s\n", bold(v.PolicyID), green("valid"), dim(v.Hash))
			a.showRules(v.Rules)
			a.out.notes(v.Notes)
		})
	})
	cmd.Flags().StringVar(&tools, "tools", "", "a `file` of tools to check against, in place of the workspace's")
	return cmd
}

func (a *app) showRules(rules []evaluator.RuleSummary) {
	t := newTable("RULE", "DOES")
	for _, r := range rules {
		t.add(r.RuleID, r.Summary)
	}
	a.out.list(t, "It has no rule.")
}
