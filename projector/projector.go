package projector

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/message/router/middleware"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/disk"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/ledger"
	"github.com/writ-ledger/writ/vault"
)

// A Projector keeps a store up with a ledger. It checks the chain as it goes, retries whatever
// fails, and never skips. Any number of them may share a store.
type Projector struct {
	workspace string
	log       ledger.Log
	store     Store
	logger    *slog.Logger

	router  *message.Router // nil if it only watches
	stop    context.CancelFunc
	running sync.WaitGroup
	hurry   chan struct{} // a reader is waiting
	hasWork atomic.Bool   // the follower last found batches to write

	mu      sync.Mutex
	size    int64
	logID   string        // of the last watermark that proved to be this ledger's
	failure error         // why the last try made no progress
	moved   chan struct{} // closed and replaced when size or failure is set
}

// Start begins to follow the ledger. If the store holds another ledger's events, it is cleared,
// unless it is shared: then the projector waits for someone to clear it.
func Start(workspace string, log ledger.Log, store Store, logger *slog.Logger) (*Projector, error) {
	router, err := message.NewRouter(message.RouterConfig{}, watermill.NopLogger{})
	if err != nil {
		return nil, err
	}
	ctx, p := newProjector(workspace, log, store, logger)
	p.router = router
	router.AddMiddleware(p.recordFailure, middleware.Recoverer)
	router.AddConsumerHandler("projector", workspace, follower{p}, p.project)
	failed := make(chan error, 1)
	p.running.Go(func() { failed <- router.Run(ctx) })
	select {
	case <-router.Running():
		return p, nil
	case err := <-failed:
		p.stop()
		return nil, fmt.Errorf("starting the projector: %w", err)
	}
}

func newProjector(workspace string, log ledger.Log, store Store, logger *slog.Logger) (context.Context, *Projector) {
	ctx, stop := context.WithCancel(context.Background())
	return ctx, &Projector{workspace: workspace, log: log, store: store, logger: logger, stop: stop, hurry: make(chan struct{}, 1), moved: make(chan struct{})}
}

// A run is the batches that follow a head. It travels in its message's context, since encoding it
// into the payload only to decode it again would cost more than projecting it.
type run struct {
	after   vault.Head
	batches []events.Batch
}

type runKey struct{}

func (p *Projector) project(m *message.Message) error {
	r, _ := m.Context().Value(runKey{}).(*run)
	count := 0
	for _, b := range r.batches {
		count += len(b.Entries)
	}
	head, rows := r.after, Rows{Events: make([]events.Event, 0, count), Calls: make([]events.Record, 0, count/2), Imports: map[string]int64{}}
	for _, b := range r.batches {
		next, sealed, err := head.Extend(b)
		if err != nil {
			return unreadable(err)
		}
		head, rows.Events = next, append(rows.Events, sealed...)
	}
	for i := range rows.Events {
		body, err := rows.Events[i].Body()
		if err != nil {
			return unreadable(err)
		}
		switch b := body.(type) {
		case *events.DecisionMade:
			record, err := events.RecordOf(&rows.Events[max(i-1, 0)], &rows.Events[i])
			if err != nil {
				return unreadable(err)
			}
			rows.Calls = append(rows.Calls, record)
		case *events.CaseSet:
			rows.Cases = append(rows.Cases, events.Case{Seq: rows.Events[i].Seq, Time: rows.Events[i].Time, AgentID: b.AgentID, SessionID: b.SessionID, Values: string(b.Payload)})
		case *events.ImportFinished:
			rows.Imports[b.Import] = rows.Events[i].Seq
		}
	}
	rows.Nodes = r.after.Nodes(rows.Events)
	if err := p.store.Write(m.Context(), r.after.Size, &rows, head); !errors.Is(err, ErrMoved) {
		return err
	}
	return nil // another projector has done it; the next run begins at its watermark
}

// unreadable marks a failure that trying again will not mend.
func unreadable(err error) error {
	if errors.Is(err, events.ErrUnknown) {
		return err
	}
	return fmt.Errorf("%w: %w", ledger.ErrDamaged, err)
}

func (p *Projector) recordFailure(next message.HandlerFunc) message.HandlerFunc {
	return func(m *message.Message) ([]*message.Message, error) {
		produced, err := next(m)
		if err != nil {
			p.fail(m.Context(), err)
		}
		return produced, err
	}
}

func (p *Projector) fail(ctx context.Context, err error) {
	if ctx.Err() != nil {
		return
	}
	p.update(func() {
		if p.failure == nil {
			p.logger.Error("the projection is not advancing", "workspace", p.workspace, "error", err)
		}
		p.failure = err
	})
}

func (p *Projector) update(change func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	close(p.moved)
	p.moved = make(chan struct{})
}

// Reach returns once the store shows the first size events. It gives up when ctx ends, when the
// ledger proves unreadable or the store unwritable, or when the projection stands still for too long.
// While it waits, it tells progress, unless that is nil, how far the store has come.
func (p *Projector) Reach(ctx context.Context, size int64, progress func(size int64)) error {
	stall := time.NewTimer(limit.ProjectionMaxStall)
	defer stall.Stop()
	for last, old, since := int64(-1), p.Err(), time.Now(); ; {
		p.mu.Lock()
		reached, logID, failure, moved := p.size, p.logID, p.failure, p.moved
		p.mu.Unlock()
		if reached >= size {
			// Another process may have cleared or refilled the store since the follower last looked.
			head, err := p.store.Watermark(ctx)
			if reached = head.Size; err != nil || reached >= size && head.LogID == logID {
				return err
			}
		}
		switch {
		case errors.Is(failure, errForeign):
			// The store may have been cleared since.
			if _, err := p.begin(ctx, false); err != nil {
				return err
			}
		case errors.Is(failure, events.ErrUnknown):
			return fault.Stopped.Errorf("%w; a later version wrote it, so upgrade Writ", failure)
		case errors.Is(failure, ledger.ErrDamaged):
			return fault.Stopped.Errorf("%w; `writ verify` names the first bad event", failure)
		case !errors.Is(failure, old) && (errors.Is(failure, disk.ErrNoSpace) || errors.Is(failure, disk.ErrNoAccess)): // an old one may be over
			return stuck(reached, size, failure)
		case reached > last:
			if last, since = reached, time.Now(); progress != nil {
				progress(reached)
			}
			stall.Reset(limit.ProjectionMaxStall)
		}
		select {
		case p.hurry <- struct{}{}:
		default:
		}
		select {
		case <-moved:
			continue
		case <-stall.C:
			// The watermark moves only when a whole run is written, and a busy machine is slow to write one.
			if failure == nil && p.hasWork.Load() && time.Since(since) < limit.ProjectionMaxWrite {
				stall.Reset(limit.ProjectionMaxStall)
				continue
			}
		case <-ctx.Done():
		}
		if failure != nil {
			return stuck(reached, size, failure)
		}
		return fault.ProjectionBehind.Errorf("the projection is behind, at event %d of %d: try again shortly", reached, size)
	}
}

func stuck(reached, size int64, failure error) error {
	return fault.ProjectionBehind.Errorf("the projection is stuck at event %d of %d: %w", reached, size, failure)
}

// Size returns how many events the store showed when the projector last looked.
func (p *Projector) Size() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.size
}

// Err returns why the last try to advance failed, or nil.
func (p *Projector) Err() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.failure
}

// Close stops the projector and waits for it. It closes neither the ledger nor the store.
func (p *Projector) Close() error {
	var err error
	if p.stop(); p.router != nil {
		err = p.router.Close()
	}
	p.running.Wait()
	return err
}
