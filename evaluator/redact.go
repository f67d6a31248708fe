package evaluator

import (
	"slices"

	"github.com/writ-ledger/writ/evaluator/internal/redact"
	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/value"
)

// Redacts returns the paths that the policy keeps out of the ledger, sorted.
func (p *Policy) Redacts() (paths []string) {
	if p.compiled.Redact != nil {
		for _, path := range p.compiled.Redact.Paths {
			paths = append(paths, path.String())
		}
	}
	return paths
}

// Redacts reports whether any policy of the set does.
func (s *Set) Redacts() bool { return len(s.redacting) > 0 }

// Redact returns what may be stored of a call's tree, and what it has lost, yet without a tag. Both are nil if
// it loses nothing. Every mandate that governs the agent redacts, whatever its mode or status.
func (s *Set) Redact(call *events.Call, roster *Roster) (kept *value.Value, lost *events.Redaction, err error) {
	lists := make([]*redact.List, 0, 4)
	for _, p := range s.redacting {
		if p.Governs(call.AgentID, roster.Departments(call.AgentID)) {
			lists = append(lists, p.Redact)
		}
	}
	if len(lists) == 0 {
		return nil, nil, nil
	}
	tree, err := call.Tree()
	if err == nil {
		kept, lost = redact.Remove(tree, lists)
	}
	return kept, lost, err
}

// Explains reports whether the mandates that govern a stored call's agent redact all that it claims to have lost.
func (s *Set) Explains(stored *events.Call, roster *Roster) bool {
	lost := stored.Redaction()
	return lost == nil || !slices.ContainsFunc(lost.Paths, func(path string) bool {
		return !slices.ContainsFunc(s.redacting, func(p *rule.Policy) bool {
			return p.Governs(stored.AgentID, roster.Departments(stored.AgentID)) && p.Redact.Names(path)
		})
	})
}

// Lacks reports whether the call is a stored one that has lost something which its judges need. If it has
// not, it is decided just as the whole call would be. Of the context, Lacks reads Roster and Paused.
func (in *Input) Lacks(at Context) bool {
	lost := redact.Of(in.call.Redaction())
	if lost == nil || in.unreadable {
		return lost != nil
	}
	s, agent, action := in.set, in.call.AgentID, value.Fold(in.call.ActionType)
	judges := func(p *rule.Policy) bool {
		return p.Governs(agent, at.Roster.Departments(agent)) && p.Status == "" && (p.Shadow || !slices.Contains(at.Paused, p.ID))
	}
	for i, c := range s.covenants { // the facts are sealed, whether or not a constraint reads them
		if judges(c.policy) && in.views.list[i].LacksFacts(lost) {
			return true
		}
	}
	if c := s.charterOf[agent]; c != nil && judges(c.Policy) && in.reading.Lacks(c.view(in.views.list), lost) {
		return true
	}
	return slices.ContainsFunc(s.index.Find(action, new(rule.Scratch)), func(i int) bool {
		switch e := &s.entries[i]; {
		case !judges(e.policy) || e.Only != nil && !e.Only.Match(action):
			return false
		case e.Must != nil:
			return in.views.list[e.covenant].Lacks(e.Must, lost)
		default:
			return e.Needs(lost)
		}
	})
}

// Stands reports whether a finding on a call that Lacks something would have been made on the whole call too.
func (in *Input) Stands(f events.Finding) bool {
	lost := redact.Of(in.call.Redaction())
	for _, h := range in.hits {
		if !h.policy.Shadow && h.policy.ID == f.PolicyID && h.ID == f.RuleID {
			return !h.failed && h.Must == nil && (lost == nil || !h.Needs(lost))
		}
	}
	return f.RuleID == rule.PausedID || f.RuleID == rule.StatusID || f.RuleID == rule.UnknownAgentID
}

// Alike reports whether two stored calls could have been the same call: they differ only in what one has lost.
func Alike(a, b *events.Call) bool {
	var paths []value.Path
	var fields []string
	for _, lost := range []*events.Redaction{a.Redaction(), b.Redaction()} {
		for i := 0; lost != nil && i < len(lost.Paths); i++ {
			if path, err := value.ParsePath(lost.Paths[i]); err == nil {
				paths = append(paths, path)
			}
		}
		if lost != nil {
			fields = append(fields, lost.Fields...)
		}
	}
	var rests [2]value.Value
	for i, call := range []*events.Call{a, b} {
		tree, err := call.Tree()
		if err != nil {
			return false
		}
		rests[i] = tree.Clone()
		rests[i].Delete("redacted")
		rests[i].Delete("request_id")
		if paths != nil {
			if kept, lost := redact.Remove(&rests[i], []*redact.List{redact.NewList(paths)}); lost != nil {
				rests[i], fields = *kept, append(fields, lost.Fields...)
			}
		}
	}
	for i := range rests {
		rests[i].Items = slices.DeleteFunc(rests[i].Items, func(m value.Value) bool { return m.Is(value.String) && slices.Contains(fields, m.Key) })
	}
	return a.AgentID == b.AgentID && a.ActionType == b.ActionType && a.SessionID == b.SessionID && rests[0].Fingerprint() == rests[1].Fingerprint()
}

// blinds refuses a mandate that redacts what one of the policies must read from stored calls.
func blinds(by *Policy, policies []*Policy) error {
	for _, path := range by.compiled.Redact.Paths {
		lost := redact.At(path)
		for _, p := range policies {
			meets := p.compiled.Meets(by.compiled)
			what, shared := p.compiled.Blinded(lost, meets)
			if what == "" && meets && p.charter != nil {
				what = p.charter.Blinded(lost)
			}
			if what == "" {
				continue
			}
			way := "have the two name different agents, and no departments"
			if shared {
				way = "count only the calls of agents that keep it, with scope: agent"
			}
			return fault.Conflict.Errorf("%s redacts %s, but in %s %s. Take it out of redact, drop that rule, or %s", by.title(), value.Quote(path.String()), p.title(), what, way)
		}
	}
	return nil
}

func (p *Policy) title() string {
	if p.Shadow() {
		return "the shadow of " + value.Quote(p.ID())
	}
	return "the policy " + value.Quote(p.ID())
}
