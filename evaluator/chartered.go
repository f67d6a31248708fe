package evaluator

import (
	"slices"

	"github.com/writ-ledger/writ/evaluator/internal/charter"
	"github.com/writ-ledger/writ/evaluator/internal/contract"
	"github.com/writ-ledger/writ/evaluator/internal/redact"
	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/value"
)

// chartered is a charter in a set.
type chartered struct {
	*charter.Charter
	covenant int    // its place among the set's, if it has hooks
	roles    string // the key of the roles that it remembers, if any
}

func (s *Set) addCharter(p *Policy) {
	c := &chartered{p.charter, len(s.covenants) - 1, p.charter.Separates()}
	if s.charters = append(s.charters, c); s.charterOf == nil {
		s.charterOf = map[string]*chartered{}
	}
	for agent := range p.compiled.Agents {
		s.charterOf[agent] = c
	}
}

// Charter returns the one that governs an agent, or nil.
func (s *Set) Charter(agent string) *Policy {
	if c := s.charterOf[agent]; c != nil {
		return s.Policy(c.CharterID)
	}
	return nil
}

// Charters returns all in the set, by id.
func (s *Set) Charters() []*Policy {
	return slices.DeleteFunc(slices.Clone(s.policies), func(p *Policy) bool { return p.charter == nil })
}

// Task returns the task of a call that a charter governs, or "".
func (in *Input) Task() string {
	if in.reading == nil {
		return ""
	}
	return in.reading.Task()
}

func (c *chartered) view(seen []contract.View) *contract.View {
	if c.Policy.Setting == nil {
		return nil
	}
	return &seen[c.covenant]
}

func (m *Memory) knowsAll(s *Set, c *chartered, agent string) bool {
	return m.knowsRoles(c) && (c.Policy.Setting == nil || m.knows(s.covenants[c.covenant], agent))
}

func (c *chartered) judge(in *Input, seen []contract.View, at *Context, m *Memory, find func(*rule.Policy, string, events.Verdict, string)) *events.Evidence {
	switch {
	case in.reading == nil:
		find(c.Policy, charter.OwnPrefix+"call", events.Block, "the call cannot be read")
	case !m.knowsAll(in.set, c, in.call.AgentID):
		find(c.Policy, charter.OwnPrefix+"call", events.Block, "earlier calls have not been read from the ledger")
	default:
		e := in.reading.Judge(c.view(seen), m.held(c), at.Grant, func(id string, verdict events.Verdict, reason string) { find(c.Policy, id, verdict, reason) })
		if lost := redact.Of(at.Redaction); lost != nil {
			charter.Conceal(e, lost)
		}
		return e
	}
	return nil
}

// viewAlone returns what a charter's hooks see of a call outside a decision.
func (c *chartered) viewAlone(in *Input, at *Context, m *Memory) *contract.View {
	return c.view(in.set.situate(in, at, m, func(p *rule.Policy) bool { return p == c.Policy }, new(events.DecisionMade)))
}

// Conclude returns the evidence for the outcome of a call, whose decision has sealed decided. tools are those
// that its caller says were run. If the agent is still under that charter, its post hooks and its gates on
// evidence have their say, and a hard gate may refuse the outcome. m must be Ready for the call.
func (s *Set) Conclude(in *Input, at Context, m *Memory, decided *events.Evidence, o *events.OutcomeRecorded, tools []string) (*events.Evidence, error) {
	if in.set != s {
		*in = s.Prepare(in.call)
	}
	e, c := charter.Witness(decided, in.call.ActionType, o, tools), s.charterOf[in.call.AgentID]
	if c == nil || c.CharterID != decided.CharterID || in.reading == nil {
		return e, nil
	}
	v := c.viewAlone(in, &at, m)
	if v != nil {
		v.Outcome = o
	}
	return e, in.reading.Conclude(e, v, m.held(c))
}

// A Review holds the calls of one task to a charter's gates on minting. It is for one goroutine at a time.
type Review struct {
	review *charter.Review
	task   string
	calls  int64
}

// Review begins one. p must be a charter.
func (p *Policy) Review(task string) *Review { return &Review{review: p.charter.Review(), task: task} }

// Add takes a call of the task that went ahead, with its evidence.
func (r *Review) Add(call *events.Record) error {
	r.calls++
	return r.review.Add(call)
}

// Requires returns the types of evidence that must occur in the task, or in the minting.
func (r *Review) Requires() []string { return r.review.Requires() }

// Finish returns the evidence of the gates. It fails if s no longer has the charter, and is not ready if m
// has yet to be filled.
func (r *Review) Finish(s *Set, at Context, m *Memory) (items []events.Item, ready bool, err error) {
	i := slices.IndexFunc(s.charters, func(c *chartered) bool { return c.Hash == r.review.Hash })
	if i < 0 {
		return nil, false, fault.Conflict.Errorf("the charter %s has just changed: try again", value.Quote(r.review.CharterID))
	}
	c, arguments, tree := s.charters[i], value.Value{Kind: value.Object}, value.Value{Kind: value.Object}
	arguments.Set("task_id", value.Text(r.task))
	arguments.Set("calls", value.Int(r.calls))
	tree.Set("agent_id", value.Text(charter.Mint))
	tree.Set("action_type", value.Text(charter.Mint))
	tree.Set("arguments", arguments)
	call, err := events.CallOf(&tree)
	if err != nil || !m.knowsAll(s, c, call.AgentID) {
		return nil, false, err
	}
	in := s.Prepare(call)
	return r.review.Finish(c.viewAlone(&in, &at, m), m.held(c)), true, nil
}
