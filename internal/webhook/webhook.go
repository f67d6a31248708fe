// Package webhook announces escalations and blocks, signed as Standard Webhooks.
//
// It follows the ledger, so it delays no decision and announces those of every process. Its place is
// in the ledger too: after a crash or a takeover it goes on from there, and each notice is sent at
// least once. Each topic has a place of its own, so a flood of blocks holds up no escalation.
package webhook

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/pause"
	"github.com/writ-ledger/writ/internal/workspace"
)

const (
	gatherInterval = 100 * time.Millisecond
	markInterval   = time.Second
	markMaxEvents  = 100_000 // that a restart reads again for nothing

	// A node that is not the writer sends what has waited this long, or up to twice as long.
	takeoverWait = 5 * time.Second
)

// A Feed tells one endpoint of one workspace.
type Feed struct {
	Endpoint  *Endpoint
	Workspace *workspace.Workspace
	Leads     func() bool // whether this node should send now

	logger   *slog.Logger
	next     int64
	markedAt time.Time
}

// Begin seals a new endpoint's place, so that it hears of everything from now on.
func (f *Feed) Begin(ctx context.Context) (err error) {
	f.next, err = f.Workspace.Sent(ctx, f.Endpoint.id(), 0)
	return err
}

// Run sends until ctx ends. It tells report of each failure, and of each success.
func (f *Feed) Run(ctx context.Context, report func(error)) {
	f.logger = f.Workspace.Logger.With("workspace", f.Workspace.Name, "webhook", f.Endpoint.url.Host, "topic", f.Endpoint.topic)
	patience := takeoverWait + rand.N(takeoverWait)
	for moved := time.Now(); ctx.Err() == nil; pause.For(ctx, gatherInterval) {
		marked, err := f.Workspace.Sent(ctx, f.Endpoint.id(), 0)
		if marked > f.next {
			f.next, moved = marked, time.Now()
		}
		var notices []workspace.Notice
		var end int64
		if err == nil {
			notices, end, err = f.Workspace.Notices(ctx, f.Endpoint.topic, f.next)
		}
		switch {
		case err != nil:
			report(err)
			pause.For(ctx, markInterval)
		case len(notices) == 0:
			report(nil)
			if f.next, moved = end, time.Now(); end-marked >= markMaxEvents && f.Leads() {
				f.mark(ctx)
			}
			f.Workspace.AwaitGrowth(ctx, end)
		case f.Leads() || time.Since(moved) >= patience:
			f.sendAll(ctx, notices, report)
		default:
			pause.For(ctx, markInterval)
		}
	}
}

func (f *Feed) sendAll(ctx context.Context, notices []workspace.Notice, report func(error)) {
	defer f.mark(ctx)
	stale := 0
	for i := range notices {
		n := &notices[i]
		if f.expired(n) {
			stale++
		} else if n.Seq >= f.next && !f.send(ctx, n, report) {
			break
		}
		if f.next = max(f.next, n.Seq+1); time.Since(f.markedAt) >= markInterval {
			f.mark(ctx)
		}
	}
	if stale > 0 {
		f.logger.Error("gave up notices that could not be sent within a day", "notices", stale)
	}
}

func (f *Feed) expired(n *workspace.Notice) bool {
	return f.Workspace.Clock().Sub(n.Time.UTC()) > limit.WebhookMaxAge
}

// mark also learns how far another node has come. If it fails, some notices may be sent again.
func (f *Feed) mark(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), limit.AppendMaxWait)
	defer cancel()
	marked, _ := f.Workspace.Sent(ctx, f.Endpoint.id(), f.next)
	f.next, f.markedAt = max(f.next, marked), time.Now()
}

// send reports whether the notice is done with.
func (f *Feed) send(ctx context.Context, n *workspace.Notice, report func(error)) bool {
	body, err := encode(f.Workspace.Name, n)
	if err != nil {
		f.logger.Error("a notice could not be written", "event", n.Seq, "error", err)
		return true
	}
	for wait := time.Second; ; wait = min(2*wait, limit.WebhookMaxPause) {
		err := f.Endpoint.post(ctx, n.ID, body)
		refused, _ := errors.AsType[*refusal](err)
		switch {
		case err == nil:
			report(nil)
			return true
		case ctx.Err() != nil:
			return false
		case refused != nil && refused.final():
			f.logger.Error("the webhook refused a notice, which is given up", "event", n.Seq, "status", refused.status)
			return true
		case refused != nil:
			wait = min(max(wait, refused.retryAfter), limit.WebhookMaxPause)
		}
		report(err)
		f.logger.Warn("the webhook did not take a notice, which is sent again", "event", n.Seq, "in", wait.String(), "error", err)
		pause.For(ctx, wait)
		if f.mark(ctx); f.next > n.Seq || f.expired(n) {
			return f.next > n.Seq // the next round gives up one that has expired
		}
	}
}
