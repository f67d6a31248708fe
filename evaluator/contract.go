package evaluator

import (
	"fmt"
	"maps"
	"slices"

	"github.com/writ-ledger/writ/evaluator/internal/contract"
	"github.com/writ-ledger/writ/evaluator/internal/facts"
	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/evaluator/internal/session"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/keyed"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

// A covenant is a policy that has contracts.
type covenant struct {
	policy *rule.Policy

	// If they read agent sessions: whose those are, and what is counted in them. As with a counter, the
	// key is the same for every version that would count the same.
	key    string
	agents map[string]bool // nil for all, since departments change
	shadow string          // the policy whose shadow verdicts say what went ahead
}

func covenantOf(p *Policy) *covenant {
	c := &covenant{policy: p.compiled}
	if !c.policy.Setting.ReadsSession {
		return c
	}
	if len(c.policy.Agents) > 0 && len(c.policy.Departments) == 0 {
		c.agents = c.policy.Agents
	}
	c.key = value.Hash(fmt.Appendf(nil, "%s %q", c.policy.Setting.ToolsHash, slices.Sorted(maps.Keys(c.agents))))
	if p.Shadow() {
		c.key, c.shadow = p.hash+" "+c.key, p.ID()
	}
	return c
}

func (c *covenant) tracks(agent string) bool {
	return c.key != "" && (c.agents == nil || c.agents[agent])
}

// views has what each covenant of a set sees of one call, in their order.
type views struct {
	tree *value.Value // the call's
	list []contract.View
}

// view reads the call once for each set of families that the covenants give its tool.
func (s *Set) view(call *events.Call, action string) views {
	tree, err := call.Tree()
	if err != nil {
		return views{}
	}
	all := views{tree, make([]contract.View, len(s.covenants))}
	for i, c := range s.covenants {
		v := contract.View{Setting: c.policy.Setting, Call: call, Arguments: value.Arguments(tree)}
		v.Families = v.FamiliesOf(action)
		v.Known = v.Families != 0 || v.HadSchema(action)
		v.Facts, v.Step = all.read(action, v.Families)
		all.list[i] = v
	}
	return all
}

func (all *views) read(action string, families facts.Families) (*facts.Facts, *session.Step) {
	for i := 0; i < len(all.list) && all.list[i].Facts != nil; i++ {
		if v := &all.list[i]; v.Families == families {
			return v.Facts, v.Step
		}
	}
	found := facts.Of(action, families, all.tree)
	return &found, session.StepOf(families, &found)
}

// situate returns the views with their state, for the covenants that are to judge the call. It seals
// what the enforced ones see.
func (s *Set) situate(in *Input, at *Context, m *Memory, judges func(*rule.Policy) bool, d *events.DecisionMade) []contract.View {
	list, key := slices.Clone(in.views.list), keyed.KeyOf(in.call.AgentID, in.call.SessionID)
	for i := range list {
		c, v := s.covenants[i], &list[i]
		if !judges(c.policy) || !m.knows(c, in.call.AgentID) {
			continue
		}
		v.State = &contract.State{Departments: at.Roster.Departments(in.call.AgentID), Case: v.Case}
		if v.ReadsSession {
			v.State.Session, _ = m.sessions[c.key].table.At(key, at.Time)
			v.State.NewFiles = v.State.Session.Written.Lacks(v.Step.Written)
		}
		if put, found := m.cases.At(key, at.Time); found && v.ReadsCase {
			patch, _ := value.Parse([]byte(put.Values), limit.CallMaxLevels) // PutCase has checked it
			v.State.Case = new(value.Overlaid(v.Case, &patch))
		}
		if !c.policy.Shadow {
			d.Facts = append(d.Facts, v.Sealed(c.policy.ID))
		}
	}
	return list
}

// uphold gives no reason unless the constraint fails.
func (h *hit) uphold(v *contract.View, d *events.DecisionMade) (events.Verdict, string) {
	if v.State == nil {
		return events.Block, "the agent's session has not been read from the ledger"
	}
	fails, unknown := true, h.unknown
	if h.Must.Stateful {
		fails, unknown = h.Must.Fails(v.Families, v)
	}
	if !fails {
		return h.Verdict, ""
	}
	if unknown && !h.policy.Shadow {
		sealed := &d.Facts[slices.IndexFunc(d.Facts, func(f events.Facts) bool { return f.PolicyID == h.policy.ID })]
		sealed.Unknown = append(sealed.Unknown, h.ID)
	}
	return h.Verdict, h.Reason
}

// ReadsCases reports whether a contract in s reads what admins put for agent sessions.
func (s *Set) ReadsCases() bool {
	return slices.ContainsFunc(s.covenants, func(c *covenant) bool { return c.policy.Setting.ReadsCase })
}

// followsAll reports whether every call, however old, may bear on a decision.
func (s *Set) followsAll() bool {
	return s.ReadsCases() || slices.ContainsFunc(s.charters, func(c *chartered) bool { return c.roles != "" }) ||
		slices.ContainsFunc(s.covenants, func(c *covenant) bool { return c.key != "" })
}
