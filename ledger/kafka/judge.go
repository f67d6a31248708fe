package kafka

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/broker"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/ledger"
	"github.com/writ-ledger/writ/vault"
)

const fetchMaxBytes = 2 * limit.MiB

// catchUp judges every record that was acknowledged before the call.
func (l *log) catchUp(ctx context.Context) error {
	l.mu.Lock()
	known := l.index.Next
	l.mu.Unlock()
	end, err := l.client.End(ctx, l.topic, 0)
	if err != nil {
		return err
	}
	if end < known {
		return l.fail(l.lostEnd(end, known))
	}
	return l.judgeUpTo(ctx, end, nil)
}

func (l *log) lostEnd(end, known int64) error {
	return fmt.Errorf("%w: the topic %s has gone back from %d records to %d", ledger.ErrDamaged, l.topic, known, end)
}

func (l *log) fail(err error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.broken = err
	return err
}

// An ownRecord need not be fetched, and its ruling holds if the head is still the one after which it was sent.
type ownRecord struct {
	offset int64
	data   []byte
	after  vault.Head
	ruling func() ruling
}

// A ruling is what a record would do to a head.
type ruling struct {
	batch events.Batch
	next  vault.Head
	err   error
}

var errJunk = errors.New("the record is no batch")

func rule(head vault.Head, data []byte) (r ruling) {
	if r.batch, r.err = events.DecodeBatch(data); r.err != nil || len(data) > limit.BatchMaxBytes {
		return ruling{err: errJunk}
	}
	r.next, _, r.err = head.Extend(r.batch)
	return r
}

// judgeUpTo judges the offsets before end. own may be nil.
func (l *log) judgeUpTo(ctx context.Context, end int64, own *ownRecord) error {
	select {
	case l.judging <- struct{}{}:
		defer func() { <-l.judging }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for {
		l.mu.Lock()
		next, broken := l.index.Next, l.broken
		l.mu.Unlock()
		if broken != nil || next >= end {
			return broken
		}
		fetched := broker.Fetched{Next: next + 1}
		var err error
		if own != nil && own.offset == next {
			fetched.Records = []broker.Record{{Offset: next, Value: own.data}}
		} else if fetched, err = l.fetch(ctx, next, fetchMaxBytes); err != nil {
			return err
		}
		for i, record := range fetched.Records {
			size := l.head().Size
			if err := l.judge(record, own); err != nil {
				return l.fail(err)
			}
			if i == 0 && size > 0 && l.head().Size == size {
				if err := l.confirm(ctx); err != nil {
					return err
				}
			}
		}
		l.mu.Lock()
		l.index.skipTo(fetched.Next)
		l.mu.Unlock()
		l.save(saveMinOffsets)
	}
}

// confirm checks that the last winner is still in its place. A record that extends the head shows as
// much, but one that does not may belong to a topic that was cut back or made anew, and has grown past
// this offset since. A batch of ours would then win here, and for no other reader.
func (l *log) confirm(ctx context.Context) error {
	l.mu.Lock()
	x := l.index
	l.mu.Unlock()
	fetched, err := l.fetch(ctx, x.LastOffset, 1)
	if err == nil && !x.endsWith(fetched) {
		err = l.fail(fmt.Errorf("%w: record %d of the topic %s is no longer the one that held event %d", ledger.ErrDamaged, x.LastOffset, l.topic, x.Head.Size-1))
	}
	return err
}

// fetch reads from an offset that is known to have been written.
func (l *log) fetch(ctx context.Context, offset int64, maxBytes int) (broker.Fetched, error) {
	fetched, err := l.client.Fetch(ctx, broker.Fetch{Topic: l.topic, Offset: offset, MaxBytes: maxBytes, MaxWait: limit.BrokerMaxWait / 5})
	if errors.Is(err, broker.ErrOutOfRange) {
		err = fmt.Errorf("%w: the topic %s has lost its record %d", ledger.ErrDamaged, l.topic, offset)
	} else if err == nil && fetched.Next == offset {
		err = fmt.Errorf("the broker has no record to give at offset %d of the topic %s", offset, l.topic)
	}
	return fetched, err
}

// judge decides whether the next record counts. The caller holds the token, so the head stands still.
func (l *log) judge(record broker.Record, own *ownRecord) error {
	var r ruling
	head := l.head()
	if own != nil && own.offset == record.Offset && own.after.Size == head.Size && bytes.Equal(own.data, record.Value) {
		r = own.ruling()
	} else {
		r = rule(head, record.Value)
	}
	switch b, next, err := r.batch, r.next, r.err; {
	case errors.Is(err, errJunk):
	case err == nil:
		l.mu.Lock()
		defer l.mu.Unlock()
		l.index.add(record, b, next)
		l.recent.add(b, len(record.Value))
		close(l.moved)
		l.moved = make(chan struct{})
	case errors.Is(err, events.ErrUnknown) && head.Size > 0:
		return err
	case b.First > head.Size:
		// A writer signs only on top of a head that it has read here. So this is no loser: a winner
		// before it is gone or was changed, and to go on without it would fork the ledger.
		if _, err := head.OpenApart(b); err == nil {
			return fmt.Errorf("%w: record %d of the topic %s goes on from event %d, but the sound records before it end at event %d", ledger.ErrDamaged, record.Offset, l.topic, b.First, head.Size)
		}
	case b.First < head.Size:
		l.mu.Lock()
		defer l.mu.Unlock()
		if winners := l.recent.from(b.First); winners != nil && !bytes.Equal(winners[0].Signature, b.Signature) {
			if _, err := head.OpenApart(b); err == nil {
				l.rivals.note()
			}
		}
	}
	return nil
}
