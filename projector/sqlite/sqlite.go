// Package sqlite keeps one workspace's projection in a SQLite file of its own.
package sqlite

import (
	"bytes"
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/sqlfile"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/projector"
	"github.com/writ-ledger/writ/projector/internal/compare"
	"github.com/writ-ledger/writ/vault"
)

// formatVersion must rise with any change to the schema. A file of another version is rebuilt.
const formatVersion = 5

//go:embed schema.sql
var schema string

type store struct {
	path string
	db   *sql.DB
}

// Open opens the projection at path. If there is none, or it is damaged or of another version, it
// starts an empty one.
func Open(ctx context.Context, path string) (projector.Store, error) {
	// A crash may lose the last writes of a cache, together with their watermark; it cannot tear them.
	open := func() (*sql.DB, error) {
		return sqlfile.Open(ctx, path, schema, formatVersion, sqlfile.Checked, "_synchronous=NORMAL", "_pragma=cache_size(-24576)", "_pragma=wal_autocheckpoint(6000)", "_pragma=journal_size_limit(67108864)")
	}
	db, err := open()
	if sqlfile.IsDamage(err) && sqlfile.Reset(ctx, path, schema, formatVersion) == nil { // in place, since a server may have it open
		db, err = open()
	}
	if _, other := errors.AsType[*sqlfile.VersionError](err); other || sqlfile.IsDamage(err) {
		for _, suffix := range []string{"-wal", "-shm", ""} {
			_ = os.Remove(path + suffix) // what cannot be removed fails the second try
		}
		db, err = open()
	}
	if err != nil {
		return nil, fmt.Errorf("opening the projection %s: %w", path, sqlfile.Advise(err))
	}
	return &store{path, db}, nil
}

func (s *store) Watermark(ctx context.Context) (head vault.Head, err error) {
	var encoded []byte
	if err := s.scan(ctx, `SELECT head FROM watermark`, &encoded); errors.Is(err, sql.ErrNoRows) {
		return head, nil
	} else if err != nil {
		return head, err
	}
	err = json.Unmarshal(encoded, &head)
	return head, err
}

func (s *store) Write(ctx context.Context, from int64, rows *projector.Rows, next vault.Head) error {
	head, err := json.Marshal(next)
	if err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx) // a write is short, and watching a context costs a goroutine for each statement
	err = s.explain(sqlfile.Transact(ctx, s.db, func(tx *sql.Tx) error {
		var size int64
		if err := tx.QueryRowContext(ctx, `SELECT coalesce(max(size), 0) FROM watermark`).Scan(&size); err != nil {
			return err
		}
		if size != from {
			return projector.ErrMoved
		}
		if err := insertRows(ctx, tx, rows); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `REPLACE INTO watermark VALUES (1, ?, ?, ?)`, next.Workspace, next.Size, string(head))
		return err
	}))
	if errors.Is(err, errEmptied) && from > 0 {
		return projector.ErrMoved
	}
	return err
}

func insertRows(ctx context.Context, tx *sql.Tx, rows *projector.Rows) error {
	if err := insertLines(ctx, tx, rows.Events); err != nil {
		return err
	}
	if err := insert(ctx, tx, "call_rows", len(rows.Calls), func(i int, values []any) []any {
		return callRow(&rows.Calls[i], values)
	}); err != nil {
		return err
	}
	var keys [][]any
	for i := range rows.Calls {
		keys = append(keys, findingKeyRows(&rows.Calls[i])...)
	}
	if err := insert(ctx, tx, "finding_keys", len(keys), func(i int, _ []any) []any { return keys[i] }); err != nil {
		return err
	}
	if err := addToTallies(ctx, tx, rows.Calls); err != nil {
		return err
	}
	if err := insert(ctx, tx, "case_rows", len(rows.Cases), func(i int, values []any) []any {
		c := &rows.Cases[i]
		return append(values, int64(c.Time), c.Seq, c.AgentID, c.SessionID, c.Values)
	}); err != nil {
		return err
	}
	imports := slices.Collect(maps.Keys(rows.Imports))
	if err := insert(ctx, tx, "finished_imports", len(imports), func(i int, values []any) []any {
		return append(values, imports[i], rows.Imports[imports[i]])
	}); err != nil {
		return err
	}
	return insert(ctx, tx, "tree_nodes", len(rows.Nodes), func(i int, values []any) []any {
		n := &rows.Nodes[i]
		return append(values, int64(n.Level), n.Index, n.Hash[:])
	})
}

func callRow(r *events.Record, values []any) []any {
	var session, findings, annex, arguments any
	if bytes.Contains(r.Payload, []byte(`\u0000`)) { // SQLite takes a key to end there, so "arguments\u0000" would pass for the arguments
		call := r.Call // a copy, so that the run does not keep the parsed payload
		if text, err := call.Arguments(); err == nil {
			arguments = string(text)
		}
	}
	if !r.Annex.Empty() {
		encoded, _ := json.Marshal(&r.Annex) // it has just been read from JSON
		annex = string(encoded)
	}
	if len(r.Findings) > 0 {
		encoded, _ := json.Marshal(r.Findings) // they have just been read from JSON
		findings = string(encoded)
	}
	if r.SessionID != "" {
		session = hashOf(r.SessionID)
	}
	action := value.Fold(r.ActionType)
	return append(values, r.Seq, r.DecisionID, r.Time.String(), r.AgentID, r.SessionID, r.RequestID, r.ActionType, action,
		r.Decision.String(), compare.Flag(r.WentAhead), r.Import,
		int64(r.Time), int64(r.Decision), hashOf(r.AgentID), session, hashOf(action), bitsOf(findingHashes(r)...),
		findings, annex, string(r.Payload), arguments)
}

func insert(ctx context.Context, tx *sql.Tx, table string, count int, row func(i int, values []any) []any) error {
	if count == 0 {
		return nil
	}
	values := row(0, nil)
	statement, err := tx.PrepareContext(ctx, "INSERT INTO "+table+" VALUES (?"+strings.Repeat(",?", len(values)-1)+")")
	if err != nil {
		return err
	}
	defer statement.Close()
	for i := range count {
		values = row(i, values[:0])
		if _, err := statement.ExecContext(ctx, values...); err != nil {
			return err
		}
	}
	return nil
}

// Clear drops whatever the file holds, since any of it may have been redefined.
func (s *store) Clear(ctx context.Context) error {
	err := s.explain(sqlfile.Transact(ctx, s.db, func(tx *sql.Tx) error {
		var drops string
		err := tx.QueryRowContext(ctx, `SELECT coalesce(group_concat(format('DROP %s IF EXISTS "%w";', type, name), ''), '')
			FROM sqlite_schema WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'`).Scan(&drops)
		if err == nil {
			_, err = tx.ExecContext(ctx, drops+schema)
		}
		return err
	}))
	if errors.Is(err, errEmptied) {
		return nil
	}
	return err
}

func (*store) Shared() bool { return false }

func (s *store) Close() error { return s.db.Close() }
