package ledgertest

import (
	"bytes"
	"context"
	"iter"
	"slices"
	"sync"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/ledger"
)

// A Log is a ledger.Log in memory. Any number of writers may share it.
type Log struct {
	mu       sync.Mutex
	batches  []events.Batch
	appended chan struct{}
}

// NewLog returns a log that holds copies of these batches, sound or not.
func NewLog(batches ...events.Batch) *Log {
	return &Log{batches: Clone(batches), appended: make(chan struct{})}
}

// Clone returns batches that share no bytes with those given.
func Clone(batches []events.Batch) []events.Batch {
	clones := make([]events.Batch, len(batches))
	for i, b := range batches {
		clones[i], _ = events.DecodeBatch(b.Encode())
	}
	return clones
}

// Batches returns a copy of what the log holds.
func (l *Log) Batches() []events.Batch {
	l.mu.Lock()
	defer l.mu.Unlock()
	return Clone(l.batches)
}

// Replace changes what the log holds behind its users' backs.
func (l *Log) Replace(batches []events.Batch) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.batches = Clone(batches)
}

func (l *Log) head() (size int64, hash events.Hash) {
	if len(l.batches) == 0 {
		return 0, hash
	}
	last := l.batches[len(l.batches)-1]
	return last.End(), events.LineHash(last.Entries[len(last.Entries)-1].Line)
}

// Append implements ledger.Log.
func (l *Log) Append(_ context.Context, b events.Batch) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	data := b.Encode()
	if len(b.Entries) == 0 || len(data) > limit.BatchMaxBytes {
		return ledger.ErrConflict
	}
	size, hash := l.head()
	if opening, err := events.Parse(b.Entries[0]); err == nil && b.First == size && opening.Prev == hash {
		l.batches = append(l.batches, Clone([]events.Batch{b})...)
		close(l.appended)
		l.appended = make(chan struct{})
		return nil
	}
	if slices.ContainsFunc(l.batches, func(held events.Batch) bool { return held.First == b.First && bytes.Equal(held.Encode(), data) }) {
		return nil
	}
	return ledger.ErrConflict
}

// Read implements ledger.Log.
func (l *Log) Read(ctx context.Context, from int64) iter.Seq2[events.Batch, error] {
	return func(yield func(events.Batch, error) bool) {
		if err := ctx.Err(); err != nil {
			yield(events.Batch{}, err)
			return
		}
		l.mu.Lock()
		batches := l.batches
		l.mu.Unlock()
		for _, b := range batches {
			if b.End() > from && !yield(b, nil) {
				return
			}
		}
	}
}

// Wait implements ledger.Log.
func (l *Log) Wait(ctx context.Context, size int64) error {
	for {
		l.mu.Lock()
		current, _ := l.head()
		appended := l.appended
		l.mu.Unlock()
		if current >= size {
			return nil
		}
		select {
		case <-appended:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// TakeTurn implements ledger.Log. It keeps nobody out.
func (*Log) TakeTurn(context.Context) (func(), error) { return func() {}, nil }

// Close implements ledger.Log.
func (*Log) Close() error { return nil }
