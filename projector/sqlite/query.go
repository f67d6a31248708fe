package sqlite

import (
	"context"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"strings"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/sqlfile"
	"github.com/writ-ledger/writ/projector"
)

var (
	errNotReading = &projector.QueryError{Message: "a query may only read: use SELECT, on the views events, decisions, findings, receipts and outcomes"}
	errTooLarge   = &projector.QueryError{Message: fmt.Sprintf("the result passes the limit of %d MiB: select less, or add LIMIT", limit.QueryMaxBytes/limit.MiB)}
)

// Query returns as soon as ctx ends. The driver can interrupt only the search for the first row, so
// the search for a later one is left to run on until it ends by itself.
func (s *store) Query(ctx context.Context, statement string) (*projector.Table, error) {
	var table *projector.Table
	done := make(chan error, 1)
	go func() {
		var err error
		table, err = s.query(ctx, statement)
		done <- err
	}()
	select {
	case err := <-done:
		return table, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// query uses a connection of its own that is opened read-only. That alone would still let ATTACH
// and VACUUM INTO touch other files, so an authorizer also refuses all but reading.
func (s *store) query(ctx context.Context, statement string) (*projector.Table, error) {
	statement, err := oneStatement(statement)
	if err != nil {
		return nil, err
	}
	db, err := sqlfile.Connect(s.path, sqlfile.Checked, "mode=ro")
	if err != nil {
		return nil, err
	}
	defer db.Close()
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, s.explain(err)
	}
	defer conn.Close()

	if _, err := sqlite.Limit(conn, codes.SQLITE_LIMIT_LENGTH, limit.QueryMaxBytes); err != nil {
		return nil, err
	}
	refused := false
	if err := conn.Raw(func(driver any) error {
		registerer, ok := driver.(sqlite.AuthorizerRegisterer)
		if !ok {
			return errors.New("the SQLite driver has no authorizer")
		}
		return registerer.RegisterAuthorizer(func(action sqlite.AuthorizerActionCode, table, _, _, _ string) sqlite.AuthorizerReturnCode {
			switch action {
			case codes.SQLITE_SELECT, codes.SQLITE_READ, codes.SQLITE_FUNCTION, codes.SQLITE_RECURSIVE:
				return sqlite.AuthorizerOK
			case codes.SQLITE_UPDATE:
				if table == "sqlite_master" { // asked, and never done, on the first use of json_each
					return sqlite.AuthorizerOK
				}
			}
			refused = true
			return sqlite.AuthorizerDeny
		})
	}); err != nil {
		return nil, err
	}

	table, err := readTable(ctx, conn, statement)
	failure, fromSQLite := errors.AsType[*sqlite.Error](err)
	switch {
	case err != nil && refused:
		return nil, errNotReading
	case err != nil && ctx.Err() != nil:
		return nil, ctx.Err()
	case fromSQLite && failure.Code()&0xff == codes.SQLITE_TOOBIG:
		return nil, errTooLarge
	case fromSQLite && (failure.Code()&0xff == codes.SQLITE_ERROR || failure.Code()&0xff == codes.SQLITE_MISMATCH):
		return nil, &projector.QueryError{Message: strings.TrimSuffix(strings.TrimPrefix(failure.Error(), "SQL logic error: "), " (1)")}
	}
	return table, s.explain(err)
}

func readTable(ctx context.Context, conn *sql.Conn, statement string) (*projector.Table, error) {
	rows, err := conn.QueryContext(ctx, statement)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	table := new(projector.Table)
	if table.Columns, err = rows.Columns(); err != nil {
		return nil, err
	}
	if len(table.Columns) == 0 {
		return nil, errNotReading
	}
	const cellBytes = 32
	targets := make([]any, len(table.Columns))
	for bytes := 0; rows.Next(); {
		row := make([]any, len(targets))
		for i := range row {
			targets[i] = &row[i]
		}
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		for i := range row {
			row[i] = plainCell(row[i])
			text, _ := row[i].(string)
			bytes += cellBytes + len(text)
		}
		if bytes > limit.QueryMaxBytes {
			return nil, errTooLarge
		}
		table.Rows = append(table.Rows, row)
	}
	return table, rows.Err()
}

// plainCell turns into text what JSON cannot hold.
func plainCell(cell any) any {
	switch c := cell.(type) {
	case []byte:
		return hex.EncodeToString(c)
	case string:
		return strings.ToValidUTF8(c, "\ufffd")
	case float64:
		if math.IsInf(c, 0) {
			return fmt.Sprint(c)
		}
	}
	return cell
}
