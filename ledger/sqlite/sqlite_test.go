package sqlite

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/ledgertest"
	"github.com/writ-ledger/writ/internal/sqlfile"
	"github.com/writ-ledger/writ/ledger"
	"github.com/writ-ledger/writ/ledger/internal/conformance"
)

// execute runs a statement as another program would, and fails rather than wait for a lock.
func execute(path, statement string, args ...any) error {
	db, err := sqlfile.Connect(path)
	if err != nil {
		return err
	}
	_, err = db.Exec("PRAGMA busy_timeout = 0; "+statement, args...)
	return errors.Join(err, db.Close())
}

func TestConformance(t *testing.T) {
	conformance.Run(t, func(t *testing.T) conformance.Storage {
		path := filepath.Join(t.TempDir(), "ledger.db")
		return conformance.Storage{
			Open: func() (ledger.Log, error) { return Open(t.Context(), path) },
			Damage: func(first int64) error {
				return execute(path, `UPDATE batches SET batch = substr(batch, 1, 100) WHERE first = ?`, first)
			},
		}
	})
}

func open(t *testing.T) *log {
	t.Helper()
	opened, err := Open(t.Context(), filepath.Join(t.TempDir(), "ledger.db"))
	ledgertest.Must(t, err)
	t.Cleanup(func() { ledgertest.Must(t, opened.Close()) })
	return opened.(*log)
}

// The driver ignores a setting that it does not know.
func TestEveryCommitIsSynced(t *testing.T) {
	l := open(t)
	for pragma, want := range map[string]string{"journal_mode": "wal", "synchronous": "2", "fullfsync": "1", "busy_timeout": "10000"} {
		var got string
		if err := l.db.QueryRow("PRAGMA " + pragma).Scan(&got); err != nil || got != want {
			t.Errorf("%s is %s, want %s: %v", pragma, got, want, err)
		}
	}
}

func TestATurnKeepsOthersOutUntilItsAppend(t *testing.T) {
	l := open(t)
	free := func() bool { return execute(l.path, "BEGIN IMMEDIATE; COMMIT") == nil }
	first, err := l.TakeTurn(t.Context())
	if err != nil || free() {
		t.Fatalf("the turn took no lock: %v", err)
	}
	if err := l.Append(t.Context(), ledgertest.NewWriter(t).Batches[0]); err != nil || !free() {
		t.Fatalf("the append kept the lock: %v", err)
	}
	second, err := l.TakeTurn(t.Context())
	ledgertest.Must(t, err)
	defer second()
	if first(); free() {
		t.Error("the release of one turn ended the next")
	}
}

func TestARowInTheWrongPlaceIsDamage(t *testing.T) {
	l, w := open(t), ledgertest.NewWriter(t)
	w.Calls(1)
	for _, b := range w.Batches {
		ledgertest.Must(t, l.Append(t.Context(), b))
	}
	ledgertest.Must(t, execute(l.path, `UPDATE batches SET batch = ? WHERE first = 1`, w.Batches[0].Encode()))
	if _, err := ledger.At(t.Context(), l, 1); !errors.Is(err, ledger.ErrDamaged) {
		t.Errorf("reading it: %v", err)
	}
}

func TestAGarbledSizeOrHashIsDamage(t *testing.T) {
	for _, change := range []string{"size = size + 1", "size = size - 1", "size = -size", "hash = zeroblob(32)"} {
		l, w := open(t), ledgertest.NewWriter(t)
		w.Calls(1)
		for _, b := range w.Batches {
			ledgertest.Must(t, l.Append(t.Context(), b))
		}
		ledgertest.Must(t, execute(l.path, `UPDATE batches SET `+change+` WHERE first = (SELECT max(first) FROM batches)`))
		var last error
		for _, err := range l.Read(t.Context(), 0) {
			last = err
		}
		if !errors.Is(last, ledger.ErrDamaged) {
			t.Errorf("with %s, a reading ends with %v", change, last)
		}
	}
}

func TestOpenLeavesAFileThatItCannotUse(t *testing.T) {
	junk, later := filepath.Join(t.TempDir(), "junk.db"), open(t).path
	text := bytes.Repeat([]byte("not a database "), 100)
	ledgertest.Must(t, os.WriteFile(junk, text, 0o600))
	ledgertest.Must(t, execute(later, "PRAGMA user_version = 2"))
	for path, want := range map[string]error{junk: ledger.ErrDamaged, later: events.ErrUnknown} {
		if _, err := Open(t.Context(), path); !errors.Is(err, want) {
			t.Errorf("%v, want %v", err, want)
		}
	}
	if kept, err := os.ReadFile(junk); !bytes.Equal(kept, text) {
		t.Errorf("the damaged file was changed: %v", err)
	}
}
