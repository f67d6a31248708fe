package sqlfile

import (
	"database/sql"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// checkedFile returns the bytes of a file with small rows and one that overflows its page.
func checkedFile(t *testing.T, path string) []byte {
	db := must(Open(t.Context(), path, schema, 3, Checked))
	must(db.Exec("INSERT INTO t VALUES (1), (2), (hex(zeroblob(12000)) || 'x')"))
	must(0, db.Close())
	return must(os.ReadFile(path))
}

func readAll(db *sql.DB) (length int, err error) {
	err = db.QueryRow("SELECT length(group_concat(n, '')) FROM t").Scan(&length)
	return length, err
}

func TestAnySQLiteReadsACheckedFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "f.db")
	checkedFile(t, path)
	var verdict string
	db := open(t, path)
	if must(0, db.QueryRow("PRAGMA integrity_check").Scan(&verdict)); verdict != "ok" || must(readAll(db)) != 24003 {
		t.Errorf("the check says %s, of %d bytes", verdict, must(readAll(db)))
	}
}

func TestAnyChangeToACheckedFileIsDamageThatAResetMends(t *testing.T) {
	sound := checkedFile(t, filepath.Join(t.TempDir(), "f.db"))
	last := len(sound) - pageBytes
	spoilt := [][]byte{sound[:len(sound)-1], sound[:last], slices.Concat(sound[:last], sound[last-pageBytes:last])}
	offsets := []int{0, 16, 18, 20, 28, 40, 60} // the header's fields, which SQLite reads apart from their page
	for at := pageBytes - 1; at < len(sound); at += pageBytes {
		offsets = append(offsets, at, at-stampBytes, at-pageBytes/2)
	}
	for _, at := range offsets {
		spoilt = append(spoilt, slices.Clone(sound))
		spoilt[len(spoilt)-1][at] ^= 0x10
	}
	for i, data := range spoilt {
		path := filepath.Join(t.TempDir(), "f.db")
		must(0, os.WriteFile(path, data, 0o600))
		db := must(Connect(path, Checked))
		if length, err := readAll(db); !IsDamage(err) {
			t.Errorf("change %d: the read gave %d, %v", i, length, err)
		}
		if err := Reset(t.Context(), path, schema, 3); err != nil || count(t, db) != 0 {
			t.Errorf("change %d: the reset gave %v", i, err)
		}
		must(0, db.Close())
	}
}
