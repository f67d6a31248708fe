package projector

import (
	"context"
	"iter"

	"github.com/writ-ledger/writ/events"
)

// A Sifter is a Store that can count calls where they lie, so that a backtest need not read them.
type Sifter interface {
	// Sift divides the calls that pass the filter. It counts those that the sieve settles, drops those
	// that the sieve has no use for, and yields the rest as Calls does. It may yield any call instead
	// of counting or dropping it.
	Sift(ctx context.Context, f Filter, s Sieve) ([]Settled, iter.Seq2[*events.Record, error], error)
}

// A Sieve says which calls some drafts cannot change. Each pattern of action types is the folded
// texts between its wildcards.
//
// A call whose action type is Counted is always needed. Any other call before From is of no use.
// From then on, a call is settled if all of these hold:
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
