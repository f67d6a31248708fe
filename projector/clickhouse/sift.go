package clickhouse

import (
	"context"
	"fmt"
	"iter"
	"strings"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/sieve"
	"github.com/writ-ledger/writ/projector"
)

// Past these a sieve is not used, and every call is read. ClickHouse parses 256 KiB of a statement.
const (
	sieveMaxBytes     = 128 << 10
	sieveMaxWildcards = 200
)

// Sift divides the calls that pass the filter. It counts those that the sieve settles, drops those that the
// sieve has no use for, and yields the rest as Calls does. It may yield any call instead.
func (s *store) Sift(ctx context.Context, f projector.Filter, by sieve.Sieve) ([]sieve.Settled, iter.Seq2[*events.Record, error], error) {
	calls, err := s.selectCalls(ctx, f)
	if err != nil {
		return nil, nil, err
	}
	counted := matching(by.Counted)
	settled := settledBy(by)
	if len(counted)+len(settled) > sieveMaxBytes || strings.Count(counted+settled, " LIKE ") > sieveMaxWildcards {
		return nil, s.stream(ctx, calls), nil
	}

	var counts []sieve.Settled
	var row sieve.Settled
	if err := s.each(ctx, fmt.Sprintf(`SELECT agent_id, verdict, toInt64(count()), toBool(max(notEmpty(policy_ids))) FROM call_rows FINAL
		PREWHERE %s AND micros >= %d AND NOT %s AND %s GROUP BY agent_id, verdict`, calls.where, by.From, counted, settled),
		clickhouse.Settings{"do_not_merge_across_partitions_select_final": 1},
		[]any{&row.AgentID, (*uint8)(&row.Decision), &row.Calls, &row.HasFindings}, func() bool {
			counts = append(counts, row)
			return true
		}); err != nil {
		return nil, nil, err
	}
	calls.where += fmt.Sprintf(" AND (%s OR micros >= %d AND NOT %s)", counted, by.From, settled)
	return counts, s.stream(ctx, calls), nil
}

// settledBy is the condition on a call that is in the window and feeds no counter.
func settledBy(by sieve.Sieve) string {
	unjudged := "NOT " + matching(by.Judged)
	if !by.Everyone {
		unjudged += " OR readable = 1 AND NOT " + among("agent_id", by.Agents)
	}
	verdict := "standing"
	if by.Alone {
		verdict = fmt.Sprint(uint8(events.Allow))
	}
	return fmt.Sprintf("((%s) AND NOT hasAny(policy_ids, [%s]) AND verdict = %s)", unjudged, quoteAll(by.Policies), verdict)
}

var likeEscaper = strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`)

// matching compares bytes: the action types and the patterns were both folded by Writ.
func matching(patterns [][]string) string {
	var exact []string
	wild := ""
	for _, parts := range patterns {
		if len(parts) == 1 {
			exact = append(exact, parts[0])
			continue
		}
		escaped := make([]string, len(parts))
		for i, part := range parts {
			escaped[i] = likeEscaper.Replace(part)
		}
		wild += " OR action_key LIKE " + quote(strings.Join(escaped, "%"))
	}
	return "(" + among("action_key", exact) + wild + ")"
}

func among(column string, texts []string) string {
	if len(texts) == 0 {
		return "(1 = 0)"
	}
	return "(" + column + " IN (" + quoteAll(texts) + "))"
}
