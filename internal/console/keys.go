package console

import (
	"cmp"
	"slices"

	"github.com/writ-ledger/writ/internal/form"
	"github.com/writ-ledger/writ/internal/workspace"
)

var roles = form.Options("agent", "Agent: sends calls", "approver", "Approver: answers escalations", "auditor", "Auditor: reads and backtests", "admin", "Admin: does everything")

func keys(v *visit) error { return showKeys(v, nil) }

func showKeys(v *visit, created *workspace.NewKey) error {
	list, err := v.workspace.Keys(v.ctx, v.caller)
	if err != nil {
		return err
	}
	slices.SortFunc(list.Keys, func(a, b *workspace.Key) int {
		return cmp.Or(cmp.Compare(min(a.RevokedAt, 1), min(b.RevokedAt, 1)), cmp.Compare(b.CreatedAt, a.CreatedAt), cmp.Compare(a.ID, b.ID))
	})
	return v.show("keys", data{"Title": "Keys", "Leaf": leafOf(list.Keys, v.number("page")), "Created": created, "Fields": v.fields(
		form.Control{Name: "name", Label: "Name", Hint: "Of its holder. The ledger shows it beside all that the key does."},
		form.Control{Name: "role", Label: "Role", Options: roles},
		form.Control{Name: "agent", Label: "Only as this agent", Hint: "For an agent's key. Empty lets it call as any agent."},
	)})
}

func createKey(v *visit) error {
	r := workspace.KeyRequest{Role: workspace.Role(v.get("role")), Name: v.typed("name")}
	if err := r.Check(); err != nil {
		return v.refuse("name", err, keys)
	}
	r.AgentID = v.typed("agent")
	if err := r.Check(); err != nil {
		return v.refuse("agent", err, keys)
	}
	created, err := v.workspace.CreateKey(v.ctx, v.caller, r)
	if err != nil {
		return v.refuse(noField, err, keys)
	}
	clear(v.Form)
	return showKeys(v, created)
}

func revokeKey(v *visit) error {
	if _, err := v.workspace.RevokeKey(v.ctx, v.caller, v.PathValue("id")); err != nil {
		return v.refuse(noField, err, keys)
	}
	return v.goTo(link("keys", "done", "revoked"))
}
