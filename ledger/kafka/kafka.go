// Package kafka keeps a ledger in the topic writ.ledger.<workspace>: one partition, and one record
// for each batch, acknowledged by all replicas in sync.
//
// Kafka cannot compare and append, so the topic may hold anything: a batch that lost a race, one that
// was sent twice, junk. Every reader judges the records in their order by one rule, vault.Head.Extend,
// and so all find the same winners. A writer has won once every offset up to its own has been judged
// and its batch is among them.
package kafka

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/broker"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/ledger"
	"github.com/writ-ledger/writ/vault"
)

// A Cluster says how to reach Kafka.
type Cluster = broker.Cluster

// Options say which ledger to open.
type Options struct {
	Cluster   Cluster
	Workspace string
	Create    bool         // make the topic if there is none
	Cache     Cache        // may be nil
	Logger    *slog.Logger // hears of settings that put records at risk; may be nil
}

// A Cache keeps what has been judged, so that the next Open need not read the whole topic. It may
// lose what it is given, but must not return what nobody gave it: that could make a loser count.
type Cache interface {
	Load() []byte
	Store(data []byte)
}

// ErrEmpty means that the topic is missing or has no record, and Create was not asked for.
var ErrEmpty = errors.New("there is no such ledger on Kafka")

type log struct {
	client *broker.Client
	topic  string
	cache  Cache

	judging chan struct{} // holds a token while records are being fetched and judged

	mu     sync.Mutex
	index  index
	saved  int64         // the offset up to which the cache knows it
	recent recent        // the last winners, which most reads are for
	broken error         // no further record can be judged
	moved  chan struct{} // closed and replaced by each winner
	rivals rivals
}

// Open checks the topic's settings. It reads the records when it is first used.
func Open(ctx context.Context, o Options) (ledger.Log, error) {
	return open(ctx, "writ.ledger."+o.Workspace, o)
}

func open(ctx context.Context, topic string, o Options) (ledger.Log, error) {
	l := &log{topic: topic, cache: o.Cache, judging: make(chan struct{}, 1), moved: make(chan struct{})}
	l.index.Head = vault.Head{Workspace: o.Workspace}
	var err error
	if l.client, err = broker.Dial(o.Cluster, l.topic); err != nil {
		return nil, err
	}
	if err = l.prepareTopic(ctx, o); err == nil {
		err = l.restore(ctx)
	}
	if err != nil {
		l.client.Close()
		return nil, err
	}
	return l, nil
}

func (l *log) head() vault.Head {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.index.Head
}

func (l *log) Append(ctx context.Context, b events.Batch) error {
	data := b.Encode()
	if len(b.Entries) == 0 || len(data) > limit.BatchMaxBytes {
		return fmt.Errorf("%w: a batch holds from one event to %d MiB", ledger.ErrConflict, limit.BatchMaxBytes/limit.MiB)
	}
	err := l.giveWay(ctx)
	if err == nil && (b.First == 0 || b.First > l.head().Size) {
		err = l.catchUp(ctx)
	}
	if err == nil && b.First == l.head().Size {
		err = l.produce(ctx, data)
	}
	if err != nil {
		return err
	}
	for winner, err := range l.judged(ctx, b.First) {
		if err != nil || bytes.Equal(winner.Signature, b.Signature) && winner.First == b.First && bytes.Equal(winner.Encode(), data) {
			return err
		}
		break
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.rivals = rivals{} // it is for the winner to give way now
	return ledger.ErrConflict
}

// produce returns once the record has been judged.
func (l *log) produce(ctx context.Context, data []byte) error {
	l.mu.Lock()
	known, head := l.index.Next, l.index.Head
	l.mu.Unlock()
	own := &ownRecord{data: data, after: head, ruling: sync.OnceValue(func() ruling { return rule(head, data) })}
	go own.ruling() // while the broker is at work
	// The commit point, if no rival got there first. Whoever reads the topic next will say the same.
	offset, err := l.client.Produce(ctx, l.topic, 0, broker.Record{Value: data})
	if err != nil {
		return err
	}
	if offset < known {
		return l.fail(l.lostEnd(offset, known))
	}
	own.offset = offset
	return l.judgeUpTo(ctx, offset+1, own)
}

// pollInterval is how soon Wait notices the appends of other processes.
const pollInterval = 100 * time.Millisecond

func (l *log) Wait(ctx context.Context, size int64) error {
	for {
		l.mu.Lock()
		reached, moved := l.index.Head.Size, l.moved
		l.mu.Unlock()
		if reached >= size {
			return nil
		}
		select {
		case <-moved:
		case <-time.After(pollInterval):
			if err := l.catchUp(ctx); err != nil {
				return err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// TakeTurn does nothing: Kafka has no lock to take, and giveWay sees to fairness.
func (l *log) TakeTurn(context.Context) (func(), error) { return func() {}, nil }

func (l *log) Close() error {
	l.save(1)
	l.client.Close()
	return nil
}
