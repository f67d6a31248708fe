package workspace

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/gate"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/state"
	"github.com/writ-ledger/writ/internal/value"
)

// A KeyRequest describes an API key to be made.
type KeyRequest struct {
	Role        Role   `json:"role"`
	AgentID     string `json:"agent_id,omitempty" jsonschema:"The only agent that a key with the role agent may act as"`
	Name        string `json:"name,omitempty"`
	CharterRole string `json:"charter_role,omitempty" jsonschema:"The role in a charter in which the key attests break-glass"`
}

// Check refuses a request that can never succeed.
func (r *KeyRequest) Check() error {
	r.Role = Role(value.Fold(string(r.Role)))
	switch {
	case !slices.Contains([]Role{Agent, Approver, Auditor, Admin}, r.Role):
		return fault.Malformed.Errorf("%s is not a role: use agent, approver, auditor or admin", value.Quote(string(r.Role)))
	case r.AgentID != "" && r.Role != Agent:
		return fault.Malformed.Errorf("only a key with the role agent can be bound to an agent")
	case r.CharterRole != "" && r.Role == Auditor:
		return fault.Malformed.Errorf("an auditor's key only reads, and so holds no charter role")
	}
	for _, given := range [][2]string{{"the key's name", r.Name}, {"agent_id", r.AgentID}, {"charter_role", r.CharterRole}} {
		if err := limit.CheckName(given[0], given[1]); given[1] != "" && err != nil {
			return err
		}
	}
	return nil
}

// A Key is an API key, without its secret.
type Key = state.Key

// A NewKey holds the secret, which is shown this once.
type NewKey struct {
	Key
	Secret string `json:"key"`
}

// CreateKey seals the hash of a new key.
func (w *Workspace) CreateKey(ctx context.Context, c *Caller, r KeyRequest) (*NewKey, error) {
	if err := r.Check(); err != nil {
		return nil, err
	}
	id, secret := strings.ToLower(rand.Text()[:16]), keyPrefix+w.Name+"_"+rand.Text()
	hash := events.Hash(sha256.Sum256([]byte(secret)))
	return run(ctx, w, c, func(tx *gate.Tx) (*NewKey, error) {
		if err := tx.State.RoomForKey(); err != nil {
			return nil, err
		}
		if _, err := tx.Append(&events.KeyCreated{KeyID: id, Name: r.Name, Role: string(r.Role), AgentID: r.AgentID, CharterRole: r.CharterRole, Hash: hash, By: c.By}); err != nil {
			return nil, err
		}
		return &NewKey{*tx.State.ValidKey(hash), secret}, nil
	})
}

// Keys are API keys, oldest first.
type Keys struct {
	Keys []*Key `json:"keys"`
}

// Keys lists every key, revoked or not.
func (w *Workspace) Keys(ctx context.Context, c *Caller) (*Keys, error) {
	return run(ctx, w, c, func(tx *gate.Tx) (*Keys, error) { return &Keys{tx.State.Keys()}, nil })
}

// A RevokedKey is one that no longer works.
type RevokedKey struct {
	Key
	Changed bool `json:"changed"`
}

// RevokeKey ends a key. No call that is decided afterwards, by any process, can use it.
func (w *Workspace) RevokeKey(ctx context.Context, c *Caller, id string) (*RevokedKey, error) {
	return run(ctx, w, c, func(tx *gate.Tx) (*RevokedKey, error) {
		key := tx.State.Key(id)
		switch {
		case key == nil: // the message must not repeat it: it may be the secret, given by mistake
			return nil, fault.NotFound.Errorf("there is no key with that id: `writ keys list` shows the ids")
		case key.RevokedAt != 0:
			return &RevokedKey{*key, false}, nil
		}
		_, err := tx.Append(&events.KeyRevoked{KeyID: id, By: c.By})
		return &RevokedKey{*tx.State.Key(id), true}, err
	})
}
