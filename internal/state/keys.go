package state

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
)

// A Key is an API key, without its secret.
type Key struct {
	ID          string      `json:"id"`
	Name        string      `json:"name,omitempty"`
	Role        string      `json:"role"`
	AgentID     string      `json:"agent_id,omitempty"`     // the only agent that it may act as
	CharterRole string      `json:"charter_role,omitempty"` // in which it attests break-glass
	Founder     string      `json:"founder,omitempty" jsonschema:"If a key made it: the first of those that it goes back to"`
	CreatedAt   events.Time `json:"created_at"`
	RevokedAt   events.Time `json:"revoked_at,omitzero"`
	Hash        events.Hash `json:"-"`
}

// ValidKey returns the key whose secret has this hash, or nil if there is none or it is revoked.
func (s *State) ValidKey(hash events.Hash) *Key {
	if key := s.keys[hash]; key != nil && key.RevokedAt == 0 {
		return key
	}
	return nil
}

// Key returns the key with that id, revoked or not, or nil.
func (s *State) Key(id string) *Key {
	for _, key := range s.keys {
		if key.ID == id {
			return key
		}
	}
	return nil
}

// Keys returns every key, oldest first.
func (s *State) Keys() []*Key {
	return slices.SortedFunc(maps.Values(s.keys), func(a, b *Key) int {
		return cmp.Or(cmp.Compare(a.CreatedAt, b.CreatedAt), cmp.Compare(a.ID, b.ID))
	})
}

// RoomForKey refuses a key past the limit.
func (s *State) RoomForKey() error {
	if len(s.keys) >= limit.KeysMaxCount {
		return fault.AtCapacity.Errorf("the workspace has reached the limit of %d API keys", limit.KeysMaxCount)
	}
	return nil
}

func (s *State) keyOf(by string) *Key {
	if id, ok := strings.CutPrefix(by, "key:"); ok {
		return s.Key(id)
	}
	return nil
}

// Founder follows a key back through the keys that made it, to the one that was made from the data folder.
// Whoever holds that one could hold them all.
func (s *State) Founder(by string) string {
	if key := s.keyOf(by); key != nil && key.Founder != "" {
		return key.Founder
	}
	return by
}

func (s *State) applyKeyCreated(e *events.Event, b *events.KeyCreated) {
	key := &Key{ID: b.KeyID, Name: b.Name, Role: b.Role, AgentID: b.AgentID, CharterRole: b.CharterRole, CreatedAt: e.Time, Hash: b.Hash}
	if s.keyOf(b.By) != nil {
		key.Founder = s.Founder(b.By)
	}
	put(s, s.keys, b.Hash, key)
}

func (s *State) applyRevoked(e *events.Event, b *events.KeyRevoked) error {
	old := s.Key(b.KeyID)
	if old == nil {
		return fmt.Errorf("there is no key %q", b.KeyID)
	}
	key := *old
	key.RevokedAt = e.Time
	put(s, s.keys, key.Hash, &key)
	return nil
}
