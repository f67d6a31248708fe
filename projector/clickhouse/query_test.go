//go:build stack

package clickhouse

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/projector"
)

func refuse(t *testing.T, s *store, statement, want string) {
	t.Helper()
	_, err := s.Query(t.Context(), statement)
	if mistake, ok := errors.AsType[*projector.QueryError](err); !ok || !strings.Contains(mistake.Message, want) {
		t.Errorf("%s: %v, want %q", statement, err, want)
	}
}

func TestQueryReachesNothingButTables(t *testing.T) {
	s, path := open(t, database(t), "default"), filepath.Join(t.TempDir(), "rows")
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a query made a request") }))
	defer server.Close()
	url := "url('" + server.URL + "', 'LineAsString')"
	for _, statement := range []string{
		"TRUNCATE TABLE call_rows", "ALTER TABLE call_rows DELETE WHERE 1", "INSERT INTO schema_versions SELECT 9", "OPTIMIZE TABLE call_rows",
		"CREATE TEMPORARY TABLE t (n Int8)", "SET max_threads = 1", "SELECT 1 SETTINGS readonly = 0", "SELECT * FROM (SELECT 1 SETTINGS max_execution_time = 0)",
		"SHOW TABLES", "SELECT * FROM " + url, "SELECT 1 FROM events, " + url, "SELECT * FROM view(SELECT * FROM " + url + ")",
		"SELECT * FROM file('" + path + "', 'LineAsString')", "SELECT file('" + path + "')", "SELECT `fil\\x65`('" + path + "')",
	} {
		refuse(t, s, statement, "may only read")
	}
	refuse(t, s, "SELECT 'a' IN "+url, "")
	refuse(t, s, "SELECT 1 INTO OUTFILE '"+path+"'", "")
}

func TestQueryCells(t *testing.T) {
	s := open(t, database(t), "default")
	for statement, want := range map[string][]any{
		`SELECT true, toInt8(-1), toUInt64(-1), toFloat32(0.5), 1/0, 0/0, unhex('ff')`:               {int64(1), int64(-1), "18446744073709551615", 0.5, "+Inf", nil, "\ufffd"},
		`SELECT toNullable(1), CAST(NULL AS Nullable(String)), toLowCardinality('?'), '$1 {a:b} @c'`: {int64(1), nil, "?", "$1 {a:b} @c"},
		`SELECT toDateTime('2026-01-05 01:02:03', 'UTC'), toDecimal64('1.25', 2), toInt128(7)`:       {"2026-01-05T01:02:03.000000Z", "1.25", "7"},
		`SELECT [1, 2], ['a'], (1, 'b'), map('k', 1) FROM numbers(1)`:                                {"[1,2]", `["a"]`, `[1,"b"]`, `{"k":1}`},
	} {
		if table, err := s.Query(t.Context(), statement); err != nil || !reflect.DeepEqual(table.Rows, [][]any{want}) {
			t.Errorf("%s gave %#v: %v", statement, table, err)
		}
	}
}

func TestQueryResultIsBounded(t *testing.T) {
	s := open(t, database(t), "default")
	refuse(t, s, "SELECT repeat(toString(number), 500) FROM numbers(1000000000)", "passes the limit")
	expect(t, s, "SELECT 1", "[[1]]")
}
