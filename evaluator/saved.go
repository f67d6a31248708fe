package evaluator

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/writ-ledger/writ/evaluator/internal/contract"
	"github.com/writ-ledger/writ/evaluator/internal/expr"
	"github.com/writ-ledger/writ/evaluator/internal/window"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/keyed"
	"github.com/writ-ledger/writ/schemas"
)

// What this file saves is for the same build to restore. It is a cache, not a format. Restoring refuses what
// is misshapen, but it cannot tell a changed count or name: the caller vouches for the bytes, as a snapshot's signature does.

type savedMemory struct {
	Counters        []savedCounter
	Sessions, Roles []savedTable
	Cases           []byte
}

type savedCounter struct {
	Key string
	Gap int64
	window.Saved
}

type savedTable struct {
	Key  string
	Gap  int64
	Root []byte
}

// Save returns m as it stands at now, for Restore in the same build. Agent sessions go to put, a page at a
// time: all of them if whole is set, and otherwise those that have changed since the last Save or Restore.
// A ref is 44 bytes, not all zero. No change may be left to undo.
func (m *Memory) Save(now events.Time, whole bool, put func(page []byte) (ref []byte)) ([]byte, error) {
	saved := savedMemory{Cases: m.cases.Save(whole, m.cases.Idle(now), put)}
	for _, c := range m.list {
		saved.Counters = append(saved.Counters, savedCounter{c.tally.Key, c.gap, c.Save(int64(now))})
	}
	for _, key := range slices.Sorted(maps.Keys(m.sessions)) {
		t := m.sessions[key]
		saved.Sessions = append(saved.Sessions, savedTable{key, t.gap, t.table.Save(whole, t.table.Idle(now), put)})
	}
	for _, key := range slices.Sorted(maps.Keys(m.roles)) {
		saved.Roles = append(saved.Roles, savedTable{key, m.roles[key].gap, m.roles[key].table.Save(whole, nil, put)})
	}
	var data bytes.Buffer
	err := gob.NewEncoder(&data).Encode(&saved)
	return data.Bytes(), err
}

// Restore fills a new memory with what one for the same set saved. It asks get for each page when a call
// first needs it, and get gives that page as it was put, or nil. After an error or a nil, m must be thrown away.
func (m *Memory) Restore(data []byte, get func(ref []byte) (page []byte)) error {
	var saved savedMemory
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&saved); err != nil {
		return fmt.Errorf("reading saved counters: %w", err)
	}
	if len(saved.Counters) != len(m.list) || len(saved.Sessions) != len(m.sessions) || len(saved.Roles) != len(m.roles) {
		return errOtherSet
	}
	if !keyed.IsRoot(saved.Cases) || slices.ContainsFunc(slices.Concat(saved.Sessions, saved.Roles), func(t savedTable) bool { return !keyed.IsRoot(t.Root) }) {
		return errors.New("a saved table does not hold together")
	}
	for i, c := range m.list {
		if saved.Counters[i].Key != c.tally.Key {
			return errOtherSet
		}
		c.gap = saved.Counters[i].Gap
		if err := c.Restore(saved.Counters[i].Saved); err != nil {
			return err
		}
	}
	for _, s := range saved.Sessions {
		t := m.sessions[s.Key]
		if t == nil {
			return errOtherSet
		}
		t.gap = s.Gap
		t.table.Restore(s.Root, get)
	}
	for _, s := range saved.Roles {
		t := m.roles[s.Key]
		if t == nil {
			return errOtherSet
		}
		t.gap = s.Gap
		t.table.Restore(s.Root, get)
	}
	m.cases.Restore(saved.Cases, get)
	return nil
}

var errOtherSet = errors.New("the counters were saved for other policies")

type savedTree struct {
	Text string
	Tree *expr.Node
}

// Save returns the work that Restore, in the same build, need not do again. It may be empty.
func (p *Policy) Save() []byte {
	var saved []savedTree
	for _, text := range slices.Sorted(maps.Keys(p.trees)) {
		saved = append(saved, savedTree{text, p.trees[text]})
	}
	var data bytes.Buffer
	if len(saved) == 0 || gob.NewEncoder(&data).Encode(saved) != nil {
		return nil
	}
	return data.Bytes()
}

// Restore is Load, made quicker by what the same policy saved. It runs the saved rules in place of their
// texts, so saved must be kept as safely as normal.
func Restore(normal, saved []byte, tools schemas.Registry) (*Policy, error) {
	var list []savedTree
	if len(saved) > 0 {
		if err := gob.NewDecoder(bytes.NewReader(saved)).Decode(&list); err != nil {
			return nil, fmt.Errorf("reading saved rules: %w", err)
		}
	}
	trees := contract.Trees{}
	for _, s := range list {
		if !s.Tree.Sound() {
			return nil, errors.New("a saved rule does not hold together")
		}
		trees[s.Text] = s.Tree
	}
	return load(normal, tools, trees)
}
