package cli

import (
	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/backtest"
	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/client"
	"github.com/writ-ledger/writ/internal/phrase"
	"github.com/writ-ledger/writ/internal/workspace"
	"github.com/writ-ledger/writ/vault"
)

const atUsage = "as things stood at this `time`: a time, a date (midnight UTC) or an age such as 30d"

func (a *app) policiesCommand() *cobra.Command {
	var query workspace.PoliciesQuery
	list := func([]string) error { return get(a, "policies", query, a.showPolicies) }
	cmd, spelledOut := command("policies", "List the policies in force", list), command("list", "List the policies in force", list)
	for _, c := range []*cobra.Command{cmd, spelledOut} {
		c.Flags().BoolVar(&query.All, "all", false, "include the retired ones")
		c.Flags().StringVar(&query.At, "at", "", atUsage)
	}
	var which workspace.PolicyQuery
	show := command("show ID", "Show a policy's rules, versions and last ratification", func(args []string) error {
		return get(a, "policies/"+client.Segment(args[0]), which, a.showPolicy)
	})
	receipt := command("receipt ID", "Show its last ratification; with --json, as a file that verifies offline", func(args []string) error {
		return get(a, "policies/"+client.Segment(args[0])+"/receipt", which, a.showRatification)
	})
	for _, c := range []*cobra.Command{show, receipt} {
		c.Flags().BoolVar(&which.Shadow, "shadow", false, "its shadow version")
		c.Flags().StringVar(&which.At, "at", "", atUsage)
		c.Flags().IntVar(&which.Version, "version", 0, "the version with this `number`, in place of the latest")
	}
	cmd.AddCommand(spelledOut, show, receipt)
	return cmd
}

func standing(status string) styled {
	switch status {
	case workspace.Active:
		return green(status)
	case workspace.Retired, workspace.Superseded:
		return dim(status)
	}
	return red(status)
}

func (a *app) showPolicies(reply *workspace.Policies) {
	t := newTable("POLICY", "STATUS", "VERSION", "RULES", "RATIFIED", "BY", "DESCRIPTION")
	for _, p := range reply.Policies {
		t.add(phrase.Title(p.PolicyID, p.Shadow), standing(p.Status), p.Version, len(p.Rules), p.RatifiedAt, p.Ratifier, phrase.Shorten(p.Description, 70))
	}
	a.out.list(t, "No policy is in force, so every call is allowed.")
	for _, p := range reply.Policies {
		for _, message := range p.Breaks {
			a.showBreak(p.PolicyID, message)
		}
	}
}

func (a *app) showPolicy(p *workspace.Policy) {
	// The reply has been read as JSON already, and a part that does not fit is left empty.
	var scope struct {
		Agents      []string `json:"agents"`
		Departments []string `json:"departments"`
		Redact      []string `json:"redact"`
	}
	_ = json.Unmarshal(p.Source, &scope)

	if title := bold(phrase.Title(p.PolicyID, p.Shadow)); p.Status == workspace.Superseded {
		a.out.say("Version %s of %s is %s. %s", p.Version, title, standing(p.Status), p.Description)
	} else if p.At == 0 {
		a.out.say("%s is %s. %s", title, standing(p.Status), p.Description)
	} else {
		a.out.say("At %s, %s was %s, in version %s. %s", p.At, title, standing(p.Status), p.Version, p.Description)
	}
	for _, name := range scope.Departments {
		a.out.say("It governs the department %s.", name)
	}
	for _, name := range scope.Agents {
		a.out.say("It governs the agent %s.", name)
	}
	if len(scope.Agents)+len(scope.Departments) == 0 {
		a.out.say("It governs every agent.")
	}
	a.showRedacted(scope.Redact)
	a.out.say("")
	a.showRules(p.Rules)

	versions := newTable("VERSION", "RATIFIED", "BY", "HASH")
	for _, v := range p.History {
		versions.add(v.Version, v.RatifiedAt, v.Ratifier, v.Hash)
	}
	a.out.say("")
	a.out.table(versions)
	a.showSealed(&events.PolicyRatified{Version: p.Version, Diff: p.Diff, Impact: p.Impact, Tests: p.Tests, Probes: p.Probes, Proposal: p.Proposal})
	for _, message := range p.Breaks {
		a.showBreak(p.PolicyID, message)
	}
}

// showSealed leaves out the difference of a first version, which is its rules.
func (a *app) showSealed(e *events.PolicyRatified) {
	var diff []evaluator.Difference
	var impact backtest.Report
	var tests *workspace.Tests
	var probes *workspace.Probes
	_, _, _, _ = json.Unmarshal(e.Diff, &diff), json.Unmarshal(e.Impact, &impact), json.Unmarshal(e.Tests, &tests), json.Unmarshal(e.Probes, &probes)
	a.out.say("\nSealed with version %s: %s replayed from the 30 days before, %s stricter, %s looser.", e.Version, phrase.Count(impact.Replayed, "call"), impact.Stricter, impact.Looser)
	if e.Proposal != nil {
		a.out.say("It was proposed by %s (%s).", e.Proposal.Proposer, e.Proposal.By)
	}
	if e.Version > 1 {
		a.out.diff(diff)
	}
	a.out.checks(tests, probes)
}

func (a *app) showRatification(r *vault.RatificationReceipt) {
	a.out.say("%s, version %s, was ratified at %s by %s (%s).\n%s", bold(r.PolicyID), r.Version, r.CreatedAt, r.Ratifier, r.By, dim(r.Hash))
	a.showSealed(&r.PolicyRatified)
}

func (a *app) switchCommand(verb, short string) *cobra.Command {
	var which workspace.RetireRequest
	cmd := command(verb+" ID", short, func(args []string) error {
		if !which.Shadow && !which.Propose {
			defer a.overruleHook(args[0])()
		}
		return post(a, "policies/"+client.Segment(args[0])+"/"+verb, which, func(s *workspace.Switched) {
			is, effect := "is now", map[string]string{
				workspace.Active:   "its rules decide",
				workspace.Paused:   "it blocks every call that it governs",
				workspace.Inactive: "its own status still blocks every call that it governs",
				workspace.Retired:  "it governs nothing",
			}
			if s.Proposed != "" {
				a.out.say("%s to retire %s. It stays in force until another admin retires it.", yellow("Proposed"), phrase.Title(s.PolicyID, which.Shadow))
				return
			} else if !s.Changed {
				is = "was already"
			}
			a.out.say("%s %s %s: %s.", phrase.Title(s.PolicyID, which.Shadow), is, standing(s.Status), effect[s.Status])
		})
	})
	if verb == "retire" {
		cmd.Flags().BoolVar(&which.Shadow, "shadow", false, "its shadow version")
		cmd.Flags().BoolVar(&which.Propose, "propose", false, proposeUsage)
	}
	return cmd
}
