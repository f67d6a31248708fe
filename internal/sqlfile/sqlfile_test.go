package sqlfile

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"
)

const schema = "CREATE TABLE t (n INTEGER)"

func open(t *testing.T, path string) *sql.DB {
	t.Helper()
	db, err := Open(t.Context(), path, schema, 3)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

func count(t *testing.T, db *sql.DB) (n int) {
	t.Helper()
	if err := db.QueryRow("SELECT count(*) FROM t").Scan(&n); err != nil {
		t.Fatal(err)
	}
	return n
}

func TestRacingOpenersShareOneFile(t *testing.T) {
	for range 5 {
		path := filepath.Join(t.TempDir(), "f.db")
		var racing sync.WaitGroup
		for range 6 {
			racing.Go(func() {
				db, err := Open(t.Context(), path, schema, 3)
				if err == nil {
					_, err = db.Exec("INSERT INTO t VALUES (1)")
					err = errors.Join(err, db.Close())
				}
				if err != nil {
					t.Error(err)
				}
			})
		}
		racing.Wait()
		if n := count(t, open(t, path)); n != 6 {
			t.Fatalf("%d of 6 rows are there", n)
		}
	}
}

func TestAPathIsNotReadAsAURL(t *testing.T) {
	t.Chdir(t.TempDir())
	const name = "a b#c%41&é.db"
	open(t, name)
	if _, err := os.Stat(name); err != nil {
		t.Error(err)
	}
}

func TestAnotherVersionIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f.db")
	open(t, path)
	_, err := Open(t.Context(), path, schema, 4)
	if other, ok := errors.AsType[*VersionError](err); !ok || other.Found != 3 || IsDamage(err) {
		t.Errorf("opening: %v", err)
	}
}

func TestAFailedTransactionLeavesNothing(t *testing.T) {
	db, failure := open(t, filepath.Join(t.TempDir(), "f.db")), errors.New("no")
	err := Transact(t.Context(), db, func(tx *sql.Tx) error {
		_, err := tx.Exec("INSERT INTO t VALUES (1)")
		return errors.Join(err, failure)
	})
	if n := count(t, db); n != 0 || !errors.Is(err, failure) {
		t.Errorf("%d rows, and %v", n, err)
	}
}
