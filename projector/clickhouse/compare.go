package clickhouse

import (
	"context"
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/ClickHouse/clickhouse-go/v2/lib/driver"
	"github.com/go-json-experiment/json"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/ledger"
	"github.com/writ-ledger/writ/projector"
	"github.com/writ-ledger/writ/projector/internal/compare"
)

const (
	compareBlockMaxRows = 1024           // a few blocks of every relation are held at once
	sortMaxBytes        = 64 * limit.MiB // of the server's memory for one relation; the rest is sorted on its disk
	compareMaxSeconds   = 24 * 60 * 60   // that the server waits for a sparse relation's next rows to be taken
)

// Compare holds a workspace's projection against its ledger. Unlike Open, it creates and mends
// nothing. It tells progress, unless that is nil, how many events it has come through.
func Compare(ctx context.Context, dsn, workspace string, log ledger.Log, progress func(done, total int64)) (*projector.Comparison, error) {
	s, err := connect(dsn, workspace)
	if err != nil {
		return nil, err
	}
	// Every relation is read at once, so the pool is not the one that the DSN asks for.
	s.options.MaxOpenConns, _ = connectionsMaxCount, s.Close()
	if s.conn, err = clickhouse.Open(s.options); err != nil {
		return nil, s.explain(err)
	}
	defer s.Close()

	version, err := s.version(ctx, false)
	if codeOf(err) == codeUnknownDatabase {
		return compare.Empty(), nil
	} else if err != nil {
		return nil, err
	}
	subject := compare.Subject{Workspace: workspace}
	before, err := s.inspectMark(ctx, &subject)
	if err != nil {
		return nil, err
	} else if version == 0 && before == 0 && subject.Unsound == nil {
		return compare.Empty(), nil // the tables have yet to be made
	}
	subject.Later = func() (int64, error) {
		var now compare.Subject
		_, err := s.inspectMark(ctx, &now)
		return now.Watermark.Size, err
	}
	if subject.Relations, err = s.relations(ctx, before, subject.Watermark.Size); err != nil {
		return nil, err
	}
	comparison, err := compare.Run(ctx, log, subject, progress)
	if err != nil {
		return nil, err
	}
	if after, err := s.inspectMark(ctx, new(compare.Subject)); err != nil {
		return nil, err
	} else if after>>32 != before>>32 {
		return nil, errCleared
	}
	return comparison, nil
}

// inspectMark is mark for a watermark that may be anything.
func (s *store) inspectMark(ctx context.Context, subject *compare.Subject) (g generation, err error) {
	var size int64
	var head string
	switch err := s.one(ctx, s.selectMark("generation, size, head"), (*uint64)(&g), &size, &head); {
	case codeOf(err) == codeUnknownTable:
		subject.Missing = []string{compare.Watermark}
	case err != nil && !slices.Contains(relationTrouble, codeOf(err)):
		return 0, err
	case err != nil, head != "" && json.Unmarshal([]byte(head), &subject.Watermark) != nil,
		size != subject.Watermark.Size, size > 0 && g != g.of(subject.Watermark.LogID):
		subject.Unsound = []string{compare.Watermark}
	}
	return g, nil
}

// callColumns are those of call_rows that Calls and Sift go by. The three after them only feed the views.
const callColumns = "micros, seq, time, year, decision_id, agent_id, session_id, request_id, action_type, action_key, " +
	"verdict, standing, went_ahead, import, findings, policy_ids, annex, shadow_ids, payload, bytes, readable"

// relations reads the views as Query does. It reads the tables without FINAL, since Calls may give
// any copy of a row.
func (s *store) relations(ctx context.Context, g generation, size int64) ([]compare.Relation, error) {
	blockRows := int64(compareBlockMaxRows)
	years, err := s.years(ctx, &selection{span: s.scope(g)})
	if err != nil && codeOf(err) != codeUnknownTable && !slices.Contains(relationTrouble, codeOf(err)) {
		return nil, err
	}
	for _, y := range years {
		blockRows = min(blockRows, y.blockRows)
	}
	settings := clickhouse.Settings{
		"max_block_size": blockRows, "max_bytes_before_external_sort": sortMaxBytes, "max_bytes_ratio_before_external_sort": 0,
		"send_timeout": compareMaxSeconds, "do_not_merge_across_partitions_select_final": 1, "join_use_nulls": 1,
	}
	table := func(columns, name string) iter.Seq2[compare.Row, error] {
		return s.rows(ctx, fmt.Sprintf("SELECT %s FROM %s WHERE %s AND seq < %d ORDER BY seq", columns, name, s.scope(g), size), settings)
	}
	columns := strings.Split(callColumns, ", ")
	return append(compare.Views(func(view string) iter.Seq2[compare.Row, error] {
		return s.rows(ctx, "SELECT * FROM "+view+" WHERE workspace = "+quote(s.workspace)+" ORDER BY seq", settings)
	}), compare.Relation{Name: "calls", Columns: columns, Rows: table(callColumns, "call_rows"), Private: true, Repeats: true,
		Expect: func(f *compare.Fact) []compare.Row {
			if f.Call == nil {
				return nil
			}
			row := callRow(f.Call, nil, nil, nil)[:len(columns)]
			for i := range row {
				row[i] = exactCell(reflect.ValueOf(row[i]))
			}
			return []compare.Row{row}
		}},
		compare.Cases(table("micros, seq, agent_id, session_id, payload", "case_rows"), true), compare.Imports(table("hash, seq", "import_rows"), true)), nil
}

// relationTrouble lists the codes by which a view or a table is itself at fault: a column, a function
// or a type that does not fit, a cell that cannot be parsed, lists of unequal length, and throwIf.
var relationTrouble = []int32{6, 8, 10, 16, 36, 43, 44, 46, 47, 53, 70, 190, 386, 395}

func (s *store) rows(ctx context.Context, statement string, settings clickhouse.Settings) iter.Seq2[compare.Row, error] {
	return func(yield func(compare.Row, error) bool) {
		err := s.read(ctx, statement, settings, func(rows driver.Rows, p *pulse) error {
			types := rows.ColumnTypes()
			row, targets := make(compare.Row, len(types)), make([]any, len(types))
			for i, column := range types {
				if row[i], targets[i] = column.Name(), new(any); column.ScanType() != nil {
					targets[i] = reflect.New(column.ScanType()).Interface()
				}
			}
			for p.away.Store(true); yield(row, nil); p.away.Store(true) {
				p.heard.Store(true)
				if p.away.Store(false); !rows.Next() {
					return rows.Err()
				}
				if err := rows.Scan(targets...); err != nil {
					return err
				}
				for i, target := range targets {
					cell := reflect.ValueOf(target).Elem()
					row[i] = exactCell(cell)
					cell.SetZero() // the driver may leave a target as it was for a NULL
				}
			}
			return nil
		})
		switch code := codeOf(err); {
		case code == codeUnknownTable:
			yield(nil, compare.ErrMissing)
		case slices.Contains(relationTrouble, code):
			yield(nil, compare.ErrUnreadable)
		case err != nil:
			yield(nil, err)
		}
	}
}

// exactCell is plainCell, but that it keeps every byte of a text. It takes what an insert is given too.
func exactCell(v reflect.Value) any {
	switch {
	case v.Kind() == reflect.String:
		return v.String()
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		return string(v.Bytes())
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.String:
		return quoteAll(v.Interface().([]string))
	}
	return plainCell(v)
}
