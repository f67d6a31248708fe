package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"iter"
	"os"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/writ-ledger/writ/internal/sqlfile"
	"github.com/writ-ledger/writ/ledger"
	"github.com/writ-ledger/writ/projector"
	"github.com/writ-ledger/writ/projector/internal/compare"
)

// Compare holds the projection at path against a workspace's ledger. Unlike Open, it creates and
// mends nothing. It tells progress, unless that is nil, how many events it has come through.
func Compare(ctx context.Context, path, workspace string, log ledger.Log, progress func(done, total int64)) (*projector.Comparison, error) {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		return compare.Empty(), nil
	}
	db, err := sqlfile.Connect(path, sqlfile.Checked, "mode=ro")
	if err != nil {
		return nil, err
	}
	defer db.Close()
	var objects int
	tx, err := db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true}) // all that follows sees one moment
	if err == nil {
		defer func() { _ = tx.Rollback() }() // it wrote nothing
		err = tx.QueryRowContext(ctx, `SELECT count(*) FROM sqlite_schema`).Scan(&objects)
	}
	switch {
	case sqlfile.IsDamage(err):
		return compare.Run(ctx, log, compare.Subject{Workspace: workspace, Unsound: []string{compare.Watermark}}, nil)
	case err != nil:
		return nil, err
	case objects == 0: // it is being made
		return compare.Empty(), nil
	}

	m, tallies := moment{ctx, tx}, newDigest()
	expectCall := func(f *compare.Fact) []compare.Row {
		if f.Call == nil {
			return nil
		}
		tallies.addCall(f.Call)
		return []compare.Row{callRow(f.Call, nil)}
	}
	s := compare.Subject{Workspace: workspace, Relations: append(compare.Views(m.rows),
		compare.Relation{Name: "calls", Columns: strings.Split(callColumns, ", "), Expect: expectCall, Rows: m.rows("call_rows"), Private: true},
		compare.Relation{Name: "calls", Columns: strings.Split(findingKeyColumns, ", "), Expect: expectFindingKeys, Rows: m.rows("finding_keys"), Private: true},
		compare.Cases(m.rows("case_rows"), false), compare.Imports(m.rows("finished_imports"), false))}
	if err := errors.Join(m.watermark(&s), m.indexes(&s)); err != nil {
		return nil, err
	}
	c, err := compare.Run(ctx, log, s, progress)
	if err != nil || c.Total > 0 { // the tallies would only repeat it, as with a wrong watermark
		return c, err
	}
	sound, err := tallies.matches(m)
	if err = unexplained(blame(err)); err != nil {
		return nil, err
	}
	if !sound {
		compare.Changed(c, "tallies")
	}
	return c, nil
}

const (
	callColumns = "seq, decision_id, time, agent_id, session_id, request_id, action_type, action_key, decision, went_ahead, import, " +
		"micros, verdict, agent_hash, session_hash, action_hash, finding_bits, findings, annex, payload, arguments"
	findingKeyColumns = "finding_hash, verdict, micros, seq, action_hash"
)

func expectFindingKeys(f *compare.Fact) []compare.Row {
	if f.Call == nil {
		return nil
	}
	return findingKeyRows(f.Call)
}

func (m moment) watermark(s *compare.Subject) error {
	var marks int
	var workspace, size any
	var head []byte
	err := blame(m.tx.QueryRowContext(m.ctx, `SELECT count(*), workspace, size, head FROM watermark`).Scan(&marks, &workspace, &size, &head))
	if err == nil && marks == 0 {
		var filled bool
		if err = blame(m.tx.QueryRowContext(m.ctx, `SELECT EXISTS (SELECT 1 FROM event_rows)`).Scan(&filled)); !filled {
			return unexplained(err) // the views will tell of a table that is gone
		}
		err = compare.ErrMissing
	}
	switch {
	case errors.Is(err, compare.ErrMissing):
		s.Missing = append(s.Missing, compare.Watermark)
	case unexplained(err) != nil:
		return err
	case err != nil || json.Unmarshal(head, &s.Watermark) != nil || marks > 1 || size != s.Watermark.Size || workspace != s.Workspace:
		s.Unsound = append(s.Unsound, compare.Watermark)
	}
	return nil
}

// indexes checks those through which Writ reads. A row that one of them lacks is still in its table.
func (m moment) indexes(s *compare.Subject) error {
	for _, t := range []struct{ table, name string }{{"call_rows", "calls"}, {"finding_keys", "calls"}, {"tallies", "tallies"}, {"tally_names", "tallies"}} {
		var verdict string
		err := blame(m.tx.QueryRowContext(m.ctx, "PRAGMA integrity_check("+t.table+")").Scan(&verdict))
		if err == nil && verdict != "ok" || errors.Is(err, compare.ErrUnreadable) {
			s.Unsound = append(s.Unsound, t.name)
		}
		if unexplained(err) != nil {
			return err
		}
	}
	// A read names its index, and fails without it.
	for _, index := range []string{"id", "time", "verdict", "action", "agent", "session"} {
		_, err := m.tx.ExecContext(m.ctx, "SELECT 1 FROM call_rows INDEXED BY calls_by_"+index+" WHERE session_hash = 0 LIMIT 0")
		if err = blame(err); errors.Is(err, compare.ErrUnreadable) && !slices.Contains(s.Unsound, "calls") {
			s.Unsound = append(s.Unsound, "calls")
		}
		if unexplained(err) != nil {
			return err
		}
	}
	return nil
}

// rows leaves each cell the type that it is stored as, since a query tells a blob from the same text.
func (m moment) rows(relation string) iter.Seq2[compare.Row, error] {
	scan := func(yield func(compare.Row, error) bool) error {
		rows, err := m.tx.QueryContext(m.ctx, "SELECT * FROM "+relation+" ORDER BY seq")
		if err != nil {
			return err
		}
		defer rows.Close()
		names, err := rows.Columns()
		if err != nil {
			return err
		}
		row, targets := make(compare.Row, len(names)), make([]any, len(names))
		for i, name := range names {
			row[i], targets[i] = name, &row[i]
		}
		for yield(row, nil) {
			if !rows.Next() {
				return rows.Err()
			}
			if err := rows.Scan(targets...); err != nil {
				return err
			}
		}
		return nil
	}
	return func(yield func(compare.Row, error) bool) {
		if err := scan(yield); err != nil {
			yield(nil, blame(err))
		}
	}
}

// blame tells a relation that is at fault from a file that cannot be reached.
func blame(err error) error {
	failure, ok := errors.AsType[*sqlite.Error](err)
	switch {
	case !ok:
		return err
	case strings.Contains(failure.Error(), "no such table"):
		return compare.ErrMissing
	case sqlfile.IsDamage(err) || failure.Code()&0xff == codes.SQLITE_ERROR || failure.Code()&0xff == codes.SQLITE_TOOBIG:
		return compare.ErrUnreadable
	}
	return err
}

func unexplained(err error) error {
	if errors.Is(err, compare.ErrMissing) || errors.Is(err, compare.ErrUnreadable) {
		return nil
	}
	return err
}
