package sqlite

import (
	"context"
	"database/sql"
	"iter"

	"github.com/go-json-experiment/json"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/projector"
	"github.com/writ-ledger/writ/vault"
)

func (s *store) Calls(ctx context.Context, f projector.Filter) iter.Seq2[*events.Record, error] {
	return func(yield func(*events.Record, error) bool) {
		if err := s.scanCalls(ctx, f, func(r *events.Record) bool { return yield(r, nil) }); err != nil {
			yield(nil, s.explain(err))
		}
	}
}

func (s *store) scanCalls(ctx context.Context, f projector.Filter, yield func(*events.Record) bool) error {
	statement, args := selectCalls(f)
	rows, err := s.db.QueryContext(ctx, statement, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	var r events.Record
	var decision, findings, annex, payload sql.RawBytes
	var wentAhead int64
	for rows.Next() {
		r = events.Record{}
		err := rows.Scan((*int64)(&r.Time), &r.Seq, &r.DecisionID, &r.AgentID, &r.SessionID, &r.RequestID, &r.ActionType, &decision, &wentAhead, &r.Import, &findings, &annex, &payload)
		if err == nil {
			err = r.Decision.UnmarshalText(decision)
		}
		if err == nil && len(findings) > 0 {
			err = json.Unmarshal(findings, &r.Findings)
		}
		if err == nil && len(annex) > 0 {
			err = json.Unmarshal(annex, &r.Annex)
		}
		if err != nil {
			return err
		}
		if r.WentAhead, r.Payload = wentAhead != 0, payload; !yield(&r) {
			return nil
		}
	}
	return rows.Err()
}

func (s *store) Cases(ctx context.Context, size int64, after projector.Cursor) (cases []events.Case, err error) {
	rows, err := s.db.QueryContext(ctx, `SELECT micros, seq, agent_id, session_id, payload FROM case_rows
		WHERE (micros, seq) > (?, ?) AND seq < ? ORDER BY micros, seq LIMIT ?`, int64(after.Time), after.Seq, size, limit.PageMaxCases)
	if err != nil {
		return nil, s.explain(err)
	}
	defer rows.Close()
	for rows.Next() {
		var c events.Case
		if err := rows.Scan((*int64)(&c.Time), &c.Seq, &c.AgentID, &c.SessionID, &c.Values); err != nil {
			return nil, err
		}
		cases = append(cases, c)
	}
	return cases, s.explain(rows.Err())
}

func (s *store) Tree(ctx context.Context) vault.Tree { return tree{ctx, s} }

type tree struct {
	ctx context.Context
	*store
}

func (t tree) Leaves(seq int64, count int) ([]events.Hash, error) {
	rows, err := t.db.QueryContext(t.ctx, `SELECT hash FROM event_lines WHERE seq >= ? AND seq < ? ORDER BY seq`, seq, seq+int64(count))
	if err != nil {
		return nil, t.explain(err)
	}
	defer rows.Close()
	var hashes []events.Hash
	for rows.Next() {
		var hash events.Hash
		var stored sql.RawBytes
		if err := rows.Scan(&stored); err != nil {
			return nil, err
		}
		copy(hash[:], stored)
		hashes = append(hashes, hash)
	}
	return hashes, t.explain(rows.Err())
}

func (t tree) Node(level int, index int64) (hash events.Hash, err error) {
	var stored []byte
	err = t.db.QueryRowContext(t.ctx, `SELECT hash FROM tree_nodes WHERE level = ? AND position = ?`, level, index).Scan(&stored)
	copy(hash[:], stored)
	return hash, t.explain(err)
}
