// Package conformance holds the tests that every ledger.Log must pass.
package conformance

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"sync"
	"testing"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/ledgertest"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/ledger"
)

// Storage is a new, empty log of the workspace ledgertest.Workspace.
type Storage struct {
	// Open returns another handle on it, as another process would have. The suite closes it.
	Open func() (ledger.Log, error)

	// Damage makes the batch that begins at event first unreadable. Nil skips the tests that need it.
	Damage func(first int64) error
}

// Run tests a backend. The batches that it expects to count are all signed and sound, so a backend
// is free to check them.
func Run(t *testing.T, create func(*testing.T) Storage) {
	for name, test := range map[string]func(*suite){
		"an empty log":                   (*suite).empty,
		"batches outlive their handle":   (*suite).durable,
		"compare-and-append":             (*suite).compareAndAppend,
		"a resent batch counts once":     (*suite).resend,
		"one of racing writers wins":     (*suite).race,
		"read from any event":            (*suite).readFrom,
		"use while reading":              (*suite).useWhileReading,
		"the largest batch":              (*suite).largest,
		"wait":                           (*suite).wait,
		"turns end":                      (*suite).turns,
		"an ended context reads nothing": (*suite).cancelled,
		"damage is reported":             (*suite).damage,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := &suite{T: t, Storage: create(t), w: ledgertest.NewWriter(t)}
			s.log = s.open()
			test(s)
		})
	}
}

type suite struct {
	*testing.T
	Storage
	log ledger.Log
	w   *ledgertest.Writer
}

func (s *suite) open() ledger.Log {
	s.Helper()
	log, err := s.Open()
	ledgertest.Must(s, err)
	s.Cleanup(func() { ledgertest.Must(s, log.Close()) })
	return log
}

func (s *suite) append(log ledger.Log, batches ...events.Batch) {
	s.Helper()
	for _, b := range batches {
		ledgertest.Must(s, log.Append(s.Context(), b))
	}
}

func (s *suite) conflict(log ledger.Log, what string, b events.Batch) {
	s.Helper()
	if err := log.Append(s.Context(), b); !errors.Is(err, ledger.ErrConflict) {
		s.Errorf("appending %s: %v, want a conflict", what, err)
	}
}

// expect keeps every batch until the read has ended, so it notices a buffer that was used twice.
func (s *suite) expect(log ledger.Log, from int64, want ...events.Batch) {
	s.Helper()
	var got []events.Batch
	for b, err := range log.Read(s.Context(), from) {
		ledgertest.Must(s, err)
		got = append(got, b)
	}
	if !slices.EqualFunc(got, want, func(a, b events.Batch) bool { return bytes.Equal(a.Encode(), b.Encode()) }) {
		s.Fatalf("reading from event %d gave %d batches, which are not the %d expected", from, len(got), len(want))
	}
}

func (s *suite) empty() {
	s.expect(s.log, 0)
	ledgertest.Must(s, s.log.Wait(s.Context(), 0))
	s.conflict(s.log, "a batch that is not the first", s.w.Calls(1))
	if held, err := ledger.Holds(s.Context(), s.log, 0, events.Hash{}); held || err != nil {
		s.Errorf("it holds event 0: %t, %v", held, err)
	}
}

func (s *suite) durable() {
	s.w.Calls(2)
	writer, err := s.Open()
	ledgertest.Must(s, err)
	s.append(writer, s.w.Batches...)
	s.expect(s.log, 0, s.w.Batches...)
	ledgertest.Must(s, writer.Close())
	s.expect(s.open(), 0, s.w.Batches...)
}

func (s *suite) compareAndAppend() {
	fork := s.w.Fork()
	s.w.Calls(1)
	s.append(s.log, s.w.Batches...)
	ahead := s.w.Fork()
	ahead.Calls(2)
	for _, log := range []ledger.Log{s.log, s.open()} {
		loser := fork.Fork()
		s.conflict(log, "another beginning", s.w.Again().Batches[0])
		s.conflict(log, "a batch whose place is taken", loser.Calls(1))
		s.conflict(log, "a batch that follows the loser", loser.Calls(1))
		s.conflict(log, "a batch that leaves a gap", ahead.Fork().Calls(1))
		s.conflict(log, "no events", events.Batch{Version: events.Version, First: s.w.Head.Size})
	}
	s.append(s.log, s.w.Calls(1))
	s.expect(s.log, 0, s.w.Batches...)
}

func (s *suite) resend() {
	other := s.open()
	for range 3 {
		s.append(s.log, s.w.Batches...)
		s.append(other, s.w.Batches...)
		s.expect(s.log, 0, s.w.Batches...)
		s.w.Calls(1)
	}
}

func (s *suite) race() {
	logs := []ledger.Log{s.log, s.log, s.open(), s.open()}
	s.append(s.log, s.w.Batches...)
	for round := range 10 {
		forks, errs := make([]*ledgertest.Writer, len(logs)), make([]error, len(logs))
		var racing sync.WaitGroup
		for i, log := range logs {
			forks[i] = s.w.Fork()
			b := forks[i].Calls(i + 1)
			racing.Go(func() { errs[i] = log.Append(s.Context(), b) })
		}
		racing.Wait()
		winner := slices.Index(errs, nil)
		for i, err := range errs {
			if winner < 0 || i != winner && !errors.Is(err, ledger.ErrConflict) {
				s.Fatalf("round %d ended with %v", round, errs)
			}
		}
		s.w = forks[winner]
	}
	for _, log := range logs {
		s.expect(log, 0, s.w.Batches...)
	}
}

func (s *suite) readFrom() {
	for n := range 12 {
		s.w.Calls(1 + n%4)
	}
	s.append(s.log, s.w.Batches...)
	for i, b := range s.w.Batches {
		for j, entry := range b.Entries {
			seq := b.First + int64(j)
			s.expect(s.log, seq, s.w.Batches[i:]...)
			entries, err := ledger.At(s.Context(), s.log, seq)
			if err != nil || len(entries) != len(b.Entries)-j || !bytes.Equal(entries[0].Line, entry.Line) {
				s.Fatalf("at event %d: %d entries, %v", seq, len(entries), err)
			}
			if held, err := ledger.Holds(s.Context(), s.log, seq, s.w.Head.Hash); err != nil || held != (seq == s.w.Head.Size-1) {
				s.Fatalf("event %d has the last hash: %t, %v", seq, held, err)
			}
		}
	}
	s.expect(s.log, s.w.Head.Size)
	s.expect(s.log, s.w.Head.Size+100)
	if _, err := ledger.At(s.Context(), s.log, s.w.Head.Size); !errors.Is(err, ledger.ErrDamaged) {
		s.Errorf("past the end: %v", err)
	}
}

func (s *suite) useWhileReading() {
	s.w.Calls(1)
	s.w.Calls(1)
	s.append(s.log, s.w.Batches...)
	size, next := s.w.Head.Size, int64(0)
	for b, err := range s.log.Read(s.Context(), 0) {
		if err != nil || b.First != next {
			s.Fatalf("event %d came where %d was due: %v", b.First, next, err)
		}
		if next = b.End(); next < size {
			s.append(s.log, s.w.Calls(1))
			s.expect(s.log, 0, s.w.Batches...)
		}
	}
	if next < size {
		s.Errorf("the read ended at event %d of %d", next, size)
	}
}

func (s *suite) largest() {
	s.append(s.log, s.w.Batches...)
	sized := func(w *ledgertest.Writer, size int) events.Batch {
		seal := func(w *ledgertest.Writer, n int) events.Batch {
			return w.Seal(&events.ActionProposed{Call: events.Call{Payload: make([]byte, n)}}, &events.DecisionMade{})
		}
		probe := seal(w.Fork(), size/2)
		return seal(w, size-len(probe.Encode())+size/2)
	}
	s.conflict(s.log, "a batch past the limit", sized(s.w.Fork(), limit.BatchMaxBytes+1))
	s.append(s.log, sized(s.w, limit.BatchMaxBytes), s.w.Calls(1))
	s.expect(s.log, 0, s.w.Batches...)
}

func (s *suite) wait() {
	s.append(s.log, s.w.Batches...)
	for _, writer := range []ledger.Log{s.log, s.open()} {
		size := s.w.Head.Size + 3
		seen := make(chan error, 1)
		go func() {
			err := s.log.Wait(s.Context(), size)
			if err == nil {
				_, err = ledger.At(s.Context(), s.log, size-1)
			}
			seen <- err
		}()
		s.append(writer, s.w.Calls(1), s.w.Calls(1))
		ledgertest.Must(s, <-seen)
	}
	ctx, cancel := context.WithCancel(s.Context())
	go cancel()
	if err := s.log.Wait(ctx, s.w.Head.Size+1); !errors.Is(err, context.Canceled) {
		s.Errorf("waiting for an event that never comes: %v", err)
	}
}

// Each way of ending a turn must let the next writer in.
func (s *suite) turns() {
	other := s.open()
	s.append(s.log, s.w.Batches...)
	for _, use := range []func(){
		func() {},
		func() { s.append(s.log, s.w.Calls(1)) },
		func() { s.append(s.log, s.w.Batches[0]) },
		func() { s.conflict(s.log, "another beginning", s.w.Again().Batches[0]) },
	} {
		release, err := s.log.TakeTurn(s.Context())
		ledgertest.Must(s, err)
		s.expect(s.log, 0, s.w.Batches...)
		use()
		release()
		s.append(other, s.w.Calls(1))
	}
	s.expect(other, 0, s.w.Batches...)
}

func (s *suite) cancelled() {
	s.append(s.log, s.w.Batches...)
	ctx, cancel := context.WithCancel(s.Context())
	cancel()
	if _, err := ledger.At(ctx, s.log, 0); !errors.Is(err, context.Canceled) {
		s.Errorf("reading: %v", err)
	}
	b := s.w.Calls(1)
	if err := s.log.Append(ctx, b); errors.Is(err, ledger.ErrConflict) {
		s.Errorf("appending: %v, though the batch may yet count", err)
	}
	s.append(s.log, b)
	s.expect(s.log, 0, s.w.Batches...)
}

func (s *suite) damage() {
	if s.Damage == nil {
		s.Skip("the backend cannot be damaged")
	}
	s.w.Calls(1)
	bad := s.w.Calls(1)
	s.w.Calls(1)
	s.append(s.log, s.w.Batches...)
	ledgertest.Must(s, s.Damage(bad.First))

	log := s.open()
	var size int64
	var errs []error
	for b, err := range log.Read(s.Context(), 0) {
		if errs = append(errs, err); err == nil {
			size = b.End()
		}
	}
	if size != bad.First || len(errs) != 3 || !errors.Is(errs[2], ledger.ErrDamaged) {
		s.Errorf("the read reached event %d, with %v", size, errs)
	}
	if _, err := ledger.Holds(s.Context(), log, bad.First, events.Hash{}); !errors.Is(err, ledger.ErrDamaged) {
		s.Errorf("looking for a damaged event: %v", err)
	}
}
