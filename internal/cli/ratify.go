package cli

import (
	"bufio"
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/internal/client"
	"github.com/writ-ledger/writ/internal/workspace"
)

func (a *app) ratifyCommand() *cobra.Command {
	var yes, dryRun bool
	cmd := command("ratify FILE", "Show a policy's difference and impact, then put it in force", func(args []string) error {
		draft, err := a.draft(args[0])
		if err != nil {
			return err
		}
		request := workspace.RatifyRequest{Draft: draft, DryRun: dryRun}
		if yes || dryRun {
			return post(a, "policies", request, func(r *workspace.Ratification) {
				a.showPreview(a.out, r)
				a.showRatified(r)
			})
		}
		if request.Preview, err = a.confirm(request, args[0] != "-" && isTerminal(a.Stdin)); err != nil {
			return err
		}
		return post(a, "policies", request, a.showRatified)
	})
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "show the difference and the impact, and stop")
	return cmd
}

// confirm returns the token of the preview that the user has agreed to.
func (a *app) confirm(request workspace.RatifyRequest, canAsk bool) (token string, err error) {
	request.DryRun = true
	raw, preview, err := fetch(a, func(c *client.Client, reply *workspace.Ratification) ([]byte, error) {
		return c.Post(a.ctx, "policies", request, reply)
	})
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
	if !a.agrees(fmt.Sprintf("Ratify %s as version %d?", style(preview.PolicyID).text, preview.Version)) {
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
	p.say("%s, version %s", bold(titleOf(r.PolicyID, r.Shadow)), r.Version)
	p.diff(r.Diff)
	p.say("")
	p.impact("The last 30 days", r.Impact, false)
	if r.Impact.Replayed == 0 {
		r.Impact.Notes = append(r.Impact.Notes, "`writ backtest` replays older history too.")
	}
	p.notes(r.Impact.Notes)
	p.say("")
}

func (p *printer) diff(changes []evaluator.Change) {
	for _, c := range changes {
		sign, text := describe(c)
		p.say("  %s %s", sign, text)
	}
}

func describe(c evaluator.Change) (sign styled, text string) {
	short := func(json []byte) string { return shorten(string(json), 400) }
	place := c.Path
	if c.RuleID != "" {
		place = strings.TrimSuffix("rule "+c.RuleID+", "+c.Path, ", ")
	}
	switch c.Kind {
	case "added":
		return green("+"), place + ": " + cmp.Or(c.Summary, short(c.After))
	case "removed":
		return red("-"), place + ": " + cmp.Or(c.Summary, short(c.Before))
	}
	return yellow("~"), place + ": " + short(c.Before) + " → " + short(c.After)
}

func (a *app) showRatified(r *workspace.Ratification) {
	switch {
	case r.Ratified:
		a.out.say("%s %s as version %s.\n%s", green("Ratified"), titleOf(r.PolicyID, r.Shadow), r.Version, dim(r.Hash))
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
