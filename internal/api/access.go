package api

import (
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/internal/workspace"
)

// WorkspaceHeader names the workspace that a client means, as a guard against using the wrong key.
const WorkspaceHeader = "Writ-Workspace"

func (x *exchange) key() string {
	key := x.Header.Get("X-Api-Key")
	if scheme, token, _ := strings.Cut(x.Header.Get("Authorization"), " "); key == "" && strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return key
}

func (x *exchange) authenticate(r *route) error {
	if x.caller != nil {
		return nil
	}
	key := x.key()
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
	if err == nil && !r.hot {
		x.caller, err = x.workspace.Authenticate(x.ctx, key)
	}
	switch meant := x.Header.Get(WorkspaceHeader); {
	case errors.Is(err, fault.NoWorkspace) || errors.Is(err, fault.Unauthenticated):
		return workspace.ErrBadKey
	case err != nil:
		return x.withhold(err)
	case meant != "" && meant != name:
		return fault.Forbidden.Errorf("this key belongs to the workspace %q, not to %s", name, value.Quote(meant))
	}
	return r.permit(x.caller.Role)
}

// recheck is for a refusal on a hot route, which may have come before the gate saw the key. A key
// that was revoked meanwhile learns only that.
func (x *exchange) recheck(refusal error) error {
	if x.workspace != nil && slices.Contains([]fault.Code{fault.Malformed, fault.TooLarge, fault.Forbidden, fault.NotFound, fault.Conflict}, fault.Of(refusal)) {
		if _, err := x.workspace.Authenticate(x.ctx, x.key()); errors.Is(err, fault.Unauthenticated) {
			return err
		}
	}
	return refusal
}

// Permit refuses a role that may not use the operation with that id in the OpenAPI document.
func Permit(role workspace.Role, operation string) error { return operations()[operation].permit(role) }

var operations = sync.OnceValue(func() map[string]*route {
	byID := map[string]*route{}
	for _, r := range routes() {
		byID[r.id] = &r
	}
	return byID
})

func (r *route) permit(role workspace.Role) error {
	if !r.admits(role) {
		return fault.Forbidden.Errorf("this needs a key with the role %s, and this one has the role %s", r.roleNames(), role)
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
