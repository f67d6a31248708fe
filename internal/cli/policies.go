package cli

import (
	"github.com/go-json-experiment/json"
	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/backtest"
	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/internal/client"
	"github.com/writ-ledger/writ/internal/workspace"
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
	show.Flags().BoolVar(&which.Shadow, "shadow", false, "its shadow version")
	show.Flags().StringVar(&which.At, "at", "", atUsage)
	cmd.AddCommand(spelledOut, show)
	return cmd
}

func titleOf(id string, shadow bool) string {
	if shadow {
		return id + " (shadow)"
	}
	return id
}

func standing(status string) styled {
	switch status {
	case workspace.Active:
		return green(status)
	case workspace.Retired:
		return dim(status)
	}
	return red(status)
}

func (a *app) showPolicies(reply *workspace.Policies) {
	t := newTable("POLICY", "STATUS", "VERSION", "RULES", "RATIFIED", "BY", "DESCRIPTION")
	for _, p := range reply.Policies {
		t.add(titleOf(p.PolicyID, p.Shadow), standing(p.Status), p.Version, len(p.Rules), p.RatifiedAt, p.Ratifier, shorten(p.Description, 70))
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
	var diff []evaluator.Change
	var impact backtest.Report
	_, _, _ = json.Unmarshal(p.Source, &scope), json.Unmarshal(p.Diff, &diff), json.Unmarshal(p.Impact, &impact)

	if title := bold(titleOf(p.PolicyID, p.Shadow)); p.At == 0 {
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
	a.out.say("\nSealed with version %s: %s replayed, %s stricter, %s looser.", p.Version, count(impact.Replayed, "call"), impact.Stricter, impact.Looser)
	if p.Version > 1 {
		a.out.diff(diff)
	}
	for _, message := range p.Breaks {
		a.showBreak(p.PolicyID, message)
	}
}

func (a *app) switchCommand(verb, short string) *cobra.Command {
	var which workspace.Which
	cmd := command(verb+" ID", short, func(args []string) error {
		if !which.Shadow {
			defer a.overruleHook(args[0])()
		}
		return post(a, "policies/"+client.Segment(args[0])+"/"+verb, which, func(s *workspace.Switched) {
			is, effect := "is now", map[string]string{
				workspace.Active:   "its rules decide",
				workspace.Paused:   "it blocks every call that it governs",
				workspace.Inactive: "its own status still blocks every call that it governs",
				workspace.Retired:  "it governs nothing",
			}
			if !s.Changed {
				is = "was already"
			}
			a.out.say("%s %s %s: %s.", titleOf(s.PolicyID, which.Shadow), is, standing(s.Status), effect[s.Status])
		})
	})
	if verb == "retire" {
		cmd.Flags().BoolVar(&which.Shadow, "shadow", false, "its shadow version")
	}
	return cmd
}
