package clickhouse

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/projector"
	"github.com/writ-ledger/writ/vault"
)

// An insert makes and syncs a part for each month in it, and ClickHouse refuses more than 100.
const insertMaxMonths = 24

func (s *store) Write(ctx context.Context, from int64, rows *projector.Rows, next vault.Head) error {
	head, err := json.Marshal(next)
	if err != nil {
		return err
	}
	m, err := s.mark(ctx)
	if err != nil {
		return err
	}
	g := m.generation.of(next.LogID)
	if m.head.Size != from || from > 0 && g != m.generation {
		return projector.ErrMoved
	}

	// A crash among these leaves rows past the watermark. Nobody sees them, and the next try repeats them.
	tables, inserting := errgroup.WithContext(ctx)
	tables.Go(func() error { return s.insertEvents(inserting, g, rows.Events) })
	tables.Go(func() error { return s.insertCalls(inserting, g, rows) })
	tables.Go(func() error {
		return s.insert(inserting, "case_rows", g, len(rows.Cases), func(i int, values []any) []any {
			c := &rows.Cases[i]
			return append(values, int64(c.Time), c.Seq, c.AgentID, c.SessionID, c.Values)
		})
	})
	tables.Go(func() error {
		imports := slices.Collect(maps.Keys(rows.Imports))
		return s.insert(inserting, "import_rows", g, len(imports), func(i int, values []any) []any {
			return append(values, imports[i], rows.Imports[imports[i]])
		})
	})
	tables.Go(func() error {
		return s.insert(inserting, "node_rows", g, len(rows.Nodes), func(i int, values []any) []any {
			n := &rows.Nodes[i]
			return append(values, int64(n.Level), n.Index, n.Hash[:])
		})
	})
	if err := tables.Wait(); err != nil {
		return err
	}
	return s.setMark(ctx, g, next.Size, head) // the commit point
}

func (s *store) insertEvents(ctx context.Context, g generation, sealed []events.Event) error {
	return insertByMonth(ctx, s, "event_rows", g, sealed, func(e *events.Event) events.Time { return e.Time }, func(e *events.Event, values []any) []any {
		return append(values, e.Seq, e.ID, e.Time.String(), e.Type, e.Hash[:], e.Line)
	})
}

func (s *store) insertCalls(ctx context.Context, g generation, rows *projector.Rows) error {
	line := func(seq int64) []byte {
		if i, found := slices.BinarySearchFunc(rows.Events, seq, func(e events.Event, seq int64) int { return cmp.Compare(e.Seq, seq) }); found {
			return rows.Events[i].Line
		}
		return nil
	}
	return insertByMonth(ctx, s, "call_rows", g, rows.Calls, func(r *events.Record) events.Time { return r.Time }, func(r *events.Record, values []any) []any {
		return callRow(r, line(r.Seq-1), line(r.Seq), values)
	})
}

func callRow(r *events.Record, actionLine, decisionLine []byte, values []any) []any {
	standing, policies := events.Allow, make([]string, len(r.Findings))
	if r.Import != "" {
		standing = r.Decision
	}
	for i, f := range r.Findings {
		standing, policies[i] = min(standing, f.Decision), f.PolicyID
	}
	shadows := make([]string, len(r.Shadow))
	for i, f := range r.Shadow {
		shadows[i] = f.PolicyID
	}
	var findings, annex []byte
	if !r.Annex.Empty() {
		annex, _ = json.Marshal(&r.Annex) // it has just been read from JSON
	}
	if len(r.Findings) > 0 {
		findings, _ = json.Marshal(r.Findings) // they have just been read from JSON
	}
	call := r.Call // a copy, so that the run does not keep every parsed payload
	arguments, unreadable := call.Arguments()
	return append(values, int64(r.Time), r.Seq, r.Time.String(), int16(r.Time.UTC().Year()), r.DecisionID, r.AgentID, r.SessionID, r.RequestID,
		r.ActionType, value.Fold(r.ActionType), uint8(r.Decision), uint8(standing), r.WentAhead, r.Import, findings, policies, annex, shadows,
		r.Payload, int64(len(r.Payload)+len(findings)+len(annex)), unreadable == nil, arguments, actionLine, decisionLine)
}

// insertByMonth inserts items in as few inserts as insertMaxMonths allows.
func insertByMonth[T any](ctx context.Context, s *store, table string, g generation, items []T, when func(*T) events.Time, row func(*T, []any) []any) error {
	byMonth := map[int][]*T{}
	for i := range items {
		year, month, _ := when(&items[i]).UTC().Date()
		key := year*12 + int(month)
		byMonth[key] = append(byMonth[key], &items[i])
	}
	for months := range slices.Chunk(slices.Sorted(maps.Keys(byMonth)), insertMaxMonths) {
		var chunk []*T
		for _, month := range months {
			chunk = append(chunk, byMonth[month]...)
		}
		if err := s.insert(ctx, table, g, len(chunk), func(i int, values []any) []any { return row(chunk[i], values) }); err != nil {
			return err
		}
	}
	return nil
}

// insert returns once the rows are on disk. row appends the columns after workspace and generation.
func (s *store) insert(ctx context.Context, table string, g generation, count int, row func(i int, values []any) []any) error {
	if count == 0 {
		return nil
	}
	return s.watch(ctx, nil, func(ctx context.Context, p *pulse) error {
		batch, err := s.conn.PrepareBatch(ctx, "INSERT INTO "+table)
		if err != nil {
			return err
		}
		defer batch.Close()
		values := []any{s.workspace, uint64(g)}
		for i := range count {
			values = row(i, values[:2])
			if err := batch.Append(values...); err != nil {
				return err
			}
			p.heard.Store(true)
		}
		return batch.Send()
	})
}
