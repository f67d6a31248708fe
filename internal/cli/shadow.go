package cli

import (
	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/internal/client"
	"github.com/writ-ledger/writ/internal/phrase"
	"github.com/writ-ledger/writ/internal/workspace"
)

func (a *app) shadowCommand() *cobra.Command {
	var window workspace.Window
	var asMarkdown bool
	cmd := command("shadow ID", "Report what a policy's shadow version would have changed since it was ratified", func(args []string) error {
		return get(a, "policies/"+client.Segment(args[0])+"/shadow", window, func(b *workspace.Backtest) {
			b.Policies = []string{phrase.Title(args[0], true)}
			a.showBacktest(b, asMarkdown)
		})
	})
	addWindowFlags(cmd, &window)
	addMarkdownFlag(cmd, &asMarkdown)
	return cmd
}
