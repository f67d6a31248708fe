//go:build stack

package clickhouse

import (
	"context"
	"errors"
	"iter"
	"testing"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/ledgertest"
	"github.com/writ-ledger/writ/ledger"
)

func TestComparingMakesNoDatabase(t *testing.T) {
	dsn := database(t)
	c, err := Compare(t.Context(), dsn, ledgertest.Workspace, ledgertest.NewLog(), nil)
	if err != nil || c.Total != 0 {
		t.Fatalf("a missing database gave %+v, %v", c, err)
	}
	s, err := connect(dsn, "")
	ledgertest.Must(t, err)
	defer s.Close()
	if _, err := s.version(t.Context(), false); codeOf(err) != codeUnknownDatabase {
		t.Errorf("afterwards: %v", err)
	}
}

func TestWhatProjectorsLeaveBehindIsNoDifference(t *testing.T) {
	dsn, w := database(t), ledgertest.NewWriter(t)
	w.Calls(2)
	s, other := open(t, dsn, ledgertest.Workspace), w.Again()
	project(t, s, w)
	other.Calls(5)
	project(t, open(t, dsn, "other"), other)
	for _, statement := range []string{
		"SYSTEM STOP MERGES call_rows", "INSERT INTO call_rows SELECT * FROM call_rows", "INSERT INTO event_rows SELECT * FROM event_rows",
		"INSERT INTO call_rows SELECT * REPLACE (seq + 100 AS seq) FROM call_rows", // of a write that broke off
	} {
		ledgertest.Must(t, s.exec(t.Context(), statement))
	}
	c, err := Compare(t.Context(), dsn+"?max_open_conns=1", ledgertest.Workspace, ledgertest.NewLog(w.Batches...), nil)
	if err != nil || c.Total != 0 || c.Rows["decisions"] != 2 {
		t.Errorf("got %+v, %v", c, err)
	}
}

// A clearingLog has the store cleared when it is read.
type clearingLog struct {
	ledger.Log
	store *store
}

func (l clearingLog) Read(ctx context.Context, from int64) iter.Seq2[events.Batch, error] {
	if err := l.store.Clear(ctx); err != nil {
		return func(yield func(events.Batch, error) bool) { yield(events.Batch{}, err) }
	}
	return l.Log.Read(ctx, from)
}

func TestARebuildMeanwhileIsNotTakenForTampering(t *testing.T) {
	dsn, w := database(t), ledgertest.NewWriter(t)
	w.Calls(2)
	s := open(t, dsn, ledgertest.Workspace)
	project(t, s, w)
	if c, err := Compare(t.Context(), dsn, ledgertest.Workspace, clearingLog{ledgertest.NewLog(w.Batches...), s}, nil); !errors.Is(err, errCleared) {
		t.Errorf("got %+v, %v", c, err)
	}
}
