package evaluator

import (
	"github.com/writ-ledger/writ/evaluator/internal/charter"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/keyed"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

// roles are those that the actors of one charter have held. None is ever forgotten.
type roles struct {
	filled[keyed.Table[keyed.Mark]]
	*charter.Charter
}

func (m *Memory) trackRoles(s *Set, before map[string]*roles, gap int64) {
	m.roles = map[string]*roles{}
	for _, c := range s.charters {
		if c.roles == "" {
			continue
		}
		if m.roles[c.roles] = before[c.roles]; before[c.roles] == nil {
			m.roles[c.roles] = newRoles(c.Charter, history{gap: gap})
		}
	}
}

func newRoles(c *charter.Charter, h history) *roles {
	return &roles{newFilled(h, func(older, later *keyed.Table[keyed.Mark]) {
		for key, mark := range later.All() {
			older.Put(key, mark)
		}
	}), c}
}

func (m *Memory) knowsRoles(c *chartered) bool {
	return c.roles == "" || m.roles[c.roles] != nil && m.roles[c.roles].gap == 0
}

func (m *Memory) held(c *chartered) charter.Held {
	return func(key keyed.Key) bool {
		_, found := m.roles[c.roles].table.Get(key)
		return found
	}
}

func (m *Memory) observeRoles(r *events.Record) (counted bool) {
	for _, t := range m.roles {
		if !t.takes(r, "", false) {
			continue
		}
		for _, key := range t.Keys(t.HolderOf(r)) {
			if _, found := t.table.Get(key); !found {
				counted = true
				t.changed(m, t.table.Put(key, keyed.Mark{}))
			}
		}
	}
	return counted
}

func (m *Memory) roomForRoles(call *events.Call) error {
	for _, t := range m.roles {
		if t.table.Len() < limit.RolesHeldMaxCount {
			continue
		}
		for _, key := range t.Keys(t.HolderOf(&events.Record{Call: *call})) {
			if _, found := t.table.Get(key); !found {
				return fault.AtCapacity.Errorf("the actors of the charter %s have held the limit of %d roles, in all their sessions and tasks", value.Quote(t.CharterID), limit.RolesHeldMaxCount)
			}
		}
	}
	return nil
}
