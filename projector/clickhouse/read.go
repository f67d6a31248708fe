package clickhouse

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/ClickHouse/clickhouse-go/v2"
	"github.com/go-json-experiment/json"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/projector"
	"github.com/writ-ledger/writ/vault"
)

// A result arrives in blocks, which ClickHouse measures in rows. A block holds at most
// blockMaxBytes of small calls, and as much again of larger ones.
const (
	blockMaxRows      = 4096
	blockMaxBytes     = 16 * limit.MiB
	smallCallMaxBytes = blockMaxBytes / blockMaxRows
)

var errCleared = fault.ProjectionBehind.Errorf("the projection is being rebuilt: try again shortly")

// A selection is some of the calls below one watermark.
type selection struct {
	generation  generation
	span        string // a condition that the indexes answer
	where       string // the whole condition
	newestFirst bool
}

func (s *store) selectCalls(ctx context.Context, f projector.Filter) (*selection, error) {
	m, err := s.mark(ctx)
	if err != nil {
		return nil, err
	}
	if m.head.Size < f.Size {
		return nil, errCleared
	}
	where := s.scope(m.generation)
	and := func(applies bool, format string, values ...any) {
		if applies {
			where += " AND " + fmt.Sprintf(format, values...)
		}
	}
	and(f.From != 0, "micros >= %d", f.From)
	and(f.To != 0, "micros < %d", f.To)
	and(f.DecisionID != "", "decision_id = %s", quote(f.DecisionID))
	if f.After != nil {
		and(f.NewestFirst, "micros <= %d AND (micros < %[1]d OR seq < %d)", f.After.Time, f.After.Seq)
		and(!f.NewestFirst, "micros >= %d AND (micros > %[1]d OR seq > %d)", f.After.Time, f.After.Seq)
	}
	span := where
	and(true, "seq < %d AND (import = '' OR import IN (SELECT hash FROM import_rows WHERE %s AND seq < %[1]d))", cmp.Or(f.Size, m.head.Size), s.scope(m.generation))
	and(f.AgentID != "", "agent_id = %s", quote(f.AgentID))
	and(f.SessionID != "", "session_id = %s", quote(f.SessionID))
	and(f.ActionType != "", "action_key = %s", quote(value.Fold(f.ActionType)))
	and(f.Shadow, "notEmpty(shadow_ids)")
	and(f.PolicyID != "" && f.Shadow, "has(shadow_ids, %s)", quote(f.PolicyID))
	and(f.PolicyID != "" && !f.Shadow, "has(policy_ids, %s)", quote(f.PolicyID))
	if f.RuleID != "" {
		found := "findings"
		if f.Shadow {
			found = "annex, 'shadow_findings'"
		}
		and(true, "arrayExists(f -> f.2 = %s AND (%t OR f.1 = %s), %s)", quote(f.RuleID), f.PolicyID == "", quote(f.PolicyID), rulesIn(found))
	}
	if f.Decision != nil {
		and(true, "verdict = %d", *f.Decision)
	}
	return &selection{m.generation, span, where, f.NewestFirst}, nil
}

// rulesIn is the policy and the rule of each finding in a column, or at a key of one.
func rulesIn(place string) string {
	return "JSONExtract(" + place + ", 'Array(Tuple(policy_id String, rule_id String))')"
}

func (s *store) Calls(ctx context.Context, f projector.Filter) iter.Seq2[*events.Record, error] {
	return func(yield func(*events.Record, error) bool) {
		if calls, err := s.selectCalls(ctx, f); err != nil {
			yield(nil, err)
		} else {
			s.stream(ctx, calls)(yield)
		}
	}
}

func (s *store) stream(ctx context.Context, calls *selection) iter.Seq2[*events.Record, error] {
	return func(yield func(*events.Record, error) bool) {
		if err := s.scanCalls(ctx, calls, func(r *events.Record) bool { return yield(r, nil) }); err != nil {
			yield(nil, err)
		}
	}
}

// A year is read by one query. Reading in order keeps every part of the query open, so a query for
// all history would make the server's memory grow with the number of months.
type year struct {
	first, last int64 // the times of its calls
	blockRows   int64
}

func (s *store) years(ctx context.Context, calls *selection) (years []year, err error) {
	var y year
	var largest, large int64
	err = s.each(ctx, fmt.Sprintf("SELECT min(micros), max(micros), max(bytes), sumIf(bytes, bytes > %d) FROM call_rows WHERE %s GROUP BY year ORDER BY year", smallCallMaxBytes, calls.span),
		nil, []any{&y.first, &y.last, &largest, &large}, func() bool {
			if y.blockRows = blockMaxRows; large > blockMaxBytes {
				y.blockRows = max(blockMaxBytes/largest, 1)
			}
			years = append(years, y)
			return true
		})
	if calls.newestFirst {
		slices.Reverse(years)
	}
	return years, err
}

func (calls *selection) statement(y year) string {
	order := "workspace, generation, micros, seq"
	if calls.newestFirst {
		order = "workspace DESC, generation DESC, micros DESC, seq DESC"
	}
	return fmt.Sprintf(`SELECT seq, decision_id, micros, agent_id, session_id, request_id, action_type, verdict, went_ahead, import, findings, annex, payload
		FROM call_rows WHERE %s AND micros BETWEEN %d AND %d ORDER BY %s`, calls.where, y.first, y.last, order)
}

// scanCalls needs no FINAL: the copies of a row are neighbours in this order.
func (s *store) scanCalls(ctx context.Context, calls *selection, yield func(*events.Record) bool) error {
	years, err := s.years(ctx, calls)
	if err != nil {
		return err
	}
	var row, r events.Record
	var wentAhead uint8
	var findings, annex string
	var unreadable error
	targets := []any{&row.Seq, &row.DecisionID, (*int64)(&row.Time), &row.AgentID, &row.SessionID, &row.RequestID, &row.ActionType,
		(*uint8)(&row.Decision), &wentAhead, &row.Import, &findings, &annex, &row.Payload}
	last, more := int64(math.MinInt64), true
	for _, y := range years {
		err := s.each(ctx, calls.statement(y), clickhouse.Settings{"max_block_size": y.blockRows}, targets, func() bool {
			if row.Seq == last {
				return true
			}
			r, last = row, row.Seq
			if r.WentAhead = wentAhead != 0; findings != "" {
				unreadable = json.Unmarshal([]byte(findings), &r.Findings)
			}
			if annex != "" && unreadable == nil {
				unreadable = json.Unmarshal([]byte(annex), &r.Annex)
			}
			more = unreadable == nil && yield(&r)
			return more
		})
		if err != nil || !more {
			return cmp.Or(err, unreadable)
		}
	}
	return s.uncleared(ctx, calls)
}

// uncleared fails if the tables were cleared since the selection, as calls may have gone from under its queries.
func (s *store) uncleared(ctx context.Context, calls *selection) error {
	m, err := s.mark(ctx)
	if err == nil && m.generation>>32 != calls.generation>>32 {
		return errCleared
	}
	return err
}

func (s *store) Tree(ctx context.Context) vault.Tree { return &tree{ctx: ctx, store: s} }

type tree struct {
	ctx   context.Context
	store *store
	scope string // set by the first read
}

// hashes runs a statement in which %s stands for the scope.
func (t *tree) hashes(format string, first, second int64) (hashes []events.Hash, err error) {
	if t.scope == "" {
		m, err := t.store.mark(t.ctx)
		if err != nil {
			return nil, err
		}
		t.scope = t.store.scope(m.generation)
	}
	var stored string
	err = t.store.each(t.ctx, fmt.Sprintf(format, t.scope, first, second), nil, []any{&stored}, func() bool {
		hashes = append(hashes, events.Hash([]byte(stored)))
		return true
	})
	return hashes, err
}

func (t *tree) Leaves(seq int64, count int) ([]events.Hash, error) {
	return t.hashes("SELECT hash FROM event_rows WHERE %s AND seq >= %d AND seq < %d ORDER BY seq LIMIT 1 BY seq", seq, seq+int64(count))
}

func (t *tree) Node(level int, index int64) (events.Hash, error) {
	hashes, err := t.hashes("SELECT hash FROM node_rows WHERE %s AND level = %d AND position = %d LIMIT 1", int64(level), index)
	if len(hashes) == 0 {
		return events.Hash{}, cmp.Or(err, fmt.Errorf("the projection has no node %d at level %d", index, level))
	}
	return hashes[0], err
}
