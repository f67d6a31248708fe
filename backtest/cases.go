package backtest

import (
	"iter"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
)

// cases are merged into the calls as those are replayed.
type cases struct {
	pull  func() (*events.Case, error, bool)
	close func()
	next  *events.Case // nil at the end
	err   error
}

func openCases(all iter.Seq2[*events.Case, error], set *evaluator.Set) *cases {
	c := &cases{close: func() {}}
	if all != nil && set.ReadsCases() {
		c.pull, c.close = iter.Pull2(all)
		c.next, c.err, _ = c.pull()
	}
	return c
}

func (c *cases) putBefore(r *events.Record, m *evaluator.Memory) {
	for c.err == nil && c.next != nil && (c.next.Time < r.Time || c.next.Time == r.Time && c.next.Seq < r.Seq) {
		if c.err = m.PutCase(c.next); c.err == nil {
			c.next, c.err, _ = c.pull()
		}
	}
}
