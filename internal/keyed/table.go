// Package keyed holds state that grows with history, so that a process reads only the part that it
// needs and writes only the part that it has changed.
//
// A table is spread over 4,096 shards by its keys, which are hashes. Saved, each shard is a page, each 64
// shards have a page of references to theirs, and the table's root refers to those. A reference holds
// its page's hash. So whoever signs the root vouches for every entry, and for every absence.
package keyed

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"iter"
	"maps"
	"slices"

	"github.com/writ-ledger/writ/internal/limit"
)

// A Key is 128 bits of SHA-256.
type Key [16]byte

// KeyOf returns the key of two texts, of which the first is no longer than a name.
func KeyOf(first, second string) Key {
	var buffer [2 + 2*limit.NameMaxBytes]byte
	text := binary.BigEndian.AppendUint16(buffer[:0], uint16(len(first)))
	sum := sha256.Sum256(append(append(text, first...), second...))
	return Key(sum[:len(Key{})])
}

// An Entry can be saved. Decode is called on the zero value, and is given only what Append wrote.
type Entry[V any] interface {
	Append(to []byte) []byte
	Decode(data []byte) V
	Bytes() int
}

const fanOut = 64

// A Table is a map for one goroutine at a time. The zero Table is empty.
type Table[V Entry[V]] struct {
	count, bytes int
	groups       [fanOut]*group[V]
	refs         []byte // to the groups' pages
	get          func(ref []byte) []byte
	grown        []*shard[V]
}

type group[V Entry[V]] struct {
	shards [fanOut]shard[V]
	refs   []byte
}

type shard[V Entry[V]] struct {
	entries map[Key]V // nil until it is needed
	changed bool
	kept    int // how many it had after its last sweep
}

// Len returns how many entries there are, counting the dead ones that no sweep has met.
func (t *Table[V]) Len() int { return t.count }

// Bytes returns the sum of their sizes.
func (t *Table[V]) Bytes() int { return t.bytes }

func (t *Table[V]) page(refs []byte, i int) []byte {
	if len(refs) == 0 || [refBytes]byte(refs[i*refBytes:]) == [refBytes]byte{} {
		return nil
	}
	return t.get(refs[i*refBytes:][:refBytes])
}

func (t *Table[V]) shard(g, i int) *shard[V] {
	if t.groups[g] == nil {
		t.groups[g] = &group[V]{refs: t.page(t.refs, g)}
	}
	s := &t.groups[g].shards[i]
	if s.entries == nil {
		s.entries = map[Key]V{}
		for page := t.page(t.groups[g].refs, i); len(page) > 0; {
			size, n := binary.Uvarint(page[len(Key{}):])
			rest := page[len(Key{})+n:]
			s.entries[Key(page)], page = (*new(V)).Decode(rest[:size:size]), rest[size:]
		}
		s.kept = len(s.entries)
	}
	return s
}

func (t *Table[V]) shardOf(key Key) *shard[V] { return t.shard(int(key[0]%fanOut), int(key[1]%fanOut)) }

// Get may find an entry that is dead.
func (t *Table[V]) Get(key Key) (v V, found bool) {
	if t.count > 0 {
		v, found = t.shardOf(key).entries[key]
	}
	return v, found
}

// Put sets an entry, and returns how to take that back.
func (t *Table[V]) Put(key Key, v V) (undo func()) {
	s := t.shardOf(key)
	old, had := t.remove(s, key)
	if t.add(s, key, v); !had && len(s.entries) == s.kept+s.kept/4+1 {
		t.grown = append(t.grown, s)
	}
	return func() {
		if t.remove(s, key); had {
			t.add(s, key, old)
		}
	}
}

func (t *Table[V]) add(s *shard[V], key Key, v V) {
	s.entries[key], s.changed = v, true
	t.count, t.bytes = t.count+1, t.bytes+v.Bytes()
}

func (t *Table[V]) remove(s *shard[V], key Key) (old V, had bool) {
	if old, had = s.entries[key]; had {
		delete(s.entries, key)
		s.changed, t.count, t.bytes = true, t.count-1, t.bytes-old.Bytes()
	}
	return old, had
}

func (t *Table[V]) sweep(s *shard[V], dead func(V) bool) {
	for key, v := range s.entries {
		if dead != nil && dead(v) {
			t.remove(s, key)
		}
	}
	s.kept = len(s.entries)
}

// Sweep drops the dead entries of the shards that have grown by a quarter, which keeps the cost for
// each Put small and the table within a quarter of the most that was ever alive. Like Save, it
// takes nil if no entry ever dies.
func (t *Table[V]) Sweep(dead func(V) bool) {
	for _, s := range t.grown {
		t.sweep(s, dead)
	}
	t.grown = t.grown[:0]
}

// SweepAll drops every dead entry.
func (t *Table[V]) SweepAll(dead func(V) bool) {
	for s := range t.shards {
		t.sweep(s, dead)
	}
}

func (t *Table[V]) shards(yield func(*shard[V]) bool) {
	for i := 0; i < fanOut*fanOut && t.count > 0 && yield(t.shard(i/fanOut, i%fanOut)); i++ {
	}
}

// All yields every entry, in no order.
func (t *Table[V]) All() iter.Seq2[Key, V] {
	return func(yield func(Key, V) bool) {
		for s := range t.shards {
			for key, v := range s.entries {
				if !yield(key, v) {
					return
				}
			}
		}
	}
}

// Save hands put the pages that have changed since the last Save or Restore, or else all of them, and
// returns the root. It drops their dead entries. Saved whole, equal tables give equal bytes.
func (t *Table[V]) Save(whole bool, dead func(V) bool, put func(page []byte) (ref []byte)) (root []byte) {
	if whole {
		t.SweepAll(dead)
		t.refs = nil
	}
	for g, group := range t.groups {
		if group == nil {
			continue
		} else if whole {
			group.refs = nil
		}
		changed := false
		for i := range group.shards {
			if s := &group.shards[i]; s.changed || whole {
				t.sweep(s, dead)
				group.refs, s.changed, changed = refer(group.refs, i, s.encode(), put), false, true
			}
		}
		if changed {
			t.refs = refer(t.refs, g, group.refs, put)
		}
	}
	return append(binary.AppendUvarint(binary.AppendUvarint(nil, uint64(t.count)), uint64(t.bytes)), t.refs...)
}

// refer saves a page, unless it is empty, and makes the reference at i lead to it.
func refer(refs []byte, i int, page []byte, put func([]byte) []byte) []byte {
	switch {
	case len(page) == 0 && len(refs) > 0:
		clear(refs[i*refBytes:][:refBytes])
	case len(page) > 0:
		if len(refs) == 0 {
			refs = make([]byte, fanOut*refBytes)
		}
		copy(refs[i*refBytes:], put(page))
	}
	return refs
}

func (s *shard[V]) encode() (page []byte) {
	var data []byte
	for _, key := range slices.SortedFunc(maps.Keys(s.entries), func(a, b Key) int { return bytes.Compare(a[:], b[:]) }) {
		data = s.entries[key].Append(data[:0])
		page = append(binary.AppendUvarint(append(page, key[:]...), uint64(len(data))), data...)
	}
	return page
}

// IsRoot reports whether Restore can take data: two numbers, then all the references or none.
func IsRoot(data []byte) bool {
	for range 2 {
		_, size := binary.Uvarint(data)
		if size <= 0 {
			return false
		}
		data = data[size:]
	}
	return len(data) == 0 || len(data) == fanOut*refBytes
}

// Restore makes an empty table the one that Save gave this root for. get is asked for each page when it
// is first needed. If it gives nil, the table lacks those entries, and must be thrown away.
func (t *Table[V]) Restore(root []byte, get func(ref []byte) []byte) {
	count, n := binary.Uvarint(root)
	size, m := binary.Uvarint(root[n:])
	*t = Table[V]{count: int(count), bytes: int(size), refs: root[n+m:], get: get}
}

// A Mark is the entry of a table that is a set.
type Mark struct{}

// Append implements Entry.
func (Mark) Append(to []byte) []byte { return to }

// Decode implements Entry.
func (Mark) Decode([]byte) Mark { return Mark{} }

// Bytes implements Entry.
func (Mark) Bytes() int { return 0 }
