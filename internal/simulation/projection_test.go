package simulation

import (
	"context"
	"iter"
	"math"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/ledger"
	"github.com/writ-ledger/writ/projector"
	"github.com/writ-ledger/writ/vault"
)

// A blankProjection is never behind, and shows no call. A ratification needs a projection for its impact,
// on which no verdict rests, and a real one would run on timers of its own.
type blankProjection struct{ projector.Store }

func openBlankProjection(context.Context) (projector.Store, error) { return blankProjection{}, nil }

func (blankProjection) Watermark(context.Context) (vault.Head, error) {
	return vault.Head{Size: math.MaxInt32, Hash: events.LineHash(nil)}, nil
}

func (blankProjection) Calls(context.Context, projector.Filter) iter.Seq2[*events.Record, error] {
	return func(func(*events.Record, error) bool) {}
}

func (blankProjection) Cases(context.Context, int64, projector.Cursor) ([]events.Case, error) {
	return nil, nil
}

func (blankProjection) Close() error { return nil }

// A blankLog bears out that projection's watermark.
type blankLog struct{ ledger.Log }

func (blankLog) Read(_ context.Context, from int64) iter.Seq2[events.Batch, error] {
	return func(yield func(events.Batch, error) bool) {
		yield(events.Batch{First: from, Entries: make([]events.Entry, 1)}, nil)
	}
}

func (blankLog) Wait(context.Context, int64) error { return context.DeadlineExceeded }
