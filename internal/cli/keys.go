package cli

import (
	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/internal/client"
	"github.com/writ-ledger/writ/internal/workspace"
)

func (a *app) keysCommand() *cobra.Command {
	var request workspace.KeyRequest
	create := command("create", "Make an API key, and print it this once", func([]string) error {
		if err := request.Check(); err != nil {
			return usageError{err}
		}
		return post(a, "keys", request, func(key *workspace.NewKey) {
			a.err.say("Made the %s key %s. Writ keeps only its hash, so store it now.", key.Role, key.ID)
			a.out.say("%s", key.Secret)
		})
	})
	create.Flags().StringVar((*string)(&request.Role), "role", "", "agent, approver, auditor or admin")
	create.Flags().StringVar(&request.AgentID, "agent", "", "the only `agent` that the key may act as")
	create.Flags().StringVar(&request.Name, "name", "", "whose key it is; sealed with what it ratifies")
	create.Flags().StringVar(&request.CharterRole, "charter-role", "", "the `role` in a charter in which it attests break-glass")
	offer(create, "role", "agent", "approver", "auditor", "admin")
	_ = create.MarkFlagRequired("role")

	list := command("list", "List the API keys", func([]string) error {
		return get(a, "keys", nil, func(reply *workspace.Keys) {
			t := newTable("ID", "ROLE", "AGENT", "NAME", "CREATED", "REVOKED")
			for _, key := range reply.Keys {
				var revoked any = ""
				if key.RevokedAt != 0 {
					revoked = key.RevokedAt
				}
				role := key.Role
				if key.CharterRole != "" {
					role += " (" + key.CharterRole + ")"
				}
				t.add(key.ID, role, key.AgentID, key.Name, key.CreatedAt, revoked)
			}
			a.out.list(t, "There is no API key. `writ keys create --role agent` makes one.")
		})
	})
	revoke := command("revoke ID", "End an API key at once", func(args []string) error {
		return post(a, "keys/"+client.Segment(args[0])+"/revoke", nil, func(key *workspace.RevokedKey) {
			a.out.say("The key %s is revoked, as of %s.", key.ID, key.RevokedAt)
		})
	})
	return parent("keys", "Make, list and revoke API keys", create, list, revoke)
}
