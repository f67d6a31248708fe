// Package sqlfile opens the SQLite files that several Writ processes share.
package sqlfile

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/writ-ledger/writ/internal/limit"
)

func init() {
	// As durable as fsync, without the wait for the file's timestamps. Not every system has it.
	_, _ = sqlite.Fdatasync(true)
}

// Connect returns a pool for the file at path. Each setting is a "key=value" of the driver's.
func Connect(path string, settings ...string) (*sql.DB, error) {
	name, err := address(path, settings...)
	if err != nil {
		return nil, err
	}
	return sql.Open("sqlite", name)
}

func address(path string, settings ...string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	query := url.Values{"_busy_timeout": {fmt.Sprint(limit.AppendMaxWait.Milliseconds())}, "_txlock": {"immediate"}}
	for _, setting := range settings {
		key, text, _ := strings.Cut(setting, "=")
		query.Add(key, text)
	}
	if query.Has("vfs") {
		registerVFS()
	}
	name := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: query.Encode()}
	return name.String(), nil
}

// A VersionError is a file in another format than the one asked for.
type VersionError struct{ Found int }

func (e *VersionError) Error() string { return fmt.Sprintf("it has format %d", e.Found) }

// Open returns a pool for a file in write-ahead mode. A new file gets schema and version; any other
// must have that version. Processes may race to create the same file.
func Open(ctx context.Context, path, schema string, version int, settings ...string) (*sql.DB, error) {
	db, err := Connect(path, settings...)
	if err != nil {
		return nil, err
	}
	// SQLite does not wait for the lock that a change of journal mode needs.
	for deadline := time.Now().Add(limit.AppendMaxWait); ; time.Sleep(5 * time.Millisecond) {
		if err = prepare(ctx, db, schema, version); !is(err, codes.SQLITE_BUSY) || time.Now().After(deadline) {
			break
		}
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

func prepare(ctx context.Context, db *sql.DB, schema string, version int) error {
	var found int
	if err := db.QueryRowContext(ctx, "PRAGMA user_version").Scan(&found); err != nil {
		return err
	}
	if found == 0 {
		if _, err := db.ExecContext(ctx, fmt.Sprintf("PRAGMA page_size = %d; PRAGMA journal_mode = WAL", pageBytes)); err != nil {
			return err
		}
		if err := Transact(ctx, db, func(tx *sql.Tx) error {
			if err := tx.QueryRowContext(ctx, "PRAGMA user_version").Scan(&found); err != nil || found != 0 {
				return err
			}
			found = version
			_, err := tx.ExecContext(ctx, fmt.Sprintf("%s; PRAGMA user_version = %d", schema, version))
			return err
		}); err != nil {
			return err
		}
	}
	if found != version {
		return &VersionError{found}
	}
	return nil
}

// Transact commits what write does, unless it fails.
func Transact(ctx context.Context, db *sql.DB, write func(*sql.Tx) error) error {
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	if err := write(tx); err != nil {
		_ = tx.Rollback() // the first error is the one to tell
		return err
	}
	return tx.Commit()
}

// IsDamage reports whether err says that a file is not, or no longer, a sound database.
func IsDamage(err error) bool { return is(err, codes.SQLITE_CORRUPT) || is(err, codes.SQLITE_NOTADB) }

// IsMisfit reports whether err says that a statement does not fit the file's schema.
func IsMisfit(err error) bool { return is(err, codes.SQLITE_ERROR) }

func is(err error, code int) bool {
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && failure.Code()&0xff == code
}
