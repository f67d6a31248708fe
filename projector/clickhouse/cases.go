package clickhouse

import (
	"context"
	"fmt"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/projector"
)

func (s *store) Cases(ctx context.Context, size int64, after projector.Cursor) (cases []events.Case, err error) {
	span, err := s.selectCalls(ctx, projector.Filter{Size: size, After: &after})
	if err != nil {
		return nil, err
	}
	var c events.Case
	err = s.each(ctx, fmt.Sprintf(`SELECT micros, seq, agent_id, session_id, payload FROM case_rows FINAL
		WHERE %s AND seq < %d ORDER BY workspace, generation, micros, seq LIMIT %d`, span.span, size, limit.PageMaxCases),
		nil, []any{(*int64)(&c.Time), &c.Seq, &c.AgentID, &c.SessionID, &c.Values}, func() bool {
			cases = append(cases, c)
			return true
		})
	return cases, err
}
