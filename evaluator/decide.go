package evaluator

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/evaluator/internal/window"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

// Semantics is sealed with every decision. It rises when the same policies, history and call could
// be decided differently than before.
const Semantics = 1

// PausedRuleID is the rule id of the finding by which a paused policy blocks a call.
const PausedRuleID = rule.PausedID

// A Roster knows the agents of a workspace and their departments. The zero Roster is empty.
type Roster = window.Roster

// A Context is what a decision rests on besides the call, the policies and the counters.
type Context struct {
	Workspace string
	Time      events.Time // not before that of any call that Memory has observed
	Roster    *Roster     // must not be nil
	Paused    []string    // ids of policies
}

// Decide judges a call. Every policy that governs the agent has its say, and the strictest finding
// wins. It counts nothing: the caller shows the outcome to m with Observe. If in was prepared by
// another set, Decide prepares it again.
func (s *Set) Decide(in *Input, at Context, m *Memory) events.DecisionMade {
	if in.set != s {
		*in = s.Prepare(in.call)
	}
	d := events.DecisionMade{Decision: events.Allow, Semantics: Semantics}
	d.PolicySet = s.hash
	if len(in.hits)+len(s.inactive)+len(at.Paused) > 0 {
		s.judge(in, at, m, &d)
	}
	strictest := -1
	for i, f := range d.Findings {
		if strictest < 0 || f.Decision < d.Decision {
			strictest, d.Decision = i, f.Decision
		}
	}
	d.WentAhead, d.Reasoning = d.Decision == events.Allow, "No rule stops this call, so it is allowed."
	if strictest >= 0 {
		d.Reasoning = reasoning(&d.Findings[strictest], len(d.Findings)-1)
	}
	return d
}

func (s *Set) judge(in *Input, at Context, m *Memory, d *events.DecisionMade) {
	agent := in.call.AgentID
	departments := at.Roster.Departments(agent)
	stop := func(p *Policy, id, reason string) {
		if p != nil && p.compiled.Governs(agent, departments) {
			d.Findings = append(d.Findings, events.Finding{PolicyID: p.ID(), RuleID: id, Decision: events.Block, Reason: reason})
		}
	}
	for _, id := range at.Paused {
		stop(s.Policy(id), rule.PausedID, "the policy is paused, and blocks every call that it governs")
	}
	for _, p := range s.inactive {
		stop(p, rule.StatusID, "the policy's status is "+p.compiled.Status+", and it blocks every call that it governs")
	}
	stops := len(d.Findings)

	for i := range in.hits {
		h := &in.hits[i]
		if !h.policy.Governs(agent, departments) || slices.ContainsFunc(d.Findings[:stops], func(f events.Finding) bool { return f.PolicyID == h.policy.ID }) {
			continue
		}
		f := events.Finding{PolicyID: h.policy.ID, RuleID: h.ID, Decision: h.Verdict, Reason: h.reason}
		switch {
		case h.failed:
			f.Decision = events.Block
		case h.Limit == nil:
		case h.Limit.Department != "" && len(departments) > 0 && !slices.Contains(departments, h.Limit.Department):
			continue
		case !m.ready(h.Limit.Tally):
			f.Decision, f.Reason = events.Block, "the limit's counter has not been filled from the ledger"
		default:
			var state events.LimitState
			state, f.Reason = h.weigh(in.call, at, m.counters[h.Limit.Tally.Key])
			if d.Limits = append(d.Limits, state); f.Reason == "" {
				continue
			}
		}
		d.Findings = append(d.Findings, f)
	}
	if stops > 0 {
		slices.SortStableFunc(d.Findings, func(a, b events.Finding) int { return strings.Compare(a.PolicyID, b.PolicyID) })
	}
}

// weigh reads a limit's counter for a call. The reason is empty unless the limit fires.
func (h *hit) weigh(call *events.Call, at Context, c *counter) (state events.LimitState, reason string) {
	l := h.Limit
	state = events.LimitState{
		PolicyID: h.policy.ID, RuleID: h.ID, Scope: string(l.Scope), Group: call.AgentID, Members: 1,
		Limit: l.Max, Window: l.Tally.WindowSeconds, Source: "memory",
	}
	var total window.Total
	var full bool
	if l.Scope == rule.Department && len(at.Roster.Departments(call.AgentID)) > 0 {
		circle := window.CircleOf(at.Roster, call.AgentID, l.Department)
		state.Group, state.Members = circle.Name, circle.Members
		total, full = c.TotalOf(circle, int64(at.Time))
	} else {
		total, full = c.Total(c.key(call), int64(at.Time))
	}
	switch l.Scope {
	case rule.Session:
		state.Group = cmp.Or(call.SessionID, call.AgentID)
	case rule.Workspace:
		if state.Group, state.Members = at.Workspace, at.Roster.Len(); !at.Roster.Has(call.AgentID) {
			state.Members++
		}
	}

	var used value.Decimal
	if l.Tally.Amount == nil {
		state.Count = total.Count + 1
		used = value.DecimalOf(state.Count)
	} else {
		used = total.Sum.Add(h.amount)
		state.Sum = new(used)
	}
	over := used.Cmp(l.Max) > 0
	if !over {
		state.Remaining = l.Max.Sub(used)
	}
	switch {
	case h.violation != rule.None:
		flaw := l.Tally.Amount.Explain(h.violation)
		reason = h.Because(flaw, flaw)
	case over:
		// The total is left to the limit's state: it may be this call's amount alone.
		reason = h.Because("this call passes the limit of "+h.text, "")
	case full:
		flaw := fmt.Sprintf("the limit's counter is full: it holds at most %d calls and %d sessions", limit.CounterMaxCalls, limit.CounterMaxSessions)
		state.Remaining, reason = value.Decimal{}, h.Because(flaw, flaw)
	}
	return state, reason
}

func reasoning(f *events.Finding, others int) string {
	verb := [...]string{events.Block: "Blocked", events.Escalate: "Escalated", events.Allow: "Allowed"}[f.Decision]
	more := ""
	if others > 0 {
		more = fmt.Sprintf(" (and %d more)", others)
	}
	return verb + " by " + f.PolicyID + "/" + f.RuleID + more + ": " + strings.TrimSuffix(f.Reason, ".") + "."
}
