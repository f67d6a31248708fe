package projector

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/ledger"
)

const (
	runMaxBytes       = 8 * limit.MiB
	sharedRunMaxBytes = 16 * limit.MiB

	// With nobody waiting, the follower lets batches gather: one large write costs far less than many small.
	gatherInterval = 500 * time.Millisecond
	retryInterval  = time.Second

	// idleInterval is how soon the follower of a quiet ledger notices that its store was cleared.
	idleInterval = time.Second
)

// follower is the ledger as a Watermill subscriber. Each message is the run of batches after the
// store's watermark, so there is no position to keep: a run that failed is simply read again.
type follower struct{ *Projector }

func (f follower) Subscribe(ctx context.Context, _ string) (<-chan *message.Message, error) {
	messages := make(chan *message.Message)
	f.running.Go(func() {
		defer close(messages)
		for checked := false; ctx.Err() == nil; {
			pause, err := f.deliver(ctx, messages, &checked)
			hurry := f.hurry
			if err != nil {
				f.fail(ctx, err)
			}
			if pause == retryInterval {
				checked, hurry = false, nil
			}
			select {
			case <-time.After(pause):
			case <-hurry:
			case <-ctx.Done():
			}
		}
	})
	return messages, nil
}

// Close does nothing: the subscription ends with its context.
func (follower) Close() error { return nil }

// deliver sends the next run, and returns how long to pause before the one after it.
func (f follower) deliver(ctx context.Context, messages chan<- *message.Message, checked *bool) (time.Duration, error) {
	r, err := f.begin(ctx, *checked)
	if err != nil {
		return retryInterval, err
	}
	*checked = true
	idle, cancel := context.WithTimeout(ctx, idleInterval)
	defer cancel()
	err = f.log.Wait(idle, r.after.Size+1)
	if f.hasWork.Store(err == nil); err != nil && idle.Err() != nil {
		return 0, nil
	} else if err != nil {
		return retryInterval, err
	}
	pause, bytes, maxBytes := gatherInterval, 0, runMaxBytes
	if f.store.Shared() {
		maxBytes = sharedRunMaxBytes
	}
	for b, err := range f.log.Read(ctx, r.after.Size) {
		if err != nil {
			return retryInterval, err
		}
		r.batches = append(r.batches, b)
		for i := range b.Entries {
			bytes += b.Entries[i].Size()
		}
		if bytes >= maxBytes {
			pause = 0
			break
		}
	}

	m := message.NewMessage(strconv.FormatInt(r.after.Size, 10), nil)
	m.SetContext(context.WithValue(ctx, runKey{}, r))
	select {
	case messages <- m:
	case <-ctx.Done():
		return 0, nil
	}
	select {
	case <-m.Acked():
		return pause, nil
	case <-m.Nacked():
		return retryInterval, nil
	case <-ctx.Done():
		return 0, nil
	}
}

// begin returns an empty run at the store's watermark. Unless that has been checked already, it
// makes sure that the watermark belongs to this ledger.
func (p *Projector) begin(ctx context.Context, checked bool) (*run, error) {
	head, err := p.store.Watermark(ctx)
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	checked = checked && head.LogID == p.logID
	p.mu.Unlock()
	if !checked && head.Size > 0 {
		switch held, err := ledger.Holds(ctx, p.log, head.Size-1, head.Hash); {
		case err != nil:
			return nil, err
		case !held && p.store.Shared():
			p.update(func() { p.size = 0 })
			return nil, errForeign
		case !held:
			p.logger.Warn("the projection is not of this ledger, so it is rebuilt", "workspace", p.workspace)
			if err := p.store.Clear(ctx); err != nil {
				return nil, err
			}
			return p.begin(ctx, false)
		}
	}
	p.update(func() {
		if head.Size == 0 && p.size > 0 && !p.store.Shared() {
			p.logger.Warn("the projection was damaged or cleared, so it is rebuilt", "workspace", p.workspace)
		}
		if head.Size > p.size || errors.Is(p.failure, errForeign) {
			p.failure = nil
		}
		p.size, p.logID = head.Size, head.LogID
	})
	head.Workspace = p.workspace
	return &run{after: head}, nil
}

var errForeign = fault.Conflict.Errorf("the projection holds another ledger's events under this workspace's name, or those from before a restore: " +
	"use another database, or replace them with `writ project --rebuild`")
