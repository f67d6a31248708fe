package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"

	"github.com/writ-ledger/writ/internal/lazy"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/projector"
)

const (
	queryMaxSeconds     = 300
	queryMaxMemoryBytes = 4 * limit.GiB // of the server's
	cellBytes           = 32
)

var (
	errNotReading = &projector.QueryError{Message: "a query may only read: use SELECT, on the views events, decisions, findings, receipts and outcomes"}
	errTooLarge   = &projector.QueryError{Message: fmt.Sprintf("the result passes the limit of %d MiB: select less, or add LIMIT", limit.QueryMaxBytes/limit.MiB)}
)

// Query shows only this workspace's rows of the views. That is a convenience and no barrier, since
// whoever can run it holds the DSN.
func (s *store) Query(ctx context.Context, statement string) (*projector.Table, error) {
	if err := s.checkReading(ctx, statement); err != nil {
		return nil, blame(err)
	}
	var filters []string
	for _, view := range []string{"events", "decisions", "findings", "receipts", "outcomes"} {
		filters = append(filters, quote(s.options.Auth.Database+"."+view)+":"+quote("workspace = "+quote(s.workspace)))
	}
	settings := clickhouse.Settings{
		"readonly": 1, "additional_table_filters": "{" + strings.Join(filters, ",") + "}",
		"max_execution_time": queryMaxSeconds, "max_memory_usage": int64(queryMaxMemoryBytes), "max_result_bytes": limit.QueryMaxBytes,
		"do_not_merge_across_partitions_select_final": 1,
		"join_use_nulls": 1, // as in standard SQL
	}
	table, bytes := new(projector.Table), 0
	err := s.read(ctx, statement, settings, func(rows driver.Rows, p *pulse) error {
		table.Columns = rows.Columns()
		types := rows.ColumnTypes()
		targets := make([]any, len(types))
		for bytes <= limit.QueryMaxBytes && rows.Next() {
			for i, column := range types {
				if targets[i] = new(any); column.ScanType() != nil {
					targets[i] = reflect.New(column.ScanType()).Interface()
				}
			}
			if err := rows.Scan(targets...); err != nil {
				return err
			}
			row := make([]any, len(targets))
			for i := range row {
				row[i] = plainCell(reflect.ValueOf(targets[i]))
				text, _ := row[i].(string)
				bytes += cellBytes + len(text)
			}
			table.Rows = append(table.Rows, row)
			p.heard.Store(true)
		}
		return rows.Err()
	})
	switch {
	case err != nil:
		return nil, blame(err)
	case bytes > limit.QueryMaxBytes:
		return nil, errTooLarge
	}
	return table, nil
}

// checkReading has the server parse the statement without running it. The setting readonly alone
// would let through SHOW, KILL, some table functions and the function file.
func (s *store) checkReading(ctx context.Context, statement string) error {
	var line string
	var nodes [][]string
	if err := s.each(ctx, "EXPLAIN AST "+statement, clickhouse.Settings{"readonly": 1}, []any{&line}, func() bool {
		nodes = append(nodes, append(strings.Fields(line), "", ""))
		return true
	}); err != nil {
		return err
	}
	if len(nodes) == 0 || strings.Join(nodes[0][:3], " ") != "SelectWithUnionQuery (children 1)" { // FORMAT or INTO OUTFILE is a second child
		return errNotReading
	}
	for i, node := range nodes[1:] {
		kind, name := node[0], strings.ToLower(node[1])
		fromFunction := nodes[i][0] == "TableExpression" && !slices.Contains([]string{"numbers", "values", "generate_series"}, name)
		if kind == "Set" || kind == "Function" && (fromFunction || name == "file") {
			return errNotReading
		}
	}
	return nil
}

// ClickHouse's codes for errors.
const (
	codeTimeout      = 159
	codeReadOnly     = 164
	codeTooManyBytes = 396
)

// serverTrouble lists the codes that no change to the statement would mend: an unknown database,
// too many queries, the network, a full disk, a cancelled query and a refused login.
var serverTrouble = []int32{0, codeUnknownDatabase, 202, 209, 210, 243, 394, 516}

var exceptionPrefix = lazy.Regexp(`^.*?message: `)

// blame turns what the server says of a statement into a QueryError.
func blame(err error) error {
	failure, ok := errors.AsType[*serverError](err)
	switch {
	case !ok || slices.Contains(serverTrouble, failure.code):
		return err
	case failure.code == codeReadOnly:
		return errNotReading
	case failure.code == codeTooManyBytes:
		return errTooLarge
	case failure.code == codeTimeout:
		return &projector.QueryError{Message: fmt.Sprintf("the query passes the limit of %d seconds: narrow it by time", queryMaxSeconds)}
	}
	message, _, _ := strings.Cut(exceptionPrefix().ReplaceAllString(failure.text, ""), " Expected one of: ")
	return &projector.QueryError{Message: message}
}
