package backtest

import "github.com/writ-ledger/writ/internal/sieve"

// Sieve says which calls a history may leave out. It is for Writ's own stores.
func (o *Options) Sieve() sieve.Sieve {
	set, s := o.set(), sieve.Sieve{From: o.From, Alone: o.Alone}
	s.Judged, s.Counted = set.Footprint()
	s.Agents, s.Everyone = set.Governed(o.Agents)
	for _, draft := range o.Drafts {
		s.Policies = append(s.Policies, draft.ID())
	}
	return s
}
