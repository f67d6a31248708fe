package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/internal/phrase"
	"github.com/writ-ledger/writ/internal/workspace"
)

func (a *app) probeCommand() *cobra.Command {
	var tools string
	var accept []string
	cmd := command("probe FILE", "Try the ways round a policy's rules, and exit 1 if any works", func(args []string) error {
		a.standAlone(tools != "")
		drafts, toolFile, err := a.drafts(args, tools)
		if err != nil {
			return err
		}
		request := workspace.ProbeRequest{ValidateRequest: workspace.ValidateRequest{Draft: drafts[0], Tools: toolFile}, Accept: accept}
		raw, p, err := fetchPost[workspace.Probed](a, "probe", request)
		if err != nil {
			return err
		}
		switch a.show(raw, func() { a.showProbed(p) }); {
		case len(p.Gaps) > 0:
			return exit(exitNo)
		case !p.Complete:
			return exit(exitCannot)
		}
		return nil
	})
	cmd.Flags().StringSliceVar(&accept, "accept", nil, "the `ids`, or the kinds, of gaps that are known and meant")
	addToolsFlag(cmd, &tools)
	return cmd
}

func (a *app) showProbed(p *workspace.Probed) {
	a.warn(p.Warnings)
	for _, g := range p.Gaps {
		a.out.say("%s  %s", red(g.ID), g.Summary)
		a.out.calls("    ", g.Calls, true)
		if a.out.say("  %s", g.Advice); g.Fix != nil {
			a.out.say("    - %s", phrase.Flow(g.Fix))
		}
		a.out.say("")
	}
	if len(p.Gaps) > 0 {
		a.out.say("%s has %s. Close each, or pass its id to --accept.", bold(p.PolicyID), red(phrase.Count(len(p.Gaps), "gap")))
	} else {
		a.out.say("%s: %s.", bold(p.PolicyID), green(map[bool]string{false: "no gap was found", true: "no other gap was found"}[len(p.Accepted) > 0]))
	}
	var notes []string
	if len(p.Accepted) > 0 {
		notes = append(notes, "Accepted: "+strings.Join(p.Accepted, ", ")+".")
	}
	if len(p.Unused) > 0 {
		notes = append(notes, "To be accepted, and not found: "+strings.Join(p.Unused, ", ")+".")
	}
	if !p.Complete {
		notes = append(notes, cutShort)
	}
	a.out.notes(notes)
}

const cutShort = "Not everything was tried: the policy, a limit in it or the number of its gaps is too large."

const checksMaxListed = 10

// checkLines sums up tests and probes, either of which may be nil.
func checkLines(t *workspace.Tests, p *workspace.Probes) (lines []string) {
	list := func(n int, line func(int) string) {
		for i := range min(n, checksMaxListed) {
			lines = append(lines, "  "+line(i))
		}
		if n > checksMaxListed {
			lines = append(lines, fmt.Sprintf("  and %d more", n-checksMaxListed))
		}
	}
	if t != nil {
		fired := "Every rule fires."
		if len(t.Unfired) > 0 {
			fired = "Not shown to work: " + phrase.Count(len(t.Unfired), "rule") + "."
		}
		lines = append(lines, fmt.Sprintf("Generated tests: %s; %d allow, %d escalate, %d block. %s", phrase.Count(t.Steps, "step"), t.Allow, t.Escalate, t.Block, fired))
		list(len(t.Unfired), func(i int) string { return t.Unfired[i].RuleID + ": " + t.Unfired[i].Why + "." })
		for _, s := range t.Scenarios {
			lines = append(lines, s.Name+": "+phrase.Count(s.Passed, "step")+" passed.")
		}
	}
	if p != nil {
		lines = append(lines, "Probes: "+phrase.Count(len(p.Gaps), "gap")+".")
		list(len(p.Gaps), func(i int) string { return p.Gaps[i].ID + ": " + p.Gaps[i].Summary })
	}
	if t != nil && !t.Complete || p != nil && !p.Complete {
		lines = append(lines, cutShort)
	}
	return lines
}

func (p *printer) checks(tests *workspace.Tests, probes *workspace.Probes) {
	for _, line := range checkLines(tests, probes) {
		p.say("%s", line)
	}
}
