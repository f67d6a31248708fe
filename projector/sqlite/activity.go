package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/projector"
)

// talliesWithin picks those of a kind and a step that start in a window, and count as history.
const talliesWithin = "FROM tallies WHERE kind = ? AND step = ? AND start >= ? AND start < ? AND (import = '' OR import IN (SELECT hash FROM finished_imports))"

func (s *store) Activity(ctx context.Context, span projector.Span, ranked int) (*projector.Activity, error) {
	if !slices.Contains(tallySteps[:], span.Step) || stepAt(span.From, span.Step) != span.From {
		return nil, fmt.Errorf("no tally has steps of %s from %s", span.Step, span.From)
	}
	tx, err := s.db.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return nil, s.explain(err)
	}
	defer func() { _ = tx.Rollback() }() // it wrote nothing
	m, a := moment{ctx, tx}, new(projector.Activity)
	var agents, rules sheets
	if agents, a.Steps, err = m.sumTallies(agentKind, span); err == nil {
		err = m.rank(agents, ranked, func(n name, v projector.Verdicts) {
			a.Agents = append(a.Agents, projector.AgentCalls{AgentID: n.id, Verdicts: v})
		})
	}
	if err == nil {
		rules, _, err = m.sumTallies(ruleKind, span)
	}
	if err == nil {
		err = m.rank(rules, ranked, func(n name, v projector.Verdicts) {
			a.Rules = append(a.Rules, projector.RuleCalls{PolicyID: n.policyID, RuleID: n.id, Calls: sum(v)})
		})
	}
	if err != nil {
		return nil, s.explain(err)
	}
	return a, nil
}

type sheets map[int64]*sheet

// sumTallies adds up a span by name, and by step.
func (m moment) sumTallies(kind string, span projector.Span) (sheets, []projector.Verdicts, error) {
	byName, byStep, step := sheets{}, make([]projector.Verdicts, span.Steps), span.Step.Microseconds()
	var start, index int64
	var stored sql.RawBytes
	return byName, byStep, m.each([]any{&start, &index, &stored}, func() error {
		if byName[index] == nil {
			byName[index] = new(sheet)
		}
		total, err := byName[index].add(stored)
		for verdict, calls := range total {
			byStep[(start-int64(span.From))/step][verdict] += calls
		}
		return err
	}, "SELECT start, sheet, counts "+talliesWithin, kind, step, int64(span.From), int64(span.To()))
}

// rank yields the busiest. It looks up only their names, and those of any that tie with the last.
func (m moment) rank(counts sheets, ranked int, yield func(name, projector.Verdicts)) error {
	type entry struct{ number, calls int64 }
	var entries []entry
	for index, s := range counts {
		for place := range s {
			if calls := sum(s[place]); calls > 0 {
				entries = append(entries, entry{index*sheetMaxNames + int64(place), calls})
			}
		}
	}
	if ranked = min(ranked, len(entries)); ranked <= 0 {
		return nil
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(b.calls, a.calls) })
	var members []byte
	for _, e := range entries {
		if e.calls >= entries[ranked-1].calls {
			members = fmt.Appendf(members, `,"%d":%d`, e.number, e.calls)
		}
	}
	var number int64
	var n name
	return m.each([]any{&number, &n.policyID, &n.id}, func() error {
		s := counts[number/sheetMaxNames]
		if s == nil || number < 0 {
			return errTally
		}
		yield(n, s[number%sheetMaxNames])
		return nil
	}, `SELECT number, policy_id, n.id FROM json_each(?) j CROSS JOIN tally_names n ON number = CAST(j.key AS INTEGER)
		ORDER BY j.value DESC, policy_id, n.id LIMIT ?`, "{"+string(members[1:])+"}", ranked)
}

// Estimate takes whole hours from the tallies, and the rest from an index, which does not know
// whether an import has finished.
func (s *store) Estimate(ctx context.Context, from, to events.Time) (calls int64, err error) {
	from, to = cmp.Or(from, math.MinInt64/2), cmp.Or(to, math.MaxInt64/2)
	first := min(stepAt(from.Add(time.Hour)-1, time.Hour), to)
	last := max(stepAt(to, time.Hour), first)
	const part = " + (SELECT count(*) FROM call_rows INDEXED BY calls_by_verdict WHERE verdict IN (0, 1, 2) AND micros >= ? AND micros < ?)"
	err = s.db.QueryRowContext(ctx, "SELECT (SELECT coalesce(sum(total), 0) "+talliesWithin+")"+part+part,
		agentKind, time.Hour.Microseconds(), int64(first), int64(last), int64(from), int64(first), int64(last), int64(to)).Scan(&calls)
	return calls, s.explain(err)
}
