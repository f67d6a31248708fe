package workspace

import (
	"cmp"
	"context"
	"iter"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/projector"
)

type hearerKey struct{}

// WithProgress has a use case that replays history say how far it is: "indexing" in events while it waits for the
// projection, then "replaying" in calls of its window, with a Total of 0 if that is not known. hear may be called
// from any goroutine, but never after the use case has returned. The replay waits for it.
func WithProgress(ctx context.Context, hear func(Progress)) context.Context {
	return context.WithValue(ctx, hearerKey{}, hear)
}

// callsIn returns about how many calls lie in a filter's window, or 0 if that is not known.
func callsIn(ctx context.Context, store projector.Store, window projector.Filter) int64 {
	calls, err := store.Estimate(ctx, window.From, window.To)
	if err != nil {
		return 0 // the replay can do without
	}
	return calls
}

const progressEveryCalls = 4096

// A meter follows one use case through its passes over one window of history.
type meter struct {
	hearers     []func(Progress)
	passes      int64
	done, total int64
}

// meter takes a nil workspace too.
func (w *Workspace) meter(ctx context.Context, passes int64) *meter {
	m := &meter{passes: passes}
	if hear, _ := ctx.Value(hearerKey{}).(func(Progress)); hear != nil {
		m.hearers = append(m.hearers, hear)
	}
	if w != nil && w.Progress != nil {
		m.hearers = append(m.hearers, w.Progress)
	}
	return m
}

func (m *meter) tell(p Progress) {
	for _, hear := range m.hearers {
		hear(p)
	}
}

func (m *meter) tellReplayed() {
	p := Progress{"replaying", m.done, m.total}
	if p.Total > 0 {
		p.Total = max(p.Total, p.Done)
	}
	m.tell(p)
}

// await returns the projection once it shows the window.
func (m *meter) await(ctx context.Context, w *Workspace, window projector.Filter) (projector.Store, error) {
	store, err := w.project(ctx, window.Size, m.tell)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	if m.total == 0 && m.hearers != nil {
		m.total = m.passes * callsIn(ctx, store, window)
	}
	return store, nil
}

// watch counts the calls from a time on as done. Once ctx has ended, the calls end with its error, whatever the store does.
func (m *meter) watch(ctx context.Context, calls iter.Seq2[*events.Record, error], from events.Time) iter.Seq2[*events.Record, error] {
	return func(yield func(*events.Record, error) bool) {
		m.tellReplayed()
		read := 0
		for r, err := range calls {
			if err == nil && r.Time >= from {
				m.done++
			}
			if read++; err == nil && read%progressEveryCalls == 0 {
				m.tellReplayed()
				err = ctx.Err()
			}
			if err != nil {
				yield(nil, cmp.Or(ctx.Err(), err))
				return
			}
			if !yield(r, nil) {
				return
			}
		}
		if ctx.Err() == nil {
			m.tellReplayed()
		}
		if err := ctx.Err(); err != nil {
			yield(nil, err)
		}
	}
}
