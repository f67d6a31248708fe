package sqlite

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/projector"
)

// A selection is a statement in the making. Its table k is the one whose index is read.
type selection struct {
	from       string
	conditions []string
	args       []any
}

// where numbers the question marks of a condition, so that it can be repeated.
func (s *selection) where(applies bool, condition string, values ...any) {
	if !applies {
		return
	}
	numbers := make([]any, len(values))
	for i := range values {
		numbers[i] = len(s.args) + i + 1
	}
	s.conditions, s.args = append(s.conditions, fmt.Sprintf(strings.ReplaceAll(condition, "?", "?%d"), numbers...)), append(s.args, values...)
}

// selectCalls reads one index in the order of the result, so nothing is ever sorted. The index of a
// filter has a range for each verdict, and SQLite merges those that are wanted.
func selectCalls(f projector.Filter) (statement string, args []any) {
	var s selection
	byVerdict := s.narrow(f)
	s.bound(f, byVerdict)
	s.match(f)
	statement = "SELECT k.micros, k.seq, decision_id, agent_id, session_id, request_id, action_type, decision, went_ahead, import, findings, annex, payload FROM " +
		s.from + " WHERE " + strings.Join(s.conditions, " AND ")
	direction := ""
	if f.NewestFirst {
		direction = " DESC"
	}
	if !byVerdict {
		return fmt.Sprintf("%s ORDER BY time%s, seq%[2]s", statement, direction), s.args
	}
	var ranges []string
	for verdict := range events.Allow + 1 {
		if f.Decision == nil || *f.Decision == verdict {
			ranges = append(ranges, fmt.Sprintf("%s AND k.verdict = %d", statement, verdict))
		}
	}
	return fmt.Sprintf("%s ORDER BY 1%s, 2%[2]s", strings.Join(ranges, " UNION ALL "), direction), s.args
}

// narrow picks the index that is likely to hold the fewest calls, and tests what it can without leaving
// it. SQLite has no statistics, and would pick badly. It reports whether that index is by verdict.
func (s *selection) narrow(f projector.Filter) (byVerdict bool) {
	found, finding := f.Shadow || f.PolicyID+f.RuleID != "", findingHash(f.Shadow, f.PolicyID, f.RuleID)
	const indexedBy = "call_rows k INDEXED BY "
	switch {
	case f.DecisionID != "":
		s.from = indexedBy + "calls_by_id"
		s.where(true, "decision_id = ?", f.DecisionID)
		return false
	case f.SessionID != "":
		s.from = indexedBy + "calls_by_session"
		s.where(true, "session_hash = ?", hashOf(f.SessionID))
		s.where(found, "finding_bits & ?", bitsOf(finding))
	case f.AgentID != "":
		s.from = indexedBy + "calls_by_agent"
		s.where(true, "agent_hash = ?", hashOf(f.AgentID))
		s.where(found, "finding_bits & ?", bitsOf(finding))
	case found:
		s.from = "finding_keys k CROSS JOIN call_rows c NOT INDEXED ON c.seq = k.seq"
		s.where(true, "finding_hash = ?", finding)
	case f.ActionType != "":
		s.from = indexedBy + "calls_by_action"
	case f.Decision != nil:
		s.from = indexedBy + "calls_by_verdict"
	default:
		s.from = indexedBy + "calls_by_time"
		return false
	}
	s.where(f.ActionType != "", "k.action_hash = ?", hashOf(value.Fold(f.ActionType)))
	return true
}

// bound leaves out the end of the window that the cursor has passed, since SQLite seeks by only one of the two.
func (s *selection) bound(f projector.Filter, byVerdict bool) {
	column, cell := "k.micros", func(t events.Time) any { return int64(t) }
	if !byVerdict {
		column, cell = "time", func(t events.Time) any { return t.String() }
	}
	switch at := f.After; {
	case at == nil:
	case f.NewestFirst && (f.To == 0 || at.Time < f.To):
		f.To = 0
		s.where(true, "("+column+", k.seq) < (?, ?)", cell(at.Time), at.Seq)
	case !f.NewestFirst && (f.From == 0 || at.Time >= f.From):
		f.From = 0
		s.where(true, "("+column+", k.seq) > (?, ?)", cell(at.Time), at.Seq)
	}
	s.where(f.From != 0, column+" >= ?", cell(f.From))
	s.where(f.To != 0, column+" < ?", cell(f.To))
}

// match holds a call to the filter itself, whichever index has led to it.
func (s *selection) match(f projector.Filter) {
	size := cmp.Or(f.Size, math.MaxInt64)
	s.where(true, "+k.seq < ? AND (import = '' OR import IN (SELECT hash FROM finished_imports WHERE seq < ?))", size, size)
	s.where(f.AgentID != "", "agent_id = ?", f.AgentID)
	s.where(f.SessionID != "", "session_id = ?", f.SessionID)
	s.where(f.ActionType != "", "action_key = ?", value.Fold(f.ActionType))
	const fired = " WHERE ? IN ('', value ->> '$.policy_id') AND ? IN ('', value ->> '$.rule_id'))"
	s.where(f.Shadow, "EXISTS (SELECT 1 FROM json_each(annex, '$.shadow_findings')"+fired, f.PolicyID, f.RuleID)
	s.where(f.PolicyID+f.RuleID != "" && !f.Shadow, "EXISTS (SELECT 1 FROM json_each(findings)"+fired, f.PolicyID, f.RuleID)
	if f.Decision != nil {
		s.where(true, "decision = ?", f.Decision.String())
	}
}
