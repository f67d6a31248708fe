package importer

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"

	_ "modernc.org/sqlite" // the driver

	"github.com/writ-ledger/writ/events"
)

// Repeats notices a retry: a call that is the same as an earlier one and shares its request id. It
// keeps what it has seen in a temporary database, so that memory does not grow with the file.
type Repeats struct {
	db     *sql.DB
	tx     *sql.Tx // never committed
	insert *sql.Stmt
}

// NewRepeats returns one that has seen nothing. It must be closed.
func NewRepeats(ctx context.Context) (*Repeats, error) {
	db, err := sql.Open("sqlite", "") // SQLite deletes a database that has no name
	if err != nil {
		return nil, err
	}
	r := &Repeats{db: db}
	if r.tx, err = db.BeginTx(ctx, nil); err == nil {
		_, err = r.tx.Exec(`PRAGMA cache_size = -16384; CREATE TABLE seen (key BLOB PRIMARY KEY) WITHOUT ROWID`)
	}
	if err == nil {
		r.insert, err = r.tx.Prepare(`INSERT OR IGNORE INTO seen VALUES (?)`)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("making room for the request ids: %w", err), r.Close())
	}
	return r, nil
}

// Seen notes a call by its request id and each of its tags, and reports whether it came before under any.
func (r *Repeats) Seen(requestID string, tags ...events.Hash) (seen bool, err error) {
	for _, tag := range tags {
		key := sha256.Sum256(append(tag[:], requestID...))
		result, err := r.insert.Exec(key[:16])
		if err != nil {
			return false, fmt.Errorf("noting a request id: %w", err)
		}
		added, err := result.RowsAffected()
		if err != nil {
			return false, err
		}
		seen = seen || added == 0
	}
	return seen, nil
}

// Close deletes the database.
func (r *Repeats) Close() error {
	if r.tx != nil {
		_ = r.tx.Rollback()
	}
	return r.db.Close()
}
