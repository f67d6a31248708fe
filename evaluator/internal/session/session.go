// Package session keeps what each agent session has done, and the case that admins have put for it.
package session

import (
	"encoding/binary"
	"slices"

	"github.com/writ-ledger/writ/evaluator/internal/facts"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/keyed"
	"github.com/writ-ledger/writ/internal/limit"
)

// A Session is the sum of an agent session's calls that went ahead. A copy is not affected by later calls.
type Session struct {
	First                                        events.Time // of its first call, while its table lacks earlier ones
	Last                                         events.Time // of any call
	Calls, SecretsRead, EgressCalls, CommandsRun int64
	Read, Written                                Files
}

// A Step is what one call adds, as a session of that one call.
type Step = Session

// StepOf returns that of a call whose tool has these families.
func StepOf(families facts.Families, f *facts.Facts) *Step {
	one := func(holds bool) int64 {
		if holds {
			return 1
		}
		return 0
	}
	return &Step{
		Calls: 1, SecretsRead: one(f.Flags&facts.ReadsSecret != 0), EgressCalls: one(f.Flags&facts.IsEgress != 0), CommandsRun: one(families&facts.Command != 0),
		Read: filesOf(f.Read), Written: filesOf(f.Written),
	}
}

// plus returns s after the calls of later.
func (s Session) plus(later *Session) Session {
	return Session{
		s.First, later.Last, s.Calls + later.Calls, s.SecretsRead + later.SecretsRead, s.EgressCalls + later.EgressCalls, s.CommandsRun + later.CommandsRun,
		s.Read.union(later.Read), s.Written.union(later.Written),
	}
}

// Files is a set of paths, by their hashes. Past its limit it knows only that.
type Files struct {
	keys []keyed.Key // only ever added to, so copies may share them
	over bool
}

func filesOf(distinct []string) (f Files) {
	if len(distinct) > limit.SessionMaxFiles {
		return Files{over: true}
	}
	for _, path := range distinct {
		f.keys = append(f.keys, keyed.KeyOf("", path))
	}
	return f
}

// Len returns -1 past the limit.
func (f Files) Len() int {
	if f.over {
		return -1
	}
	return len(f.keys)
}

// Lacks returns how many of the others are not in f, or -1 if that is not known.
func (f Files) Lacks(others Files) int {
	if others.over || f.over && len(others.keys) > 0 {
		return -1
	}
	return len(f.absent(others))
}

const searchMaxKeys = 16

func (f Files) absent(others Files) []keyed.Key {
	has := func(key keyed.Key) bool { return slices.Contains(f.keys, key) }
	if len(others.keys) > searchMaxKeys {
		set := make(map[keyed.Key]bool, len(f.keys))
		for _, key := range f.keys {
			set[key] = true
		}
		has = func(key keyed.Key) bool { return set[key] }
	}
	return slices.DeleteFunc(slices.Clone(others.keys), has)
}

func (f Files) union(others Files) Files {
	if f.keys = append(f.keys, f.absent(others)...); f.over || others.over || len(f.keys) > limit.SessionMaxFiles {
		return Files{over: true}
	}
	return f
}

func (s *Session) numbers() [6]*int64 {
	return [...]*int64{(*int64)(&s.First), (*int64)(&s.Last), &s.Calls, &s.SecretsRead, &s.EgressCalls, &s.CommandsRun}
}

// Append implements keyed.Entry.
func (s Session) Append(to []byte) []byte {
	for _, n := range s.numbers() {
		to = binary.AppendVarint(to, *n)
	}
	for _, f := range []Files{s.Read, s.Written} {
		to = binary.AppendVarint(to, int64(f.Len()))
		for _, key := range f.keys {
			to = append(to, key[:]...)
		}
	}
	return to
}

// Decode implements keyed.Entry.
func (s Session) Decode(data []byte) Session {
	next := func() int64 {
		n, size := binary.Varint(data)
		data = data[size:]
		return n
	}
	for _, n := range s.numbers() {
		*n = next()
	}
	for _, f := range []*Files{&s.Read, &s.Written} {
		count := next()
		*f = Files{make([]keyed.Key, max(count, 0)), count < 0}
		for i := range f.keys {
			f.keys[i], data = keyed.Key(data), data[len(keyed.Key{}):]
		}
	}
	return s
}

// Bytes implements keyed.Entry.
func (s Session) Bytes() int { return (len(s.Read.keys) + len(s.Written.keys)) * len(keyed.Key{}) }

func (s Session) last() events.Time { return s.Last }

// A Case is a JSON object, and when its agent session was last heard of.
type Case struct {
	Last   events.Time
	Values string
}

// Append implements keyed.Entry.
func (c Case) Append(to []byte) []byte {
	return append(binary.AppendVarint(to, int64(c.Last)), c.Values...)
}

// Decode implements keyed.Entry.
func (Case) Decode(data []byte) Case {
	last, size := binary.Varint(data)
	return Case{events.Time(last), string(data[size:])}
}

// Bytes implements keyed.Entry.
func (c Case) Bytes() int { return len(c.Values) }

func (c Case) last() events.Time { return c.Last }
