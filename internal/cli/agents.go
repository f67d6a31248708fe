package cli

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/internal/workspace"
)

func (a *app) agentsCommand() *cobra.Command {
	var departments []string
	set := command("set ID", "Put an agent in exactly these departments", func(args []string) error {
		request := workspace.AgentRequest{AgentID: args[0], Departments: departments}
		if err := request.Check(); err != nil {
			return err
		}
		return post(a, "agents", request, func(agent *workspace.SetAgent) {
			a.out.say("%s is in %s.", agent.ID, cmp.Or(strings.Join(agent.Departments, " and "), "no department"))
		})
	})
	set.Flags().StringArrayVar(&departments, "department", nil, "a department's `name`; repeat the flag for each")

	list := command("list", "List the agents that are set, have called or were imported", func([]string) error {
		return get(a, "agents", nil, func(reply *workspace.Agents) {
			t := newTable("AGENT", "DEPARTMENTS", "KNOWN FROM")
			for _, agent := range reply.Agents {
				known := "an import"
				if agent.Registered {
					known = "agents set"
				} else if agent.Called {
					known = "its calls"
				}
				t.add(agent.ID, strings.Join(agent.Departments, ", "), known)
			}
			a.out.list(t, "No agent is known yet.")
		})
	})
	return parent("agents", "Put agents in departments", set, list)
}
