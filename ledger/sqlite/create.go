package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"iter"
	"os"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/sqlfile"
	"github.com/writ-ledger/writ/internal/squeeze"
)

// createRunBytes is written with one sync. A sync for each batch would be slow, and a single one
// at the end would hold up a server on the same disk.
const createRunBytes = 4 * limit.MiB

// Create writes a new ledger at path, readable by its owner alone, from batches that the caller has
// found to continue one another. On nil it is durable, and whole in that one file.
func Create(ctx context.Context, path string, batches iter.Seq2[events.Batch, error]) (err error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		err = file.Close()
	}
	if err != nil {
		return err
	}
	l, err := connect(ctx, path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, l.Close()) }()
	var run []events.Batch
	bytes := 0
	for b, err := range batches {
		if err != nil {
			return err
		}
		run = append(run, b)
		for i := range b.Entries {
			bytes += b.Entries[i].Size()
		}
		if bytes >= createRunBytes {
			if err := l.insertRun(ctx, run); err != nil {
				return err
			}
			run, bytes = nil, 0
		}
	}
	if err := l.insertRun(ctx, run); err != nil {
		return err
	}
	// Closing would do this too, but say nothing of a full disk.
	if _, err := l.db.ExecContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`); err != nil {
		return l.explain("writing", err)
	}
	return nil
}

func (l *log) insertRun(ctx context.Context, run []events.Batch) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx) // a run is short, and watching a context costs a goroutine for each statement
	if err := sqlfile.Transact(ctx, l.db, func(tx *sql.Tx) error {
		for _, b := range run {
			if _, err := tx.ExecContext(ctx, `INSERT INTO batches VALUES (?, ?, ?, ?)`, b.First, b.End(), lastHash(b), squeeze.PackQuickly(b.Encode())); err != nil {
				return err
			}
		}
		return nil
	}); err != nil {
		return l.explain("writing", err)
	}
	return nil
}
