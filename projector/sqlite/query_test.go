package sqlite

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/projector"
)

func refuse(t *testing.T, s *store, statement, want string) {
	t.Helper()
	_, err := s.Query(t.Context(), statement)
	if mistake, ok := errors.AsType[*projector.QueryError](err); !ok || !strings.Contains(mistake.Message, want) {
		t.Errorf("%s: %v, want %q", statement, err, want)
	}
}

func TestQueryTouchesNoFile(t *testing.T) {
	s, dir := open(t), t.TempDir()
	other := filepath.Join(dir, "other.db")
	for _, statement := range []string{
		"DROP TABLE call_rows", "DELETE FROM watermark", "UPDATE event_rows SET line = ''", "ALTER TABLE call_rows RENAME TO x",
		"WITH n AS (SELECT 1) INSERT INTO finished_imports SELECT 'x', 1 FROM n RETURNING seq",
		"CREATE TEMP TABLE t AS SELECT 1", "BEGIN IMMEDIATE", "ANALYZE", "REINDEX", "VACUUM",
		"PRAGMA user_version = 9", "PRAGMA writable_schema = ON", "PRAGMA journal_mode = DELETE",
		"ATTACH '" + other + "' AS other", "ATTACH 'file:" + other + "?mode=rwc' AS other", "VACUUM INTO '" + other + "'",
	} {
		refuse(t, s, statement, "may only read")
	}
	refuse(t, s, "UPDATE sqlite_master SET sql = ''", "may not be modified")
	refuse(t, s, "SELECT 1; VACUUM INTO '"+other+"'", "one statement")
	if made, err := os.ReadDir(dir); len(made) > 0 || err != nil {
		t.Errorf("a query made %v: %v", made, err)
	}
}

func TestQueryCells(t *testing.T) {
	s := open(t)
	for statement, want := range map[string][]any{
		`SELECT x'00ff', CAST(x'ff' AS TEXT), 9e999`:                            {"00ff", "\ufffd", "+Inf"},
		`SELECT value FROM json_each('[7]')`:                                    {int64(7)},
		`/* ; */ SELECT 'it''s; ?' AS "a;b", 1 AS [c;d], '{"e":2}' ->> '$.e';;`: {"it's; ?", int64(1), int64(2)},
	} {
		if table, err := s.Query(t.Context(), statement); err != nil || !reflect.DeepEqual(table.Rows, [][]any{want}) {
			t.Errorf("%s gave %v: %v", statement, table, err)
		}
	}
	refuse(t, s, "SELECT * FROM events WHERE seq = ?", "no parameters")
	refuse(t, s, "SELECT * FROM events WHERE id = :id", "no parameters")
	refuse(t, s, "SELECT * FROM events WHERE id = #id", "no parameters")
	refuse(t, s, "SELECT 1 LIMIT 'some'", "mismatch")
}

const endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "

func TestQueryResultIsBounded(t *testing.T) {
	t.Parallel()
	s := open(t)
	refuse(t, s, fmt.Sprintf("SELECT zeroblob(%d)", limit.QueryMaxBytes+1), "passes the limit")
	refuse(t, s, endless+"SELECT zeroblob(4000000) FROM n", "passes the limit")
}

func TestQueryEndsWithItsContext(t *testing.T) {
	t.Parallel()
	s := open(t)
	for _, statement := range []string{endless + "SELECT count(*) FROM n", endless + "SELECT i FROM n WHERE i IN (1, 2, 2000000) LIMIT 3"} {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		if _, err := s.Query(ctx, statement); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s: %v", statement, err)
		}
		cancel()
	}
}
