package workspace

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/gate"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/pause"
	"github.com/writ-ledger/writ/internal/state"
	"github.com/writ-ledger/writ/internal/value"
)

// A Resolution is a person's answer to an escalation.
type Resolution struct {
	Resolution string `json:"resolution" jsonschema:"approved or rejected"`
	Reason     string `json:"reason" jsonschema:"It is sealed, and the agent sees it"`
}

// Resolve approves or rejects a pending escalation. Its resolver may safely send the same again.
func (w *Workspace) Resolve(ctx context.Context, c *Caller, id string, r Resolution) (*EscalationStatus, error) {
	switch r.Resolution, r.Reason = value.Fold(r.Resolution), strings.TrimSpace(r.Reason); {
	case r.Resolution != state.Approved && r.Resolution != state.Rejected:
		return nil, fault.Malformed.Errorf("resolution is approved or rejected")
	case r.Reason == "":
		return nil, fault.Malformed.Errorf("give a reason: it is sealed with the resolution")
	case len(r.Reason) > limit.ReasonMaxBytes:
		return nil, fault.TooLarge.Errorf("the reason is longer than the limit of %d bytes", limit.ReasonMaxBytes)
	}
	return run(ctx, w, c, func(tx *gate.Tx) (*EscalationStatus, error) {
		e, err := findEscalation(tx, c, id)
		if err != nil {
			return nil, err
		}
		event := events.EscalationResolved{EscalationID: e.ID, Resolution: r.Resolution, Reason: r.Reason, Resolver: c.Name, By: c.By}
		switch now := momentOf(tx).status(e); {
		case e.Resolution == event:
			return &now, nil
		case now.Resolver != "":
			return nil, fault.Conflict.Errorf("the escalation was %s by %s already", e.Resolution.Resolution, value.Quote(now.Resolver))
		case now.Status == state.Used:
			return nil, fault.Conflict.Errorf("the call has gone ahead meanwhile, as decision %s, since no rule stopped it any more", now.UsedBy)
		case now.Status != state.Pending:
			return nil, fault.Conflict.Errorf("the escalation has expired: if the agent sends the call again, that opens a new one")
		case r.Resolution == state.Approved && c.key != nil && slices.Contains(e.Callers, c.By):
			return nil, fault.Forbidden.Errorf("this key made the call, so it cannot approve it: use another's")
		}
		_, err = tx.Append(&event)
		return new(momentOf(tx).status(tx.State.Escalation(e.ID))), err
	})
}

// A waiter looks again once the ledger has grown, but not more often than the first interval, and
// at least as often as the second.
const (
	awaitMinInterval = 50 * time.Millisecond
	awaitMaxInterval = time.Second
)

// AwaitEscalation returns the status once it is not pending, or when wait is over, or when the
// server begins to stop.
func (w *Workspace) AwaitEscalation(ctx context.Context, c *Caller, id string, wait time.Duration) (*EscalationStatus, error) {
	if wait < 0 || wait > limit.StatusMaxWait {
		return nil, fault.Malformed.Errorf("wait is from 0 to %.0f seconds", limit.StatusMaxWait.Seconds())
	}
	waiting, cancel := context.WithTimeout(w.patience, wait)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	for {
		size := w.gate.Head().Size
		e, at, err := w.escalation(ctx, c, id)
		if err != nil {
			return nil, err
		}
		if status := at.status(e); status.Status != state.Pending || waiting.Err() != nil {
			return &status, nil
		}
		pause.For(waiting, awaitMinInterval)
		w.AwaitGrowth(waiting, size)
	}
}

// AwaitGrowth returns when the ledger may have passed size, and within a second. Those who wait at
// one size share one look at the ledger.
func (w *Workspace) AwaitGrowth(ctx context.Context, size int64) {
	select {
	case <-ctx.Done():
	case <-w.shared.DoChan("past "+strconv.FormatInt(size, 10), func() (any, error) {
		if !w.beginWork() {
			return nil, errStopping
		}
		defer w.working.Done()
		bounded, cancel := context.WithTimeout(w.life, awaitMaxInterval)
		defer cancel()
		return nil, w.Log.Wait(bounded, size+1) // a failure shows in the waiter's next read
	}):
	}
}

// EndWaits has every AwaitEscalation return now, and from now on.
func (w *Workspace) EndWaits() { w.losePatience() }
