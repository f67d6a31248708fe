package cli

import (
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/internal/node"
	"github.com/writ-ledger/writ/internal/phrase"
)

func (a *app) backupCommand() *cobra.Command {
	var out string
	var withKey bool
	cmd := command("backup", "Copy the ledgers to a new data folder, while calls go on", func([]string) error {
		if _, err := a.openHere("backup"); err != nil {
			return err
		}
		defer a.interruptible()()
		backup, err := a.node.Backup(a.ctx, filepath.Clean(a.path(out)), a.workspaces, withKey)
		if a.bar.clear(); err != nil {
			return err
		}
		return a.showOwn(backup, func() { a.showBackup(backup) })
	})
	cmd.Long = cmd.Short + ".\n\nIt takes every workspace, or each that --workspace names. To restore, use a copy of the folder as --data."
	cmd.Flags().StringVar(&out, "out", "", "a `folder` that is new or empty, outside the data folder")
	cmd.Flags().BoolVar(&withKey, "with-key", false, "copy the signing key too")
	_ = cmd.MarkFlagRequired("out")
	return cmd
}

func (a *app) showBackup(b *node.Backup) {
	a.out.say("Backed up %s to %s, and verified the copy.\n", phrase.Count(len(b.Workspaces), "workspace"), b.Out)
	t := newTable("WORKSPACE", "EVENTS", "DECISIONS", "LAST EVENT")
	for _, w := range b.Workspaces {
		t.add(w.Workspace, w.Events, w.Decisions, w.To)
	}
	a.out.table(t)
	if b.WithKey {
		a.out.say("\n%s: whoever can read it can seal anything.", yellow("The signing key is in the backup"))
		a.out.say("To restore, use a copy of the folder as --data.")
	} else {
		a.out.say("\n%s: keep a copy of %s apart from it.", yellow("The signing key is not in the backup, and a restore needs it"), b.SigningKey)
		a.out.say("To restore, use a copy of the folder as --data, and name the key with --signing-key.")
	}
}
