package workspace

import (
	"bytes"
	"context"
	stdjson "encoding/json"
	"errors"
	"iter"
	"runtime/pprof"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/sieve"
	"github.com/writ-ledger/writ/projector"
)

// A longStore has as many copies of each call as it takes to be told of progress twice. It heeds no context.
type longStore struct {
	projector.Store
	reading atomic.Int64
}

const longCalls = 2*progressEveryCalls + 10

func (s *longStore) install(c *Config) {
	open := c.OpenStore
	c.OpenStore = func(ctx context.Context) (_ projector.Store, err error) {
		s.Store, err = open(ctx)
		return s, err
	}
}

func (s *longStore) Calls(ctx context.Context, f projector.Filter) iter.Seq2[*events.Record, error] {
	return func(yield func(*events.Record, error) bool) {
		s.reading.Add(1)
		defer s.reading.Add(-1)
		for r, err := range s.Store.Calls(context.WithoutCancel(ctx), f) {
			for range longCalls {
				if !yield(r, err) {
					return
				}
			}
		}
	}
}

// replays are the use cases that read history, with how often each does.
var replays = map[string]struct {
	passes int64
	run    func(context.Context, *process) (gave bool, err error)
}{
	"backtest": {1, func(ctx context.Context, p *process) (bool, error) {
		return gave(p.Backtest(ctx, owner, BacktestRequest{Draft: draftOf(capOf(0))}))
	}},
	"sweep": {1, func(ctx context.Context, p *process) (bool, error) {
		return gave(p.Sweep(ctx, owner, SweepRequest{BacktestRequest{Draft: draftOf(capOf(0))}, "big", []stdjson.RawMessage{[]byte("0"), []byte("5")}}))
	}},
	"suggest": {3, func(ctx context.Context, p *process) (bool, error) {
		return gave(p.Suggest(ctx, owner, SuggestRequest{}))
	}},
	"preview": {1, func(ctx context.Context, p *process) (bool, error) {
		return gave(p.Preview(ctx, owner, RatifyRequest{Draft: draftOf(capOf(0))}))
	}},
	"ratify": {1, func(ctx context.Context, p *process) (bool, error) {
		return gave(p.Ratify(ctx, owner, RatifyRequest{Draft: draftOf(capOf(0))}))
	}},
}

func gave[T any](result *T, err error) (bool, error) { return result != nil, err }

func TestAReplayTellsItsProgress(t *testing.T) {
	for name, replay := range replays {
		t.Run(name, func(t *testing.T) {
			var heard, shown []Progress
			p := newSite(t).start(new(longStore).install, func(c *Config) { c.Progress = func(now Progress) { shown = append(shown, now) } })
			p.all(refunds(1)...)
			must(replay.run(WithProgress(p.ctx, func(now Progress) { heard = append(heard, now) }), p))
			same(t, "what the process is told", shown, heard)
			var done []int64
			for _, now := range heard {
				if now.Stage == "replaying" {
					done = append(done, now.Done)
				}
			}
			same(t, "the first steps", done[:4], []int{0, progressEveryCalls, 2 * progressEveryCalls, longCalls})
			same(t, "never back, and to the end", []any{slices.IsSorted(done), done[len(done)-1]}, []any{true, replay.passes * longCalls})
		})
	}
}

func TestTheTotalIsTheCallsOfTheWindowInEveryPass(t *testing.T) {
	s := newSite(t)
	p := s.start()
	p.all(refunds(5)...)
	s.pass(3 * time.Hour)
	p.all(refunds(2)...)
	var totals []int64
	ctx := WithProgress(p.ctx, func(now Progress) {
		if now.Stage == "replaying" {
			totals = append(totals, now.Total)
		}
	})
	for _, name := range []string{"backtest", "sweep", "suggest", "preview", "ratify"} {
		totals = nil
		must(replays[name].run(ctx, p))
		same(t, name, slices.Compact(totals), []int64{7 * replays[name].passes})
	}
	for window, want := range map[Window]int64{{From: "1h"}: 2, {To: "1h"}: 5} {
		totals = nil
		must(p.Backtest(ctx, owner, BacktestRequest{Draft: draftOf(paceOf(1)), Window: window}))
		same(t, "a window", slices.Compact(totals), []int64{want})
	}
}

func TestACancelledReplayGivesNoReport(t *testing.T) {
	for name, replay := range replays {
		t.Run(name, func(t *testing.T) {
			store := new(longStore)
			p := newSite(t).start(store.install)
			p.all(refunds(1)...)
			must(p.Project(p.ctx, owner, false))
			for _, at := range []int64{progressEveryCalls, (replay.passes-1)*longCalls + 2*progressEveryCalls} {
				ctx, cancel := context.WithCancel(p.ctx)
				var last int64
				ctx = WithProgress(ctx, func(now Progress) {
					if last = now.Done; now.Done == at {
						cancel()
					}
				})
				pprof.Do(ctx, pprof.Labels("replay", t.Name()), func(ctx context.Context) {
					if gave, err := replay.run(ctx, p); gave || !errors.Is(err, context.Canceled) || last != at || store.reading.Load() != 0 {
						t.Errorf("cancelled at %d: a result: %t, %v, after %d calls, with %d readings open", at, gave, err, last, store.reading.Load())
					}
				})
				awaitNoGoroutineOf(t)
			}
		})
	}
}

// awaitNoGoroutineOf returns once no goroutine has the test's label. One that leaks makes the test time out.
func awaitNoGoroutineOf(t *testing.T) {
	for {
		var stacks bytes.Buffer
		must(0, pprof.Lookup("goroutine").WriteTo(&stacks, 1))
		if !strings.Contains(stacks.String(), `"replay":"`+t.Name()+`"`) {
			return
		}
	}
}

func TestAWaitForTheProjectionIsToldAndCanBeCancelled(t *testing.T) {
	p := newSite(t).start(func(c *Config) { c.ProjectedElsewhere = true })
	for name, replay := range replays {
		ctx, cancel := context.WithCancel(p.ctx)
		var heard []Progress
		_, err := replay.run(WithProgress(ctx, func(now Progress) { heard = append(heard, now); cancel() }), p)
		same(t, name, []any{heard, errors.Is(err, context.Canceled)}, []any{[]Progress{{"indexing", 0, p.size()}}, true})
	}
}

// A settlingStore settles a hundred calls beside those that it has.
type settlingStore struct{ projector.Store }

func (s settlingStore) Sift(ctx context.Context, f projector.Filter, _ sieve.Sieve) ([]sieve.Settled, iter.Seq2[*events.Record, error], error) {
	return []sieve.Settled{{AgentID: "till", Decision: events.Allow, Calls: 100}}, s.Calls(ctx, f), nil
}

func TestSettledCallsAreDoneAndThoseBeforeTheWindowAreNot(t *testing.T) {
	s := newSite(t)
	p := s.start(func(c *Config) {
		open := c.OpenStore
		c.OpenStore = func(ctx context.Context) (projector.Store, error) { return settlingStore{must(open(ctx))}, nil }
	})
	p.all(refunds(5)...)
	s.pass(5 * time.Minute)
	p.all(refunds(2)...)
	var last Progress
	b := must(p.Backtest(WithProgress(p.ctx, func(now Progress) { last = now }), owner, BacktestRequest{Draft: draftOf(paceOf(1)), Window: Window{From: "1m"}}))
	same(t, "done, and replayed", []int64{last.Done, b.Replayed}, []int{102, 102})
}
