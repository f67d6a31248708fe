package kafka

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sort"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/ledger"
)

// Read yields what is sound before it reports damage, so that a verifier can name the first bad event.
func (l *log) Read(ctx context.Context, from int64) iter.Seq2[events.Batch, error] {
	return func(yield func(events.Batch, error) bool) {
		failure := l.catchUp(ctx)
		if failure == nil || errors.Is(failure, ledger.ErrDamaged) {
			for b, err := range l.judged(ctx, from) {
				if !yield(b, err) || err != nil {
					return
				}
			}
		}
		if failure != nil {
			yield(events.Batch{}, failure)
		}
	}
}

// judged yields the winners that are known now, from the one that holds event from.
func (l *log) judged(ctx context.Context, from int64) iter.Seq2[events.Batch, error] {
	return func(yield func(events.Batch, error) bool) {
		l.mu.Lock()
		size, held := l.index.Head.Size, slices.Clone(l.recent.from(from))
		var start anchor
		if from < size {
			start = l.index.before(from)
		}
		l.mu.Unlock()
		for _, b := range held {
			if !yield(b, nil) {
				return
			}
		}
		if held != nil || from >= size {
			return
		}
		if err := l.reread(ctx, start, size, func(b events.Batch) bool { return b.End() <= from || yield(b, nil) }); err != nil {
			yield(events.Batch{}, err)
		}
	}
}

// reread fetches ever longer runs, so that a lookup stays cheap.
func (l *log) reread(ctx context.Context, at anchor, size int64, yield func(events.Batch) bool) error {
	for budget := anchorBytes / 4; at.First < size; budget = min(budget*4, fetchMaxBytes) {
		fetched, err := l.fetch(ctx, at.Offset, budget)
		if err != nil {
			return err
		}
		for _, record := range fetched.Records {
			l.mu.Lock()
			skipped := l.index.skips(record.Offset)
			l.mu.Unlock()
			if skipped {
				continue
			}
			b, err := events.DecodeBatch(record.Value)
			if err != nil || b.First != at.First {
				return fmt.Errorf("%w: record %d of the topic %s no longer holds event %d", ledger.ErrDamaged, record.Offset, l.topic, at.First)
			}
			if at.First = b.End(); !yield(b) || at.First == size {
				return nil
			}
		}
		at.Offset = fetched.Next
	}
	return nil
}

// recent holds the last winners.
type recent struct {
	batches []events.Batch
	sizes   []int
	bytes   int
}

const recentMaxBytes = 8 * limit.MiB

func (r *recent) add(b events.Batch, size int) {
	r.batches, r.sizes, r.bytes = append(r.batches, b), append(r.sizes, size), r.bytes+size
	for r.bytes > recentMaxBytes && len(r.batches) > 1 {
		r.batches[0] = events.Batch{}
		r.batches, r.sizes, r.bytes = r.batches[1:], r.sizes[1:], r.bytes-r.sizes[0]
	}
}

// from returns the batches from the one that holds event seq, or nil if that is not held.
func (r *recent) from(seq int64) []events.Batch {
	i := sort.Search(len(r.batches), func(i int) bool { return r.batches[i].End() > seq })
	if i == len(r.batches) || r.batches[i].First > seq {
		return nil
	}
	return r.batches[i:]
}
