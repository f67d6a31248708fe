package ledgertest

import (
	"bytes"
	"database/sql"
	"errors"
	"os"
	"path/filepath"

	"github.com/writ-ledger/writ/internal/sqlfile"
	"github.com/writ-ledger/writ/internal/squeeze"
)

// IsFile reports whether path is a data folder's ledger, in which a search of the bytes finds nothing.
func IsFile(path string) bool { return filepath.Base(path) == "ledger.db" }

// Readable returns a file's bytes and, after those of a ledger, its batches.
func Readable(path string) ([]byte, error) {
	content, err := os.ReadFile(path)
	if err != nil || !IsFile(path) {
		return content, err
	}
	err = eachBatch(path, func(_ *sql.DB, _ int64, batch []byte) error {
		content = append(content, batch...)
		return nil
	})
	return content, err
}

// Forge changes a text in the batches of a ledger, as someone with access to its file could.
func Forge(path, old, with string) error {
	missing := errors.New("the ledger does not hold " + old)
	err := eachBatch(path, func(db *sql.DB, first int64, batch []byte) error {
		if !bytes.Contains(batch, []byte(old)) {
			return nil
		}
		_, err := db.Exec(`UPDATE batches SET batch = ? WHERE first = ?`, squeeze.PackQuickly(bytes.ReplaceAll(batch, []byte(old), []byte(with))), first)
		missing = nil
		return err
	})
	return errors.Join(err, missing)
}

func eachBatch(path string, visit func(db *sql.DB, first int64, batch []byte) error) error {
	db, err := sqlfile.Connect(path)
	if err != nil {
		return err
	}
	defer db.Close()
	for first := int64(-1); ; {
		var batch []byte
		err := db.QueryRow(`SELECT first, batch FROM batches WHERE first > ? ORDER BY first LIMIT 1`, first).Scan(&first, &batch)
		if errors.Is(err, sql.ErrNoRows) {
			return nil
		} else if err == nil {
			batch, err = squeeze.UnpackQuickly(batch)
		}
		if err == nil {
			err = visit(db, first, batch)
		}
		if err != nil {
			return err
		}
	}
}
