package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/internal/client"
	"github.com/writ-ledger/writ/internal/workspace"
)

func (a *app) breakGlassCommand() *cobra.Command {
	var asked workspace.BreakGlassRequest
	request := command("request", "Ask for a charter's emergency tools, for one agent and task", func([]string) error {
		return post(a, "break-glass", asked, func(g *workspace.Grant) {
			if a.showGrant(g); asked.Reason != "" && strings.TrimSpace(asked.Reason) != g.Reason {
				a.out.notes([]string{"It had been requested already, so this reason is not sealed. To give it, close the request and ask again."})
			}
		})
	})
	request.Flags().StringVar(&asked.AgentID, "agent", "", "the agent's `id`")
	request.Flags().StringVar(&asked.TaskID, "task", "", "the task's `id`")
	_, _ = request.MarkFlagRequired("agent"), request.MarkFlagRequired("task") // they have just been defined
	change := func(verb, short string) *cobra.Command {
		return command(verb+" ID", short, func(args []string) error {
			return post(a, "break-glass/"+client.Segment(args[0])+"/"+verb, asked.Plea, a.showGrant)
		})
	}
	open, end := change("open", "Attest a request, which lends its tools for a while"), change("close", "End a grant early, or turn a request down")
	for _, cmd := range []*cobra.Command{request, open, end} {
		cmd.Flags().StringVar(&asked.Reason, "reason", "", "why; it is sealed")
	}
	list := command("list", "List the requests and grants that have not ended", func([]string) error {
		return get(a, "break-glass", nil, func(reply *workspace.Grants) {
			t := newTable("ID", "STATUS", "AGENT", "TASK", "TOOLS", "UNTIL", "REASON")
			for _, g := range reply.Grants {
				t.add(g.ID, g.Status, g.AgentID, g.TaskID, strings.Join(g.Tools, ", "), g.ExpiresAt, g.Reason)
			}
			a.out.list(t, "No break-glass is requested or open.")
		})
	})
	return parent("break-glass", "Lend an agent a charter's emergency tools", request, open, end, list)
}

func (a *app) showGrant(g *workspace.Grant) {
	tools := strings.Join(g.Tools, ", ")
	switch g.Status {
	case "requested":
		a.out.say("%s is %s: %s for %s, in the task %s.", bold(g.ID), yellow(g.Status), tools, g.AgentID, g.TaskID)
		a.out.say("Until %s, a key with the charter role %s can open it: writ break-glass open %s --reason …", g.ExpiresAt, g.ApproverRole, g.ID)
	case "open":
		a.out.say("%s is %s: until %s, %s may use %s in the task %s.", bold(g.ID), red(g.Status), g.ExpiresAt, g.AgentID, tools, g.TaskID)
	default:
		a.out.say("%s is %s.", bold(g.ID), green(g.Status))
	}
}
