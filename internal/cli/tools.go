package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/internal/api"
	"github.com/writ-ledger/writ/internal/client"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/phrase"
	"github.com/writ-ledger/writ/internal/workspace"
	"github.com/writ-ledger/writ/schemas"
)

func (a *app) toolsCommand() *cobra.Command {
	var name string
	register := command("register FILE", "Register the tools in a tools/list result or in OpenAI or Anthropic definitions", func(args []string) error {
		document, err := a.document(args[0], fault.Malformed)
		if err != nil {
			return err
		}
		return ask(a, a.showRegistered, func(c *client.Client, reply *workspace.Registered) ([]byte, error) {
			return c.Upload(a.ctx, "tools", api.RegisterQuery{Name: name, File: document.Name}, []byte(document.Source), reply)
		})
	})
	register.Flags().StringVar(&name, "name", "", "the `tool` whose bare schema the file is")

	var query api.ToolQuery
	show := command("show NAME", "Show a tool's argument paths and versions", func(args []string) error {
		return get(a, "tools/"+client.Segment(args[0]), query, a.showTool)
	})
	show.Flags().IntVar(&query.Version, "version", 0, "an earlier `version`")

	list := command("list", "List the registered tools", func([]string) error {
		return get(a, "tools", nil, func(reply *workspace.Tools) {
			t := newTable("TOOL", "VERSION", "REGISTERED")
			for _, tool := range reply.Tools {
				t.add(tool.Name, tool.Version, tool.RegisteredAt)
			}
			a.out.list(t, "No tool is registered. `writ tools register FILE` adds some.")
		})
	})
	return parent("tools", "Register and show the schemas of tools", register, list, show)
}

func (a *app) showRegistered(reply *workspace.Registered) {
	a.warn(reply.Warnings)
	t := newTable("TOOL", "VERSION", "")
	for _, tool := range reply.Tools {
		outcome := dim("unchanged")
		if tool.Changed && tool.Version > 1 {
			outcome = yellow("registered, in place of another schema")
		} else if tool.Changed {
			outcome = green("registered")
		}
		t.add(tool.Name, tool.Version, outcome)
	}
	a.out.list(t, "The file lists no tool.")
	for _, b := range reply.Breaks {
		a.showBreak(b.PolicyID, b.Message)
	}
}

func (a *app) showBreak(policy, message string) {
	a.err.say("%s: %s stays bound to an older schema, since the current one does not fit it: %s", yellow("warning"), policy, message)
}

func (a *app) showTool(tool *workspace.Tool) {
	by := ""
	for _, v := range tool.History {
		if v.Version == tool.Version {
			by = " by " + v.By
		}
	}
	a.out.say("%s, version %s of %s, registered %s%s\n%s\n", bold(tool.Name), tool.Version, len(tool.History), tool.RegisteredAt, by, dim(tool.Hash))
	t := newTable("PATH", "TYPE", "REQUIRED", "DECLARED")
	for _, p := range tool.Paths {
		required := ""
		if p.Required {
			required = "yes"
		}
		t.add(p.Path, strings.Join(p.Type, " or "), required, declared(p))
	}
	a.out.list(t, "Its schema declares no argument.")
}

func declared(p schemas.Path) string {
	var facts, choices []string
	for _, choice := range p.Enum {
		choices = append(choices, string(choice))
	}
	add := func(applies bool, name string, fact any) {
		if applies {
			facts = append(facts, fmt.Sprint(name, " ", fact))
		}
	}
	add(len(choices) > 0, "one of", phrase.Shorten(strings.Join(choices, ", "), 120))
	add(p.Minimum != nil, "minimum", p.Minimum)
	add(p.Maximum != nil, "maximum", p.Maximum)
	add(p.Pattern != "", "pattern", phrase.Shorten(p.Pattern, 60))
	add(p.Format != "", "format", p.Format)
	return strings.Join(facts, "; ")
}
