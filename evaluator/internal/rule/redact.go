package rule

import (
	"fmt"

	"github.com/writ-ledger/writ/evaluator/internal/facts"
	"github.com/writ-ledger/writ/evaluator/internal/redact"
	"github.com/writ-ledger/writ/internal/value"
)

// Needs reports whether a condition or a sum reads something that is lost.
func (r *Rule) Needs(lost *redact.Loss) (needs bool) {
	r.Fields(func(f *Field) {
		if f.OfCall {
			needs = needs || lost.TouchesField(f.Path[0].Key)
		} else {
			needs = needs || lost.Touches(f.Path) || f.CurrencyPath != nil && lost.Touches(f.CurrencyPath)
		}
	})
	return needs
}

// Meets reports whether two policies could govern one agent. Departments change, so any agent could be in any.
func (p *Policy) Meets(other *Policy) bool {
	for agent := range p.Agents {
		if other.Agents[agent] {
			return true
		}
	}
	return len(p.Agents) == 0 || len(other.Agents) == 0 || len(p.Departments)+len(other.Departments) > 0
}

// Blinded says what p would have to read from the stored calls of an agent, and could not after that loss; or "".
// governs says that p could govern this agent too. shared says that it makes no difference whom p governs.
func (p *Policy) Blinded(lost *redact.Loss, governs bool) (what string, shared bool) {
	for _, r := range p.Rules {
		if r.Limit == nil {
			continue
		}
		if shared = r.Limit.Scope == Department || r.Limit.Scope == Workspace; (governs || shared) && r.Needs(lost) {
			return fmt.Sprintf("the limit %s needs it to add up %s, and sums are made from stored calls", value.Quote(r.ID), r.Limit.Tally.Amount.Path), shared
		}
	}
	if governs && p.Setting != nil && p.Setting.ReadsSession && lost.TouchesKey(facts.MayRead) {
		return "a contract reads agent sessions, which are made from the commands, paths and URLs of stored calls", false
	}
	return "", false
}
