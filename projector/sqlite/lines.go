package sqlite

import (
	"bytes"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"sync"

	"modernc.org/sqlite"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/squeeze"
)

// The sealed lines would be most of the file. So each whole block of them is compressed into
// event_blocks, and its rows in event_rows keep only their seq. The view event_lines hides that.
const (
	blockEvents   = 64 // as in schema.sql
	blockMaxBytes = limit.BatchMaxBytes
)

func insertLines(ctx context.Context, tx *sql.Tx, sealed []events.Event) error {
	for len(sealed) > 0 {
		first := sealed[0].Seq
		n := min(int(blockEvents-first%blockEvents), len(sealed))
		packed, err := false, error(nil)
		if (first+int64(n))%blockEvents == 0 {
			packed, err = packBlock(ctx, tx, sealed[:n])
		}
		if err == nil && !packed {
			err = insert(ctx, tx, "event_rows", n, func(i int, values []any) []any {
				return append(values, sealed[i].Seq, sealed[i].Hash[:], string(sealed[i].Line))
			})
		}
		if err != nil {
			return err
		}
		sealed = sealed[n:]
	}
	return nil
}

// packBlock takes the events that end a block. It leaves alone a block that is too large.
func packBlock(ctx context.Context, tx *sql.Tx, last []events.Event) (packed bool, err error) {
	block := last[0].Seq / blockEvents
	text, first := make([]byte, 0, 32*limit.KiB), block*blockEvents
	if first < last[0].Seq {
		var earlier []byte
		if err := tx.QueryRowContext(ctx, `SELECT group_concat(line || char(10), '' ORDER BY seq) FROM event_rows WHERE seq >= ?`, first).Scan(&earlier); err != nil {
			return false, err
		}
		text = append(text, earlier...)
	}
	for i := range last {
		text = append(append(text, last[i].Line...), '\n')
	}
	if len(text) > blockMaxBytes || bytes.Count(text, []byte{'\n'}) != blockEvents {
		return false, nil
	}
	if _, err := tx.ExecContext(ctx, `INSERT INTO event_blocks VALUES (?, ?)`, block, squeeze.Pack(text)); err != nil {
		return false, err
	}
	_, err = tx.ExecContext(ctx, `WITH RECURSIVE n (seq) AS (VALUES (?1) UNION ALL SELECT seq + 1 FROM n WHERE seq < ?2)
		REPLACE INTO event_rows (seq) SELECT seq FROM n`, first, first+blockEvents-1)
	return true, err
}

func init() {
	for name, show := range map[string]func(line []byte) driver.Value{
		"packed_line": func(line []byte) driver.Value { return string(line) },
		"packed_hash": func(line []byte) driver.Value { hash := events.LineHash(line); return hash[:] },
	} {
		sqlite.MustRegisterFunction(name, &sqlite.FunctionImpl{NArgs: 2, Deterministic: true, VolatileArgs: true, Scalar: func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
			frame, _ := args[0].([]byte)
			place, _ := args[1].(int64)
			line, err := lineOf(frame, place)
			if err != nil {
				return nil, err
			}
			return show(line), nil
		}})
	}
}

var errBlock = errors.New("a block of sealed lines is damaged: run `writ project --rebuild`")

// An unpacked block is kept, since a query asks for its lines one after the other.
type unpacked struct {
	frame []byte
	lines [][]byte
}

var lastUnpacked = sync.Pool{New: func() any { return new(unpacked) }}

func lineOf(frame []byte, place int64) ([]byte, error) {
	u, _ := lastUnpacked.Get().(*unpacked)
	defer lastUnpacked.Put(u)
	if !bytes.Equal(u.frame, frame) {
		text, err := squeeze.Unpack(frame)
		if err != nil {
			return nil, errBlock
		}
		u.frame, u.lines = append(u.frame[:0], frame...), bytes.SplitN(text, []byte{'\n'}, blockEvents+1)
	}
	if len(u.lines) != blockEvents+1 || place < 0 || place >= blockEvents {
		return nil, errBlock
	}
	return u.lines[place], nil
}
