// Package sqlite keeps a ledger in one SQLite file: a row for each batch, keyed by its first
// sequence number. Every commit is synced to the disk before Append returns.
package sqlite

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"sync"
	"time"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/sqlfile"
	"github.com/writ-ledger/writ/internal/squeeze"
	"github.com/writ-ledger/writ/ledger"
)

const (
	formatVersion = 1

	// size and hash are those of the log once the batch is in it. They come before the batch's
	// bytes, so that reading them touches no overflow page.
	schema = `CREATE TABLE batches (first INTEGER PRIMARY KEY, size INTEGER NOT NULL, hash BLOB NOT NULL, batch BLOB NOT NULL) STRICT`

	// The whole of compare-and-append is this one statement, and its commit is the commit point.
	// A batch that is not next gets no size, and so is left out. INSERT … SELECT … WHERE would pass each
	// batch through a temporary table.
	appendIfNext = `INSERT OR IGNORE INTO batches VALUES (?1, iif(coalesce(
		(SELECT size = ?1 AND hash = ?5 FROM batches ORDER BY first DESC LIMIT 1), ?1 = 0), ?2, NULL), ?3, ?4)`

	// Only the last row gives its hash, since only that one is ever compared.
	readFrom = `SELECT first, size, iif(first = (SELECT max(first) FROM batches), hash, NULL), batch FROM batches
		WHERE first >= coalesce((SELECT max(first) FROM batches WHERE first <= ?1), 0) AND (size > ?1 OR size <= first) ORDER BY first`

	readSize = `SELECT coalesce((SELECT size FROM batches ORDER BY first DESC LIMIT 1), 0)`

	// pollInterval is how soon Wait notices the appends of other processes.
	pollInterval = 100 * time.Millisecond
)

type log struct {
	path         string
	db           *sql.DB
	insert, read *sql.Stmt

	mu       sync.Mutex
	turn     *sql.Tx
	appended chan struct{} // closed and replaced by each append of this process
}

// Open opens the ledger at path, and creates an empty one if there is none.
func Open(ctx context.Context, path string) (ledger.Log, error) {
	l, err := connect(ctx, path)
	if err != nil {
		return nil, err
	}
	return l, nil
}

func connect(ctx context.Context, path string) (*log, error) {
	l := &log{path: path, appended: make(chan struct{})}
	var err error
	l.db, err = sqlfile.Open(ctx, path, schema, formatVersion, "_synchronous=FULL", "_pragma=fullfsync(1)", "_pragma=journal_size_limit(67108864)")
	if _, other := errors.AsType[*sqlfile.VersionError](err); other {
		err = fmt.Errorf("%w, which is %w", err, events.ErrUnknown)
	}
	if err != nil {
		return nil, l.explain("opening", err)
	}
	l.db.SetMaxIdleConns(4)
	if l.insert, err = l.db.PrepareContext(ctx, appendIfNext); err == nil {
		l.read, err = l.db.PrepareContext(ctx, readFrom)
	}
	if err != nil {
		return nil, errors.Join(l.explain("opening", err), l.db.Close())
	}
	return l, nil
}

func (l *log) explain(step string, err error) error {
	if sqlfile.IsDamage(err) {
		return fmt.Errorf("%w: %s %s: %w", ledger.ErrDamaged, step, l.path, err)
	}
	return fmt.Errorf("%s %s: %w", step, l.path, sqlfile.Advise(err))
}

func (l *log) Append(ctx context.Context, b events.Batch) error {
	data := b.Encode()
	if len(b.Entries) == 0 || len(data) > limit.BatchMaxBytes {
		return fmt.Errorf("%w: a batch holds from one event to %d MiB", ledger.ErrConflict, limit.BatchMaxBytes/limit.MiB)
	}
	opening, err := events.Parse(b.Entries[0])
	if err != nil {
		return fmt.Errorf("%w: %w", ledger.ErrConflict, err)
	}
	added, err := l.commit(ctx, b.First, b.End(), lastHash(b), squeeze.PackQuickly(data), opening.Prev[:])
	if err != nil {
		return l.explain("appending to", err)
	}
	if !added {
		var stored []byte
		err := l.db.QueryRowContext(ctx, `SELECT batch FROM batches WHERE first = ?`, b.First).Scan(&stored)
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return l.explain("reading", err)
		}
		if there, err := squeeze.UnpackQuickly(stored); err != nil {
			return errUnreadable(b.First)
		} else if !bytes.Equal(there, data) {
			return ledger.ErrConflict
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	close(l.appended)
	l.appended = make(chan struct{})
	return nil
}

func lastHash(b events.Batch) []byte {
	hash := events.LineHash(b.Entries[len(b.Entries)-1].Line)
	return hash[:]
}

func (l *log) commit(ctx context.Context, args ...any) (added bool, err error) {
	if err := ctx.Err(); err != nil {
		return false, err
	}
	ctx = context.WithoutCancel(ctx) // a commit is short, and an interrupted one would leave doubt
	insert, turn := l.insert, l.endTurn()
	if turn != nil {
		insert = turn.StmtContext(ctx, insert)
		defer func() {
			if err != nil {
				_ = turn.Rollback()
				return
			}
			err = turn.Commit()
		}()
	}
	result, err := insert.ExecContext(ctx, args...)
	if err != nil {
		return false, err
	}
	rows, err := result.RowsAffected()
	return rows == 1, err
}

// TakeTurn takes SQLite's write lock early. Without it, a process that must catch up before each
// try would lose every race against a busy server.
func (l *log) TakeTurn(ctx context.Context) (func(), error) {
	turn, err := l.db.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return nil, l.explain("locking", err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.turn = turn
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.turn == turn {
			l.turn = nil
			_ = turn.Rollback() // it wrote nothing
		}
	}, nil
}

func (l *log) endTurn() (turn *sql.Tx) {
	l.mu.Lock()
	defer l.mu.Unlock()
	turn, l.turn = l.turn, nil
	return turn
}

// Read fetches ever longer runs, each in a transaction of its own: a lookup stays cheap, and a slow
// reader never keeps the write-ahead log from being folded back.
func (l *log) Read(ctx context.Context, from int64) iter.Seq2[events.Batch, error] {
	return func(yield func(events.Batch, error) bool) {
		for next, budget := from, 1; ; budget = min(budget*16, limit.MiB) {
			run, more, err := l.readRun(ctx, next, budget)
			for _, b := range run {
				if !yield(b, nil) {
					return
				}
				next = b.End()
			}
			if err != nil {
				yield(events.Batch{}, l.explain("reading", err))
			}
			if err != nil || !more {
				return
			}
			budget = max(budget, 4*limit.KiB)
		}
	}
}

func (l *log) readRun(ctx context.Context, from int64, budget int) (run []events.Batch, more bool, err error) {
	if err := ctx.Err(); err != nil {
		return nil, false, err
	}
	rows, err := l.read.QueryContext(context.WithoutCancel(ctx), from)
	if err != nil {
		return nil, false, err
	}
	defer rows.Close()
	for budget > 0 && rows.Next() {
		var first, size int64
		var hash, data sql.RawBytes
		if err := rows.Scan(&first, &size, &hash, &data); err != nil {
			return run, false, err
		}
		encoded, _ := squeeze.UnpackQuickly(data) // what cannot be unpacked is no batch
		b, err := events.DecodeBatch(encoded)
		if err != nil || b.First != first || b.End() <= from {
			return run, false, errUnreadable(first)
		}
		if run, budget = append(run, b), budget-len(encoded); size != b.End() || hash != nil && !bytes.Equal(hash, lastHash(b)) {
			return run, false, fmt.Errorf("%w: the batch at event %d does not match the size and hash that are kept beside it", ledger.ErrDamaged, first)
		}
	}
	return run, budget <= 0, rows.Err()
}

func errUnreadable(first int64) error {
	return fmt.Errorf("%w: the batch at event %d cannot be read", ledger.ErrDamaged, first)
}

func (l *log) Wait(ctx context.Context, size int64) error {
	for {
		l.mu.Lock()
		appended := l.appended
		l.mu.Unlock()
		var current int64
		if err := l.db.QueryRowContext(context.WithoutCancel(ctx), readSize).Scan(&current); err != nil {
			return l.explain("reading", err)
		}
		if current >= size {
			return nil
		}
		select {
		case <-appended:
		case <-time.After(pollInterval):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (l *log) Close() error { return errors.Join(l.insert.Close(), l.read.Close(), l.db.Close()) }
