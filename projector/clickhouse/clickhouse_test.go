//go:build stack

package clickhouse

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/ledgertest"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/sieve"
	"github.com/writ-ledger/writ/ledger"
	"github.com/writ-ledger/writ/projector"
	"github.com/writ-ledger/writ/projector/internal/conformance"
	"github.com/writ-ledger/writ/vault"
)

// database returns the DSN of a database that does not exist yet, and drops it after the test.
func database(t *testing.T) string {
	t.Helper()
	dsn := os.Getenv("WRIT_CLICKHOUSE")
	address, err := url.Parse(dsn)
	if dsn == "" || err != nil {
		t.Fatal("set WRIT_CLICKHOUSE to the DSN of a ClickHouse server")
	}
	name := "test_" + strings.ToLower(rand.Text())
	t.Cleanup(func() {
		s, err := connect(dsn, "")
		ledgertest.Must(t, err)
		ledgertest.Must(t, errors.Join(s.exec(context.Background(), "DROP DATABASE IF EXISTS "+name+" SYNC"), s.Close()))
	})
	address.Path = name
	return address.String()
}

func open(t *testing.T, dsn, workspace string) *store {
	t.Helper()
	opened, err := Open(t.Context(), dsn, workspace)
	ledgertest.Must(t, err)
	t.Cleanup(func() { ledgertest.Must(t, opened.Close()) })
	return opened.(*store)
}

func project(t *testing.T, s projector.Store, w *ledgertest.Writer) {
	t.Helper()
	p, err := projector.Start(ledgertest.Workspace, ledgertest.NewLog(w.Batches...), s, slog.New(slog.DiscardHandler))
	ledgertest.Must(t, err)
	ledgertest.Must(t, errors.Join(p.Reach(t.Context(), w.Head.Size, nil), p.Close()))
}

func expect(t *testing.T, s *store, statement, want string) {
	t.Helper()
	table, err := s.Query(t.Context(), statement)
	ledgertest.Must(t, err)
	if got := fmt.Sprint(table.Rows); got != want {
		t.Errorf("%s gave %s, want %s", statement, got, want)
	}
}

func countCalls(t *testing.T, s *store, f projector.Filter) (count int) {
	t.Helper()
	for _, err := range s.Calls(t.Context(), f) {
		ledgertest.Must(t, err)
		count++
	}
	return count
}

const sizes = "SELECT (SELECT count() FROM events), (SELECT count() FROM decisions), (SELECT count() FROM findings), (SELECT count() FROM receipts)"

func TestConformance(t *testing.T) {
	conformance.Run(t, "ClickHouse", func(t *testing.T) conformance.Backend {
		dsn := database(t)
		return conformance.Backend{
			Open: func() (projector.Store, error) { return Open(t.Context(), dsn, ledgertest.Workspace) },
			Compare: func(log ledger.Log) (*projector.Comparison, error) {
				return Compare(t.Context(), dsn, ledgertest.Workspace, log, nil)
			},
			Exec: func(statements string) error {
				s, err := connect(dsn+"?mutations_sync=1", "")
				ledgertest.Must(t, err)
				for statement := range strings.SplitSeq(statements, "; ") {
					err = errors.Join(err, s.exec(t.Context(), statement))
				}
				return errors.Join(err, s.Close())
			},
		}
	})
}

func TestMigrationsMayRaceAndALaterVersionIsRefused(t *testing.T) {
	dsn := database(t)
	var racing sync.WaitGroup
	for range 6 {
		racing.Go(func() {
			s, err := Open(t.Context(), dsn, "default")
			if err == nil {
				err = s.Close()
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	racing.Wait()
	s := open(t, dsn, "default")
	expect(t, s, sizes, "[[0 0 0 0]]")
	ledgertest.Must(t, s.exec(t.Context(), fmt.Sprint("INSERT INTO schema_versions SELECT ", schemaVersion+1)))
	if _, err := Open(t.Context(), dsn, "default"); err == nil || !strings.Contains(err.Error(), "upgrade Writ") {
		t.Errorf("opening a later version: %v", err)
	}
}

func TestEveryTableSyncsItsParts(t *testing.T) {
	expect(t, open(t, database(t), "default"), `SELECT count() > 0, countIf(engine_full NOT LIKE '%fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1%')
		FROM system.tables WHERE database = currentDatabase() AND engine <> 'View'`, "[[1 0]]")
}

func TestWorkspacesShareTheViewsAndNothingElse(t *testing.T) {
	dsn := database(t)
	one, other := open(t, dsn, "one"), open(t, dsn, `it's \ other`)
	for i, s := range []*store{one, other} {
		w := ledgertest.NewWriter(t)
		w.Calls(2 + i)
		project(t, s, w)
	}
	expect(t, one, "SELECT count() FROM decisions d JOIN receipts r ON d.seq = r.seq WHERE d.seq IN (SELECT seq FROM events)", "[[2]]")
	expect(t, other, "WITH mine AS (SELECT * FROM decisions) SELECT workspace, count() FROM mine GROUP BY 1", `[[it's \ other 3]]`)
	var all uint64
	if ledgertest.Must(t, one.one(t.Context(), "SELECT count() FROM decisions", &all)); all != 5 {
		t.Errorf("a client of its own sees %d calls", all)
	}
	ledgertest.Must(t, one.Clear(t.Context()))
	expect(t, one, sizes, "[[0 0 0 0]]")
	if got := countCalls(t, other, projector.Filter{}); got != 3 {
		t.Errorf("clearing one workspace left the other %d calls", got)
	}
}

// A recorder keeps the last run that it was given.
type recorder struct {
	projector.Store
	rows *projector.Rows
}

func (r *recorder) Write(ctx context.Context, from int64, rows *projector.Rows, next vault.Head) error {
	r.rows = rows
	return r.Store.Write(ctx, from, rows, next)
}

func TestRowsOfBrokenRepeatedAndStaleWritesAreNotShown(t *testing.T) {
	dsn, w := database(t), ledgertest.NewWriter(t)
	w.Seal(ledgertest.Call(t, `{"agent":"a","tool":"pay"}`, events.Block, events.Finding{PolicyID: "p"})...)
	taped := &recorder{Store: open(t, dsn, "tape")}
	project(t, taped, w)

	s := open(t, dsn, "default")
	for _, table := range []string{"event_rows", "call_rows"} {
		ledgertest.Must(t, s.exec(t.Context(), "SYSTEM STOP MERGES "+table))
	}
	rowsOnly := func() {
		g := generation(0).of(w.Head.LogID)
		ledgertest.Must(t, errors.Join(s.insertEvents(t.Context(), g, taped.rows.Events), s.insertCalls(t.Context(), g, taped.rows)))
	}
	check := func(want string, calls int) {
		t.Helper()
		expect(t, s, sizes, want)
		settled, _, err := s.Sift(t.Context(), projector.Filter{}, sieve.Sieve{})
		ledgertest.Must(t, err)
		if got := countCalls(t, s, projector.Filter{}); got != calls || len(settled) != calls || calls > 0 && settled[0].Calls != 1 {
			t.Errorf("%d calls, and settled %v; want %d", got, settled, calls)
		}
		a, err := s.Activity(t.Context(), projector.Span{From: ledgertest.Start, Step: time.Hour, Steps: 1}, 1)
		ledgertest.Must(t, err)
		if want := []string{"{[[0 0 0]] [] []}", "{[[1 0 0]] [{a [1 0 0]}] [{p  1}]}"}[calls]; fmt.Sprint(*a) != want {
			t.Errorf("the activity is %v, want %s", *a, want)
		}
	}
	rowsOnly()
	check("[[0 0 0 0]]", 0)
	project(t, s, w)
	rowsOnly()
	check("[[3 1 1 1]]", 1)
	ledgertest.Must(t, s.Clear(t.Context()))
	rowsOnly()
	ledgertest.Must(t, s.setMark(t.Context(), generation(0).of(w.Head.LogID), w.Head.Size, []byte("{}")))
	check("[[0 0 0 0]]", 0)
}

func TestAnImportMaySpanHundredsOfMonths(t *testing.T) {
	s, w := open(t, database(t), "default"), ledgertest.NewWriter(t)
	const months = 250
	var bodies []events.Body
	for i := range months {
		call := ledgertest.Call(t, `{"agent":"old","tool":"pay"}`, events.Allow)
		action := call[0].(*events.ActionProposed)
		action.Import, action.OccurredAt = "file", new(events.TimeOf(ledgertest.Start.UTC().AddDate(0, -(i*7%months), 0)))
		bodies = append(bodies, call...)
	}
	w.Seal(append(bodies, &events.ImportFinished{Import: "file", Calls: months})...)
	project(t, s, w)
	expect(t, s, "SELECT uniqExact(partition) FROM system.parts WHERE database = currentDatabase() AND table = 'call_rows'", "[[250]]")
	var last events.Time
	for r, err := range s.Calls(t.Context(), projector.Filter{}) {
		if ledgertest.Must(t, err); r.Time <= last {
			t.Fatalf("%s comes after %s", r.Time, last)
		}
		last = r.Time
	}
	if got := countCalls(t, s, projector.Filter{NewestFirst: true}); got != months {
		t.Errorf("%d calls came back", got)
	}

	for condition, want := range map[string]uint64{
		"decisions WHERE agent_id = 'old' AND time >= '2020-03' AND time < '2020-03-32'": 1,
		"receipts WHERE decision_id = '" + w.Events()[2].ID + "'":                        1,
	} {
		var database, table string
		var parts, rows, marks, read uint64
		ledgertest.Must(t, s.each(t.Context(), "EXPLAIN ESTIMATE SELECT * FROM "+condition, map[string]any{"use_skip_indexes_on_data_read": 0}, []any{&database, &table, &parts, &rows, &marks}, func() bool {
			if table == "call_rows" {
				read = parts
			}
			return true
		}))
		if read < want || read > want+5 { // a Bloom filter has false positives
			t.Errorf("%s reads %d parts of %d", condition, read, months)
		}
	}
}

func TestLargeCallsComeInSmallBlocks(t *testing.T) {
	s := open(t, database(t), "default")
	var rows projector.Rows
	for seq := range int64(20) {
		rows.Calls = append(rows.Calls, events.Record{Seq: seq, Time: ledgertest.Start, Call: events.Call{Payload: make([]byte, limit.CallMaxBytes)}})
	}
	ledgertest.Must(t, s.Write(t.Context(), 0, &rows, vault.Head{Size: 20}))
	calls, err := s.selectCalls(t.Context(), projector.Filter{})
	ledgertest.Must(t, err)
	if years, err := s.years(t.Context(), calls); err != nil || len(years) != 1 || years[0].blockRows*limit.CallMaxBytes > blockMaxBytes {
		t.Errorf("the calls are read as %+v: %v", years, err)
	}
	if got := countCalls(t, s, projector.Filter{}); got != 20 {
		t.Errorf("%d calls came back", got)
	}
}
