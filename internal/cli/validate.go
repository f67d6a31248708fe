package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/internal/phrase"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/workspace"
)

func (a *app) validateCommand() *cobra.Command {
	var tools string
	cmd := command("validate FILE", "Check a mandate, a charter or a whole folder, and report every error with its line", func(args []string) error {
		if a.isFolder(args[0]) {
			return a.validateFolder(args[0], tools)
		}
		a.standAlone(tools != "")
		drafts, toolFile, err := a.drafts(args, tools)
		if err != nil {
			return err
		}
		request := workspace.ValidateRequest{Draft: drafts[0], Tools: toolFile}
		return post(a, "validate", request, func(v *workspace.Validation) {
			a.warn(v.Warnings)
			a.out.say("%s is %s.\n%s\n", bold(v.PolicyID), green("valid"), dim(v.Hash))
			a.showRedacted(v.Redact)
			a.showRules(v.Rules)
			a.out.notes(v.Notes)
		})
	})
	addToolsFlag(cmd, &tools)
	return cmd
}

func addToolsFlag(cmd *cobra.Command, tools *string) {
	cmd.Flags().StringVar(tools, "tools", "", "a `file` of tools to check against, in place of the workspace's")
}

// validateFolder needs no workspace, and so no key: a pull request from a fork has none.
func (a *app) validateFolder(name, tools string) error {
	folder, problems, err := a.folder(name)
	if err != nil {
		return err
	}
	_, toolFile, err := a.drafts(nil, tools)
	if err != nil {
		return err
	}
	v, err := workspace.ValidateFolder(folder, toolFile)
	if slices.ContainsFunc(source.ErrorsIn(err), func(d source.Diagnostic) bool { return d.Code == "unknown_tool" }) {
		a.err.say("%s only the folder's tools are known here. For the workspace's, give --tools the output of `writ tools list --json`.", dim("Note:"))
	}
	if err = withProblems(err, problems); err != nil {
		return err
	}
	return a.showOwn(v, func() {
		a.warn(v.Warnings)
		mandates := slices.DeleteFunc(slices.Clone(v.Policies), func(p workspace.Validation) bool { return p.Charter })
		policies := phrase.Count(len(mandates), "mandate")
		if charters := len(v.Policies) - len(mandates); charters > 0 {
			policies += ", " + phrase.Count(charters, "charter")
		}
		a.out.say("%s is %s: %s, %s, %s.", bold(folder.Name), green("valid"), phrase.Count(v.Tools, "tool"), phrase.Count(v.Agents, "agent"), policies)
		a.out.notes(v.Notes)
	})
}

func (a *app) showRedacted(paths []string) {
	if len(paths) > 0 {
		a.out.say("It redacts %s.\n", strings.Join(paths, ", "))
	}
}

func (a *app) showRules(rules []evaluator.RuleSummary) {
	t := newTable("RULE", "DOES")
	for _, r := range rules {
		t.add(r.RuleID, r.Summary)
	}
	a.out.list(t, "It has no rule.")
}
