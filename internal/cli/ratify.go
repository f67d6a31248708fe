package cli

import (
	"bufio"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/internal/phrase"
	"github.com/writ-ledger/writ/internal/workspace"
)

func (a *app) ratifyCommand() *cobra.Command {
	var yes bool
	var tests []string
	var request workspace.RatifyRequest
	cmd := command("ratify [FILE]", "Show a policy's difference, tests, gaps and impact, then put it in force", func(args []string) (err error) {
		switch {
		case len(args) == 0 && request.Proposal == "":
			return usagef("FILE is missing")
		case len(args) > 0 && request.Proposal != "":
			return usagef("--proposal stands in place of FILE")
		case len(args) > 0:
			request.Draft, err = a.draft(args[0])
		}
		for i := 0; i < len(tests) && err == nil; i++ {
			request.Scenarios = append(request.Scenarios, workspace.Scenario{})
			request.Scenarios[i], err = a.scenario(tests[i])
		}
		if err != nil {
			return err
		}
		if yes || request.DryRun {
			return post(a, "policies", request, func(r *workspace.Ratification) {
				a.showPreview(a.out, r)
				a.showRatified(r)
			})
		}
		if request.Preview, err = a.confirm(request, !slices.Contains(args, "-") && isTerminal(a.Stdin)); err != nil {
			return err
		}
		return post(a, "policies", request, a.showRatified)
	})
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	cmd.Flags().BoolVar(&request.DryRun, "dry-run", false, "show all that, and stop")
	cmd.Flags().StringArrayVar(&tests, "test", nil, "a scenario `file` that the policy must pass, which is sealed with it; may be repeated")
	cmd.Flags().BoolVar(&request.Propose, "propose", false, proposeUsage)
	cmd.Flags().StringVar(&request.Proposal, "proposal", "", "ratify what the proposal with this `id` offers")
	cmd.MarkFlagsMutuallyExclusive("propose", "proposal")
	return cmd
}

// confirm returns the token of the preview that the user has agreed to.
func (a *app) confirm(request workspace.RatifyRequest, canAsk bool) (token string, err error) {
	request.DryRun = true
	raw, preview, err := fetchPost[workspace.Ratification](a, "policies", request)
	switch {
	case err != nil:
		return "", err
	case !preview.Changed:
		a.show(raw, func() { a.showRatified(preview) })
		return "", exit(exitDone)
	case !canAsk:
		return "", usagef("there is no terminal to ask on: see the change with --dry-run, and ratify it with --yes")
	}
	a.showPreview(a.err, preview) // beside the question, wherever the output goes
	if !a.agrees(fmt.Sprintf("%s %s as version %d?", map[bool]string{true: "Propose", false: "Ratify"}[request.Propose], style(preview.PolicyID).text, preview.Version)) {
		a.err.say("Nothing was ratified.")
		return "", exit(exitNo)
	}
	return preview.Preview, nil
}

func (a *app) agrees(question string) bool {
	_, _ = fmt.Fprintf(a.err, "%s [y/N] ", question)
	answer, _ := bufio.NewReader(a.Stdin).ReadString('\n') // no answer is a no
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes"
}

func (a *app) showPreview(p *printer, r *workspace.Ratification) {
	if a.warn(r.Warnings); !r.Changed {
		return
	}
	p.say("%s, version %s", bold(phrase.Title(r.PolicyID, r.Shadow)), r.Version)
	p.diff(r.Diff)
	p.say("")
	p.checks(r.Tests, r.Probes)
	p.say("")
	p.impact("The last 30 days", r.Impact, false)
	if r.Impact.Replayed == 0 {
		r.Impact.Notes = append(r.Impact.Notes, "`writ backtest` replays older history too.")
	}
	p.notes(r.Impact.Notes)
	p.say("")
}

func (a *app) showRatified(r *workspace.Ratification) {
	switch {
	case r.Ratified:
		a.out.say("%s %s as version %s.\n%s", green("Ratified"), phrase.Title(r.PolicyID, r.Shadow), r.Version, dim(r.Hash))
	case r.Proposed != "":
		a.out.say("%s %s as version %s. It is not in force until another admin runs:\n  writ ratify --proposal %s", yellow("Proposed"), phrase.Title(r.PolicyID, r.Shadow), r.Version, r.Proposed)
	case r.Changed:
		a.out.say("This was a dry run: nothing was ratified.")
	default:
		a.out.say("Nothing has changed: %s is in force as version %s.", r.PolicyID, r.Version)
	}
	if r.Ratified && r.Shadow {
		a.out.say("It changes no verdict, and an enforced version stays in force. `writ shadow %s` reports what it would have changed.", r.PolicyID)
	}
	if r.Paused {
		a.out.say("It is %s, and blocks every call that it governs until `writ resume %s`.", red("paused"), r.PolicyID)
	}
}
