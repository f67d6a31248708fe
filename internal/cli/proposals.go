package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/internal/client"
	"github.com/writ-ledger/writ/internal/phrase"
	"github.com/writ-ledger/writ/internal/workspace"
)

const proposeUsage = "seal only a proposal, for another admin's key to take up"

func (a *app) proposalsCommand() *cobra.Command {
	list := func([]string) error { return get(a, "proposals", nil, a.showProposals) }
	const short = "List the changes that wait for a second key"
	cmd := command("proposals", short, list)
	cmd.AddCommand(command("list", short, list), command("withdraw ID", "Close a proposal", func(args []string) error {
		return post(a, "proposals/"+client.Segment(args[0])+"/withdraw", struct{}{}, func(p *workspace.Proposal) {
			a.out.say("Withdrew the proposal to %s.", changeOf(p))
		})
	}))
	return cmd
}

func changeOf(p *workspace.Proposal) string {
	verb := "ratify"
	if p.Retire {
		verb = "retire"
	}
	text := fmt.Sprintf("%s %s, version %d", verb, phrase.Title(p.PolicyID, p.Shadow), p.Version)
	if p.Folder != "" {
		text += ", with the folder " + phrase.Shorten(strings.TrimPrefix(p.Folder, "sha256:"), 9)
	}
	return text
}

func (a *app) showProposals(reply *workspace.Proposals) {
	t := newTable("PROPOSAL", "TO", "BY", "EXPIRES")
	for i, p := range reply.Proposals {
		t.add(p.ID, changeOf(&reply.Proposals[i]), p.Proposer, p.ExpiresAt)
	}
	a.out.list(t, "No proposal is open.")
	a.showSecondKey(&workspace.SecondKey{Required: reply.SecondKey})
}

func (a *app) secondKeyCommand() *cobra.Command {
	set := func(required bool) func([]string) error {
		return func([]string) error {
			return post(a, "second-key", workspace.SecondKeyRequest{Required: &required}, a.showSecondKey)
		}
	}
	return parent("second-key", "Require that one API key proposes and another ratifies",
		command("on", "Require it", set(true)), command("off", "Lift the rule, which only access to the data folder can", set(false)))
}

func (a *app) showSecondKey(rule *workspace.SecondKey) {
	if rule.Required {
		a.out.say("An API key may ratify or retire only what another has proposed.")
	} else {
		a.out.say("One admin's key is enough to ratify or retire.")
	}
}
