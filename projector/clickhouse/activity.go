package clickhouse

import (
	"context"
	"fmt"

	"github.com/ClickHouse/clickhouse-go/v2"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/projector"
)

// Activity counts the calls themselves, below one watermark. FINAL leaves one copy of each.
func (s *store) Activity(ctx context.Context, span projector.Span, ranked int) (*projector.Activity, error) {
	calls, err := s.selectCalls(ctx, projector.Filter{From: span.From, To: span.To()})
	if err != nil {
		return nil, err
	}
	count := func(columns, rest string, targets []any, row func()) {
		if err == nil {
			err = s.each(ctx, fmt.Sprintf("SELECT %s FROM call_rows FINAL PREWHERE %s %s", columns, calls.where, rest),
				clickhouse.Settings{"do_not_merge_across_partitions_select_final": 1}, targets, func() bool { row(); return true })
		}
	}
	const verdicts = "toInt64(countIf(verdict = 0)), toInt64(countIf(verdict = 1)), toInt64(countIf(verdict = 2))"
	a := &projector.Activity{Steps: make([]projector.Verdicts, span.Steps)}

	var step int64
	var v projector.Verdicts
	count(fmt.Sprintf("intDiv(micros - (%d), %d) AS step, %s", span.From, span.Step.Microseconds(), verdicts),
		fmt.Sprintf("AND step BETWEEN 0 AND %d GROUP BY step", span.Steps-1),
		[]any{&step, &v[0], &v[1], &v[2]}, func() { a.Steps[step] = v })

	var agent string
	count("agent_id, "+verdicts, fmt.Sprintf("GROUP BY agent_id ORDER BY count() DESC, agent_id LIMIT %d", ranked),
		[]any{&agent, &v[0], &v[1], &v[2]}, func() { a.Agents = append(a.Agents, projector.AgentCalls{AgentID: agent, Verdicts: v}) })

	var rule projector.RuleCalls
	count("(arrayJoin(arrayDistinct("+rulesIn("findings")+")) AS fired).1 AS policy, fired.2 AS rule, toInt64(count()) AS calls",
		fmt.Sprintf("AND notEmpty(policy_ids) GROUP BY policy, rule ORDER BY calls DESC, policy, rule LIMIT %d", ranked),
		[]any{&rule.PolicyID, &rule.RuleID, &rule.Calls}, func() { a.Rules = append(a.Rules, rule) })

	if err != nil {
		return nil, err
	}
	return a, s.uncleared(ctx, calls)
}

// Estimate does without FINAL, so it counts a redelivered call again until its copies are merged.
func (s *store) Estimate(ctx context.Context, from, to events.Time) (count int64, err error) {
	calls, err := s.selectCalls(ctx, projector.Filter{From: from, To: to})
	if err == nil {
		err = s.one(ctx, "SELECT toInt64(count()) FROM call_rows WHERE "+calls.where, &count)
	}
	return count, err
}
