// Package ledger defines the log that holds a workspace's batches. Each backend is a package below
// it, and all pass one conformance suite.
package ledger

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/writ-ledger/writ/events"
)

var (
	// ErrConflict means that a batch does not extend the head of the log, and never will.
	ErrConflict = errors.New("another writer extended the ledger first")

	// ErrDamaged means that the log's storage no longer holds what was appended.
	ErrDamaged = errors.New("the ledger is damaged")
)

// A Log is one workspace's ledger. Its methods may be called from any number of goroutines, and
// any number of processes may hold the same log.
//
// A Log keeps order and durability. It does not vouch for what it stores: a reader that decides
// anything passes each batch through vault.Head.Extend.
type Log interface {
	// Append adds b if b continues the last batch: compare-and-append.
	//
	// On nil, b is durable and in the log once, even if it was sent before. On ErrConflict it is not
	// and never will be. On any other error it may or may not be, and the caller finds out by
	// sending the same batch again.
	Append(ctx context.Context, b events.Batch) error

	Reader

	// Wait returns once the log holds at least size events, whoever appended them.
	Wait(ctx context.Context, size int64) error

	// TakeTurn keeps other writers out until the caller's next Append or its call of release, so that
	// a writer which lost a race can catch up and win the next. It is for fairness alone: safety never
	// rests on it, and a backend may do nothing. One goroutine of a Log at a time may hold the turn,
	// and no other may append meanwhile.
	TakeTurn(ctx context.Context) (release func(), err error)

	// Close releases the log. No other call may be in progress.
	Close() error
}

// A Reader is the part of a Log that reads.
type Reader interface {
	// Read yields the batches in order, from the one that holds event from, and ends at a head that
	// the log had at some moment after the call. An error ends the sequence. The caller may keep
	// what is yielded, and may use the log while it ranges.
	Read(ctx context.Context, from int64) iter.Seq2[events.Batch, error]
}

// At returns event seq and the rest of its batch, without checking their hashes.
func At(ctx context.Context, log Reader, seq int64) ([]events.Entry, error) {
	entries, err := find(ctx, log, seq)
	if err == nil && entries == nil {
		err = fmt.Errorf("%w: event %d is missing", ErrDamaged, seq)
	}
	return entries, err
}

// Holds reports whether event seq is in the log and has this hash. A log that cannot be read there
// gives an error.
func Holds(ctx context.Context, log Reader, seq int64, hash events.Hash) (bool, error) {
	entries, err := find(ctx, log, seq)
	return entries != nil && events.LineHash(entries[0].Line) == hash, err
}

func find(ctx context.Context, log Reader, seq int64) ([]events.Entry, error) {
	for b, err := range log.Read(ctx, seq) {
		if err != nil || b.First > seq {
			return nil, err
		}
		return b.Entries[seq-b.First:], nil
	}
	return nil, nil
}
