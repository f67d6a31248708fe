// Package sieve lets a store count the calls that a backtest's drafts cannot change, in place of sending them.
package sieve

import "github.com/writ-ledger/writ/events"

// A Sieve says which calls a history may leave out with no change to the report. Each pattern of
// action types is the folded texts between its wildcards.
//
// A call whose action type is Counted is always needed. Any other call before From may be dropped.
// From then on, a call may be counted as Settled if all of these hold:
//
//   - its action type is not Judged, or else its agent is not governed and its payload can be parsed;
//   - none of its findings is by one of Policies;
//   - with Alone, it was allowed; without, its verdict is the strictest of its findings, and of its
//     own verdict if it was imported.
type Sieve struct {
	From            events.Time
	Judged, Counted [][]string
	Everyone        bool // is governed; if not, only Agents are
	Agents          []string
	Policies        []string
	Alone           bool
}

// Settled counts the settled calls of one agent with one verdict.
type Settled struct {
	AgentID     string
	Decision    events.Verdict
	Calls       int64
	HasFindings bool // at least one of them has
}
