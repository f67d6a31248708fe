package workspace

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/writ-ledger/writ/internal/fault"
)

// pastCalls writes the calls numbered [from, to), a tenth of a second apart, shortly before the opening.
func pastCalls(from, to int, withIDs bool) string {
	var file strings.Builder
	for n := from; n < to; n++ {
		id := ""
		if withIDs {
			id = fmt.Sprint("r", n)
		}
		at := opening.Add(-5*time.Minute + time.Duration(n)*100*time.Millisecond)
		fmt.Fprintf(&file, `{"time":%q,"agent":"till","tool":"refund","request_id":%q,"arguments":{"amount":%d,"card":"4111-private"}}`+"\n", at.Format(time.RFC3339Nano), id, n)
	}
	return file.String()
}

func (p *process) tryImport(ctx context.Context, text string, progress func(Progress)) (*Imported, error) {
	file, err := p.CheckImport(ctx, owner, strings.NewReader(text), ImportRequest{Name: "past.jsonl"})
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return p.Import(ctx, owner, file, progress)
}

func (p *process) imports(text string) *Imported {
	return must(p.tryImport(p.ctx, text, func(Progress) {}))
}

// holdsEachOnce checks that history is exactly the calls numbered [0, n).
func (p *process) holdsEachOnce(n int) {
	p.t.Helper()
	table := must(p.Query(p.ctx, owner, `SELECT count(*), count(DISTINCT arguments ->> 'amount') FROM decisions`))
	same(p.t, "calls, and distinct calls", table.Rows[0], []int{n, n})
}

func TestImportingAFileAgainAddsNothing(t *testing.T) {
	p := newSite(t).start()
	file := pastCalls(0, 1, false) + pastCalls(0, 3, false) // identical rows are separate calls
	same(t, "added", p.imports(file).Added, 4)
	size := p.size()
	again := p.imports(file)
	same(t, "again", []any{again.Added, again.Calls, again.Finished, p.size()}, []any{0, 4, true, size})
}

func TestABadLineImportsNothing(t *testing.T) {
	p := newSite(t).start()
	size := p.size()
	refused(t, "the import", errOf(p.tryImport(p.ctx, pastCalls(0, 3, false)+`{"agent":"till"}`, nil)), fault.Malformed)
	same(t, "events", p.size(), size)
}

func TestAnUnfinishedImportCountsNowhereAndResumes(t *testing.T) {
	for _, withIDs := range []bool{false, true} {
		t.Run(fmt.Sprint("request ids ", withIDs), func(t *testing.T) {
			s := newSite(t)
			p := s.start()
			const calls = chunkMaxCalls + 20
			file := pastCalls(0, calls, withIDs)
			ctx, interrupt := context.WithCancel(p.ctx)
			defer interrupt()
			if errOf(p.tryImport(ctx, file, func(Progress) { interrupt() })) == nil {
				t.Fatal("the import outlived its context")
			}
			p.stop()

			p = s.start()
			sealed := must(p.Query(p.ctx, owner, `SELECT count(*), min(id) FROM events WHERE type = 'decision.made'`)).Rows[0]
			same(t, "sealed so far", sealed[0], chunkMaxCalls)
			p.holdsEachOnce(0)
			same(t, "listed", len(p.listed()), 0)
			report := must(p.Backtest(p.ctx, owner, BacktestRequest{Draft: draftOf(capOf(5))}))
			same(t, "replayed", report.Replayed, 0)
			same(t, "noted", strings.Contains(fmt.Sprint(report.Notes), fmt.Sprintf("its %d calls are left out", chunkMaxCalls)), true)
			refused(t, "a receipt", errOf(p.Receipt(p.ctx, owner, sealed[1].(string))), fault.NotFound)

			resumed := p.imports(file)
			same(t, "added and left out", []int64{resumed.Added, resumed.Repeats}, []int{20, 0})
			p.holdsEachOnce(calls)
		})
	}
}

func TestProcessesMayImportOneFileAtOnce(t *testing.T) {
	s := newSite(t)
	const calls = 2*chunkMaxCalls + 20
	file, processes := pastCalls(0, calls, true), []*process{s.start(), s.start()}
	var added [2]int64
	var midway, running sync.WaitGroup
	midway.Add(len(processes))
	for i, p := range processes {
		meet := sync.OnceFunc(func() { midway.Done(); midway.Wait() })
		running.Go(func() { added[i] = must(p.tryImport(p.ctx, file, func(Progress) { meet() })).Added })
	}
	running.Wait()
	same(t, "added by both", added[0]+added[1], calls)
	same(t, "endings", strings.Count(processes[0].lines(), `"import.finished"`), 1)
	processes[1].holdsEachOnce(calls)
}

func TestOverlappingFilesAddNoRequestTwice(t *testing.T) {
	p := newSite(t).start()
	p.one(refund("till", "r14", 14)) // Writ itself decided this one
	first, second := p.imports(pastCalls(0, 10, true)+pastCalls(9, 10, true)), p.imports(pastCalls(5, 15, true))
	same(t, "added and left out", []int64{first.Added, first.Repeats, second.Added, second.Repeats}, []int{10, 1, 4, 6})
	p.holdsEachOnce(15)
}

func TestImportedCallsFeedBacktestsAndNoLiveCounter(t *testing.T) {
	p := newSite(t).start()
	p.one(refunds(1)[0])
	p.imports(pastCalls(0, 5, true))
	p.ratify(paceOf(3))
	p.imports(pastCalls(5, 10, true))
	next := p.one(refund("till", "r7", 1))
	same(t, "the next live call", []any{next.Limits[0].Count, next.Replayed}, []any{2, false})
	b := must(p.Backtest(p.ctx, owner, BacktestRequest{PolicyID: "pace", Window: Window{To: "1m"}}))
	same(t, "replayed at their own time, and stricter", []int64{b.Replayed, b.Stricter}, []int{10, 7})
}
