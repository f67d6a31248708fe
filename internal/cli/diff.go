package cli

import (
	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/internal/phrase"
	"github.com/writ-ledger/writ/internal/workspace"
)

func (a *app) diffCommand() *cobra.Command {
	var tools string
	cmd := command("diff FILE [FILE]", "Say what a draft changes in the version in force, or the second file in the first", func(args []string) error {
		a.standAlone(tools != "" && len(args) > 1)
		drafts, toolFile, err := a.drafts(args, tools)
		if err != nil {
			return err
		}
		request := workspace.DiffRequest{ValidateRequest: workspace.ValidateRequest{Draft: drafts[len(drafts)-1], Tools: toolFile}}
		if len(drafts) > 1 {
			request.Before = &drafts[0]
		}
		return post(a, "diff", request, func(c *workspace.Compared) {
			switch a.warn(c.Warnings); {
			case request.Before != nil:
				a.out.say("%s, from %s to %s", bold(c.PolicyID), drafts[0].Name, drafts[1].Name)
			case c.Against == 0:
				a.out.say("%s, of which no version is in force", bold(c.PolicyID))
			default:
				a.out.say("%s, against version %s", bold(c.PolicyID), c.Against)
			}
			if a.out.diff(c.Diff); len(c.Diff) == 0 {
				a.out.say("Nothing changes.")
			}
		})
	})
	addToolsFlag(cmd, &tools)
	return cmd
}

var signs = map[string]string{"added": "+", "removed": "-", "changed": "~", "renamed": "~"}

func (p *printer) diff(differences []evaluator.Difference) {
	for _, d := range differences {
		effect := yellow(d.Effect)
		switch d.Effect {
		case "stricter":
			effect = red(d.Effect)
		case "neither":
			effect = dim(d.Effect)
		}
		p.say("  %s %s: %s", signs[d.Kind], effect, d.Summary)
		for _, e := range []*evaluator.Example{d.Looser, d.Stricter} {
			if e == nil {
				continue
			}
			where := ""
			if e.Masked {
				where = ", by this rule alone"
			}
			if len(e.Calls) == 1 && where == "" {
				p.say("      %s → %s: %s", e.Before, e.After, phrase.Steps(e.Calls)[0])
				continue
			}
			p.say("      %s → %s, for the last of these calls%s:", e.Before, e.After, where)
			p.calls("        ", e.Calls, false)
		}
	}
}

func (p *printer) calls(indent string, steps []evaluator.Step, verdicts bool) {
	if len(steps) == 0 {
		p.say(indent+"%s", dim("(left out, for their size)"))
	}
	for i, text := range phrase.Steps(steps) {
		if verdicts {
			p.say(indent+"%s  %s", steps[i].Decision, text)
		} else {
			p.say(indent+"%s", text)
		}
	}
}
