package workspace

import (
	"cmp"
	"context"
	"crypto/sha256"
	"strconv"
	"strings"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/gate"
	"github.com/writ-ledger/writ/internal/value"
)

// A Role says what a caller may do.
type Role string

// The roles of API keys.
const (
	Agent    Role = "agent"
	Approver Role = "approver"
	Auditor  Role = "auditor"
	Admin    Role = "admin"
)

// A Caller is whoever a request comes from.
type Caller struct {
	By      string // as it is sealed
	Name    string
	Role    Role
	AgentID string // the only agent that it may act as, or empty

	CharterRole string // in which it may attest break-glass

	key *events.Hash // nil for a system user
}

// SystemUser is someone with access to the data folder, which is an admin's access.
func SystemUser(name string) *Caller { return &Caller{By: "user:" + name, Name: name, Role: Admin} }

func (c *Caller) mayActAs(agent string) error {
	if c.AgentID != "" && agent != c.AgentID {
		return fault.Forbidden.Errorf("this key may act only as the agent %s, not as %s", value.Quote(c.AgentID), value.Quote(agent))
	}
	return nil
}

// An API key is "writ_<workspace>_<secret>". The secret has no underscore.
const keyPrefix = "writ_"

// ErrBadKey says nothing of why, so that it tells a stranger nothing.
var ErrBadKey = fault.Unauthenticated.Errorf("the API key is unknown or revoked")

// OfKey returns the name of the workspace that an API key claims to belong to.
func OfKey(key string) (string, error) {
	rest, ok := strings.CutPrefix(key, keyPrefix)
	end := strings.LastIndexByte(rest, '_')
	if !ok || end < 1 {
		return "", ErrBadKey
	}
	return rest[:end], nil
}

// Authenticate returns the holder of an API key, as the ledger stands now.
func (w *Workspace) Authenticate(ctx context.Context, key string) (*Caller, error) {
	return w.holder(ctx, sha256.Sum256([]byte(key)))
}

func (w *Workspace) holder(ctx context.Context, hash events.Hash) (*Caller, error) {
	c, err := run(ctx, w, &Caller{key: &hash}, func(tx *gate.Tx) (*Caller, error) {
		k := tx.State.ValidKey(hash)
		return &Caller{"key:" + k.ID, cmp.Or(k.Name, k.ID), Role(k.Role), k.AgentID, k.CharterRole, &hash}, nil
	})
	if err == nil {
		w.callers.Store(hash, c)
	}
	return c, err
}

// Recall is Authenticate without a turn at the gate for a key that has been seen before. The key
// may have been revoked since, which the next method that is given the caller finds out.
func (w *Workspace) Recall(ctx context.Context, key string) (*Caller, error) {
	if c, ok := w.callers.Load(events.Hash(sha256.Sum256([]byte(key)))); ok {
		return c.(*Caller), nil
	}
	return w.Authenticate(ctx, key)
}

func (w *Workspace) admit(tx *gate.Tx, c *Caller) error {
	switch {
	case c.key != nil && tx.State.ValidKey(*c.key) == nil:
		w.callers.Delete(*c.key)
		return ErrBadKey
	case tx.State.Size() == 0:
		return Missing(strconv.Quote(w.Name))
	}
	return nil
}
