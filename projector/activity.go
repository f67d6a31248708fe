package projector

import (
	"time"

	"github.com/writ-ledger/writ/events"
)

// A Span is steps of equal length, one after the other.
type Span struct {
	From  events.Time   // a whole number of steps after 1970 began
	Step  time.Duration // an hour, six hours or a day
	Steps int
}

// To returns the time just before which the span ends.
func (s Span) To() events.Time { return s.From.Add(time.Duration(s.Steps) * s.Step) }

// Verdicts are numbers of calls, indexed by events.Verdict.
type Verdicts [3]int64

// Activity is the calls of a span, counted. Its rankings have the busiest first, and equals in the order of their names.
type Activity struct {
	Steps  []Verdicts
	Agents []AgentCalls
	Rules  []RuleCalls
}

// AgentCalls are the calls of one agent.
type AgentCalls struct {
	AgentID  string
	Verdicts Verdicts
}

// RuleCalls are the calls in which one rule fired. A finding of a shadow version does not count.
type RuleCalls struct {
	PolicyID, RuleID string
	Calls            int64
}
