package evaluator

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/evaluator/internal/window"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

// spares reports whether a limit on one department leaves alone an agent in these.
func (h *hit) spares(departments []string) bool {
	return h.Limit.Department != "" && len(departments) > 0 && !slices.Contains(departments, h.Limit.Department)
}

// who returns whose calls a limit counts together with this one.
func (h *hit) who(call *events.Call, at *Context, c *counter) window.Who {
	if h.Limit.Scope == rule.Department && len(at.Roster.Departments(call.AgentID)) > 0 {
		return window.Who{Circle: window.CircleOf(at.Roster, call.AgentID, h.Limit.Department)}
	}
	return window.Who{Key: c.key(call)}
}

var fullCounter = fmt.Sprintf("the limit's counter is full: it holds at most %d calls and %d sessions", limit.CounterMaxCalls, limit.CounterMaxSessions)

// follows returns why an ordered sequence fires, or "".
func (h *hit) follows(call *events.Call, at *Context, c *counter) string {
	switch _, found, unsure := c.Chain(h.who(call, at, c), int64(at.Time)); {
	case found:
		return h.Because("this call comes "+h.text, "")
	case unsure:
		return h.Because(fullCounter, fullCounter)
	}
	return ""
}

// span gives the length of the window and, if that goes by the calendar, its unit and its end.
func (c *counter) span(now events.Time) (seconds int64, period string, resetsAt events.Time) {
	if c.tally.Period == nil {
		return c.tally.WindowSeconds, "", 0
	}
	start, end := c.period(now)
	return int64(end-start) / 1e6, c.tally.Period.Unit, end
}

// weigh reads a limit's counter for a call. The reason is empty unless the limit fires.
func (h *hit) weigh(call *events.Call, at *Context, c *counter) (state events.LimitState, reason string) {
	l := h.Limit
	state = events.LimitState{
		PolicyID: h.policy.ID, RuleID: h.ID, Scope: string(l.Scope), Group: call.AgentID, Members: 1,
		Limit: l.Max, Source: "memory",
	}
	who := h.who(call, at, c)
	total, full := c.TotalFor(who, int64(at.Time))
	switch {
	case who.Circle != nil:
		state.Group, state.Members = who.Circle.Name, who.Circle.Members
	case l.Scope == rule.Session:
		state.Group = cmp.Or(call.SessionID, call.AgentID)
	case l.Scope == rule.Workspace:
		if state.Group, state.Members = at.Workspace, at.Roster.Len(); !at.Roster.Has(call.AgentID) {
			state.Members++
		}
	}
	state.Window, state.Period, state.ResetsAt = c.span(at.Time)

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
		state.Remaining, reason = value.Decimal{}, h.Because(fullCounter, fullCounter)
	}
	return state, reason
}
