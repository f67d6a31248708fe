package evaluator

import (
	"slices"
	"strconv"
	"strings"

	"github.com/writ-ledger/writ/evaluator/internal/contract"
	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/evaluator/internal/window"
	"github.com/writ-ledger/writ/events"
)

// Semantics is sealed with every decision. It rises when the same policies, history and call could
// be decided differently than before.
const Semantics = 1

// PausedRuleID is the rule id of the finding by which a paused policy blocks a call.
const PausedRuleID = rule.PausedID

// A Roster knows the agents of a workspace and their departments. The zero Roster is empty, and a nil one reads so.
type Roster = window.Roster

// A Context is what a decision rests on besides the call, the policies and the counters.
type Context struct {
	Workspace  string
	Time       events.Time // not before that of any call that Memory has observed
	Roster     *Roster     // nil for one with no agents
	Registered bool        // an admin has set the call's agent
	Paused     []string    // ids of policies
	Approval   *Approval   // of this very call, if it has one
	Grant      *Grant      // that is open for the call's agent and task, if one is
	OnEscalate string      // as the call gave it
	Spared     []string    // as Set.Spared gave them when this very call was escalated

	Redaction *events.Redaction // of the call as it is stored, if it has one

	// Answers are a model's, for the semantic guards. One with no Question answers the guards with its RuleID.
	// A guard that has none is unavailable, and the decision lists it with the cause NotAsked.
	Answers []events.GuardAnswer

	// Unguarded is for dry runs: a guard that has no answer is listed all the same, and finds nothing.
	Unguarded bool
}

// Decide judges a call. Every policy that governs the agent has its say, and the strictest finding
// wins. It counts nothing: the caller shows the outcome to m with Observe. If in was prepared by
// another set, Decide prepares it again.
func (s *Set) Decide(in *Input, at Context, m *Memory) events.DecisionMade {
	if in.set != s {
		*in = s.Prepare(in.call)
	}
	d := events.DecisionMade{Decision: events.Allow, Semantics: Semantics}
	d.PolicySet, d.Spared, d.Door = s.hash, at.Spared, at.OnEscalate
	if len(in.hits)+len(s.covenants)+len(s.charters)+len(s.inactive)+len(s.wary)+len(at.Paused) > 0 {
		s.judge(in, &at, m, &d)
	}
	if at.Approval != nil {
		s.waive(at.Approval, &d)
	}
	strictest := -1
	for i, f := range d.Findings {
		if strictest < 0 || f.Decision < d.Decision {
			strictest, d.Decision = i, f.Decision
		}
	}
	switch d.WentAhead = d.GoesAhead(d.Decision); {
	case d.Decision == events.Allow && d.Approval != nil:
		d.Reasoning = "A person has approved this call, so it is allowed."
	case strictest < 0:
		d.Reasoning = "No rule stops this call, so it is allowed."
	default:
		d.Reasoning = reasoning(&d.Findings[strictest], len(d.Findings)-1)
	}
	return d
}

func (s *Set) judge(in *Input, at *Context, m *Memory, d *events.DecisionMade) {
	agent := in.call.AgentID
	departments := at.Roster.Departments(agent)
	find := func(p *rule.Policy, id string, verdict events.Verdict, reason string) {
		if verdict == events.Escalate && at.OnEscalate == events.FallBack {
			verdict, reason = p.Fallback, strings.TrimSuffix(reason, ".")+" (it needs a person's approval, and nobody can be asked here)"
		}
		f := events.Finding{PolicyID: p.ID, RuleID: id, Decision: verdict, Reason: reason}
		if !p.Shadow {
			d.Findings = append(d.Findings, f)
		} else if !slices.Contains(at.Spared, p.ID) {
			d.Shadow = append(d.Shadow, f)
		}
	}
	var stopped []*rule.Policy // their rules are not read
	stop := func(p *Policy, id, reason string) {
		if p != nil && p.compiled.Governs(agent, departments) {
			find(p.compiled, id, events.Block, reason)
			stopped = append(stopped, p.compiled)
		}
	}
	for _, id := range at.Paused {
		stop(s.Policy(id), rule.PausedID, "the policy is paused, and blocks every call that it governs")
	}
	for _, p := range s.inactive {
		stop(p, rule.StatusID, "the policy's status is "+p.compiled.Status+", and it blocks every call that it governs")
	}
	for i := 0; i < len(s.wary) && !at.Registered; i++ {
		find(s.wary[i].compiled, rule.UnknownAgentID, events.Block, "no admin has set this agent")
	}

	judges := func(p *rule.Policy) bool { return p.Governs(agent, departments) && !slices.Contains(stopped, p) }
	var seen []contract.View
	if len(s.covenants) > 0 {
		seen, m.lastSeen = s.situate(in, at, m, judges, d), in.views
	}
	if c := s.charterOf[agent]; c != nil && judges(c.Policy) {
		d.Evidence = c.judge(in, seen, at, m, find)
	}
	unruled := len(d.Findings) + len(d.Shadow)
	for i := range in.hits {
		if h := &in.hits[i]; h.Guard == nil && judges(h.policy) {
			if verdict, reason := h.judge(in.call, departments, seen, at, m, d); reason != "" {
				find(h.policy, h.ID, verdict, reason)
			}
		}
	}
	if s.Guarded() && !slices.ContainsFunc(d.Findings, blocks) { // no answer could change a block
		for i := range in.hits {
			if h := &in.hits[i]; h.Guard != nil && judges(h.policy) && (!h.policy.Shadow || !slices.Contains(at.Spared, h.policy.ID)) {
				if verdict, reason := h.consult(at, d); reason != "" {
					find(h.policy, h.ID, verdict, reason)
				}
			}
		}
	}
	if unruled+len(d.Guards) > 0 {
		byPolicy := func(a, b events.Finding) int { return strings.Compare(a.PolicyID, b.PolicyID) }
		slices.SortStableFunc(d.Findings, byPolicy)
		slices.SortStableFunc(d.Shadow, byPolicy)
	}
}

// judge gives no reason unless the rule fires. It adds a limit's state to d.
func (h *hit) judge(call *events.Call, departments []string, seen []contract.View, at *Context, m *Memory, d *events.DecisionMade) (verdict events.Verdict, reason string) {
	switch {
	case h.failed:
		return events.Block, h.reason
	case h.Must != nil:
		return h.uphold(&seen[h.covenant], d)
	case h.During != nil && !h.During.Holds(at.Time-m.skew), h.Limit != nil && h.spares(departments):
		return h.Verdict, ""
	case h.Limit == nil:
		return h.Verdict, h.reason
	case !m.ready(h.Limit.Tally):
		return events.Block, "the limit's counter has not been filled from the ledger"
	case h.Limit.Tally.Steps != nil:
		return h.Verdict, h.follows(call, at, m.counters[h.Limit.Tally.Key])
	}
	state, reason := h.weigh(call, at, m.counters[h.Limit.Tally.Key])
	if !h.policy.Shadow {
		d.Limits = append(d.Limits, state)
	}
	return h.Verdict, reason
}

func reasoning(f *events.Finding, others int) string {
	verb := [...]string{events.Block: "Blocked", events.Escalate: "Escalated", events.Allow: "Allowed"}[f.Decision]
	more := ""
	if others > 0 {
		more = " (and " + strconv.Itoa(others) + " more)"
	}
	return verb + " by " + f.PolicyID + "/" + f.RuleID + more + ": " + strings.TrimSuffix(f.Reason, ".") + "."
}
