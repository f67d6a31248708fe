package api

import (
	"errors"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/internal/workspace"
)

// WorkspaceHeader names the workspace that a client means, as a guard against using the wrong key.
const WorkspaceHeader = "Writ-Workspace"

func (x *exchange) authenticate(r *route) error {
	if x.caller != nil {
		return nil
	}
	key := x.Header.Get("X-Api-Key")
	if scheme, token, _ := strings.Cut(x.Header.Get("Authorization"), " "); key == "" && strings.EqualFold(scheme, "Bearer") {
		key = strings.TrimSpace(token)
	}
	if key == "" {
		return fault.Unauthenticated.Errorf("send an API key in the header X-API-Key, or as Authorization: Bearer; `writ keys create` makes one")
	}
	name, err := workspace.OfKey(key)
	if err == nil {
		x.workspace, err = x.host.Open(x.ctx, name)
	}
	if err == nil && r.hot {
		x.caller, err = x.workspace.Recall(x.ctx, key)
	}
	if err == nil && (!r.hot || !r.admits(x.caller.Role)) {
		x.caller, err = x.workspace.Authenticate(x.ctx, key)
	}
	switch meant := x.Header.Get(WorkspaceHeader); {
	case errors.Is(err, fault.NoWorkspace) || errors.Is(err, fault.Unauthenticated):
		return workspace.ErrBadKey
	case err != nil:
		return x.withhold(err)
	case meant != "" && meant != name:
		return fault.Forbidden.Errorf("this key belongs to the workspace %q, not to %s", name, value.Quote(meant))
	case !r.admits(x.caller.Role):
		return fault.Forbidden.Errorf("this needs a key with the role %s, and this one has the role %s", r.roleNames(), x.caller.Role)
	}
	return nil
}

func (r *route) admits(role workspace.Role) bool {
	return role == workspace.Admin || slices.Contains(r.roles, role)
}

func (r *route) roleNames() string {
	names := ""
	for _, role := range r.roles {
		names += string(role) + " or "
	}
	return names + string(workspace.Admin)
}
