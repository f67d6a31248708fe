package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/internal/api"
	"github.com/writ-ledger/writ/internal/workspace"
)

func (a *app) vaultCommand() *cobra.Command {
	var first bool
	key := command("key", "Print the public key that verifies this workspace's evidence", func([]string) error {
		return get(a, "vault/key", nil, func(reply *api.VerifierKey) {
			if first {
				reply.Key = reply.First
			}
			a.out.say("%s", reply.Key)
		})
	})
	key.Flags().BoolVar(&first, "first", false, "the log's first key, which also verifies what was signed before a rotation")
	return parent("vault", "Print the verifier key or a checkpoint, or change the signing key", key,
		command("checkpoint", "Print a signed checkpoint of the ledger's head", func([]string) error {
			return get(a, "vault/checkpoint", nil, func(reply *workspace.Checkpoint) {
				for line := range strings.Lines(reply.Checkpoint) {
					a.out.say("%s", strings.TrimSuffix(line, "\n"))
				}
			})
		}), a.rotateCommand())
}

func (a *app) rotateCommand() *cobra.Command {
	var r workspace.RotateRequest
	var prepare bool
	cmd := command("rotate", "Hand the workspace's log over to a new signing key", func([]string) (err error) {
		if prepare {
			return a.prepareKey()
		}
		if r.To != "" {
			if r.To, err = a.verifierKey("--to", r.To); err != nil {
				return err
			}
		}
		return post(a, "vault/rotate", r, func(rotated *workspace.Rotated) {
			if !rotated.Changed {
				a.out.say("The log is signed with %s already.", rotated.Key)
				return
			}
			a.out.say("The log is now signed with %s.\nIts first key still verifies all of it: %s", rotated.Key, rotated.First)
			if r.To == "" {
				file := "the server's key file"
				if a.node != nil {
					file = a.node.Folder.KeyPath()
				}
				a.err.say("The new private key is in %s. Renew your copy of that file; a node with its own copy stops until it has this one.", file)
			}
		})
	})
	cmd.Long = cmd.Short + ".\n\nWith several nodes, --prepare a key, copy the key file to each, and then rotate --to it."
	cmd.Flags().BoolVar(&prepare, "prepare", false, "only add a new key to the key file, and print its verifier key")
	cmd.Flags().StringVar(&r.To, "to", "", "the verifier `key` of one that was prepared, or a file that holds it")
	cmd.MarkFlagsMutuallyExclusive("prepare", "to")
	return cmd
}

func (a *app) prepareKey() error {
	if _, err := a.openHere("vault rotate --prepare"); err != nil {
		return err
	}
	key, err := a.node.Folder.AddKey()
	if err != nil {
		return err
	}
	return a.showOwn(&struct {
		Key string `json:"key"`
	}{key}, func() {
		a.out.say("%s", key)
		a.err.say("This key is now in %s. Copy that file to every node, then run `writ vault rotate --to` with the key.", a.node.Folder.KeyPath())
	})
}
