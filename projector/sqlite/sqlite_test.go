package sqlite

import (
	"bytes"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/writ-ledger/writ/internal/ledgertest"
	"github.com/writ-ledger/writ/internal/sqlfile"
	"github.com/writ-ledger/writ/ledger"
	"github.com/writ-ledger/writ/projector"
	"github.com/writ-ledger/writ/projector/internal/conformance"
)

func TestConformance(t *testing.T) {
	conformance.Run(t, "SQLite", func(t *testing.T) conformance.Backend {
		path := filepath.Join(t.TempDir(), "projection.db")
		return conformance.Backend{
			Open: func() (projector.Store, error) { return Open(t.Context(), path) },
			Compare: func(log ledger.Log) (*projector.Comparison, error) {
				return Compare(t.Context(), path, ledgertest.Workspace, log, nil)
			},
			Exec: func(statement string) error {
				db, err := sqlfile.Connect(path, sqlfile.Checked)
				ledgertest.Must(t, err)
				_, err = db.Exec(statement)
				return errors.Join(err, db.Close())
			},
		}
	})
}

func open(t testing.TB) *store {
	t.Helper()
	opened, err := Open(t.Context(), filepath.Join(t.TempDir(), "projection.db"))
	ledgertest.Must(t, err)
	t.Cleanup(func() { ledgertest.Must(t, opened.Close()) })
	return opened.(*store)
}

func TestAFileOfNoUseIsRebuilt(t *testing.T) {
	w := ledgertest.NewWriter(t)
	w.Calls(3)
	for name, spoil := range map[string]func(path string) error{
		"deleted":     os.Remove,
		"overwritten": func(path string) error { return os.WriteFile(path, bytes.Repeat([]byte("junk"), 500), 0o600) },
		"cut short":   func(path string) error { return os.Truncate(path, 20_000) },
		"of another version": func(path string) error {
			db, err := sqlfile.Connect(path, sqlfile.Checked)
			ledgertest.Must(t, err)
			_, err = db.Exec("DROP TABLE call_rows; PRAGMA user_version = 99")
			return errors.Join(err, db.Close())
		},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "projection.db")
			for range 2 {
				store, err := Open(t.Context(), path)
				ledgertest.Must(t, err)
				p, err := projector.Start(ledgertest.Workspace, ledgertest.NewLog(w.Batches...), store, slog.New(slog.DiscardHandler))
				ledgertest.Must(t, err)
				ledgertest.Must(t, p.Reach(t.Context(), w.Head.Size, nil))
				if table, err := store.Query(t.Context(), "SELECT * FROM decisions"); err != nil || len(table.Rows) != 3 {
					t.Errorf("the decisions are %v: %v", table, err)
				}
				ledgertest.Must(t, errors.Join(p.Close(), store.Close(), spoil(path)))
			}
		})
	}
}
