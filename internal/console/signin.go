package console

import (
	"cmp"
	"errors"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/form"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/workspace"
)

const cookieName = "writ"

func (v *visit) authenticate() error {
	cookie, err := v.Cookie(cookieName)
	if err != nil {
		return workspace.ErrBadPass
	}
	return v.admit(cookie.Value, workspace.OfPass, func(w *workspace.Workspace) (*workspace.Caller, error) { return w.Bearer(v.ctx, cookie.Value) })
}

// admit tells a stranger nothing of which workspaces there are, or of what ails them.
func (v *visit) admit(secret string, nameIn func(string) (string, error), holder func(*workspace.Workspace) (*workspace.Caller, error)) error {
	name, err := nameIn(secret)
	if err != nil {
		return workspace.ErrBadPass
	}
	w, err := v.host.Open(v.ctx, name)
	if err == nil {
		v.workspace = w
		v.caller, err = holder(w)
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fault.NoWorkspace), errors.Is(err, fault.Unauthenticated), errors.Is(err, fault.Malformed):
		return workspace.ErrBadPass
	case v.ctx.Err() == nil:
		v.logger.Error("a workspace cannot be read", "error", err)
	}
	return fault.Unavailable.Errorf("Writ cannot read the ledger now: the server's log has the cause and the way out")
}

func signInPage(v *visit) error {
	v.caller = nil
	key := &form.Control{Name: "key", Label: "API key", Type: "password", Required: true, Errors: v.faults["key"]}
	return v.show("sign-in", data{"Title": "Sign in", "Key": key, "Next": v.get("next"), "Ended": v.has("ended")})
}

func signIn(v *visit) error {
	key := v.typed("key")
	err := v.admit(key, workspace.OfKey, func(w *workspace.Workspace) (*workspace.Caller, error) { return w.Authenticate(v.ctx, key) })
	switch {
	case errors.Is(err, fault.Unauthenticated):
		err = fault.Forbidden.Errorf("this key is not known, or has been revoked")
	case err == nil && v.caller.Role == workspace.Agent:
		err = fault.Forbidden.Errorf("this is an agent's key: the console takes one with the role approver, auditor or admin")
	}
	if err != nil {
		return v.refuse("key", err, signInPage)
	}
	pass, err := v.workspace.Pass(v.ctx, v.caller)
	if err != nil {
		return err
	}
	v.setCookie(pass, int(limit.PassMaxAge/time.Second))
	return v.goTo(cmp.Or(within(v.get("next")), Root))
}

// within returns an address if it is one of the console's.
func within(address string) string {
	if page, _, _ := strings.Cut(address, "?"); strings.HasPrefix(path.Clean(page), Root) && !strings.Contains(page, `\`) && strings.HasPrefix(page, Root) {
		return address
	}
	return ""
}

func signOut(v *visit) error {
	v.workspace.SignOut(v.caller)
	v.setCookie("", -1)
	return v.goTo(link("sign-in"))
}

// setCookie takes the browser's word for TLS, which a proxy may have ended.
func (v *visit) setCookie(pass string, seconds int) {
	http.SetCookie(v.w, &http.Cookie{
		Name: cookieName, Value: pass, Path: Root, MaxAge: seconds, HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: v.TLS != nil || strings.HasPrefix(v.Header.Get("Origin"), "https://"),
	})
}
