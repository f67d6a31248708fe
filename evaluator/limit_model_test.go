package evaluator_test

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/writ-ledger/writ/events"
)

// This file is a model of collective limits that keeps no counters: it reads all history for each call.

type modelLimit struct {
	scope, department string
	sums, attempts    bool
	seconds, max      int
}

func (l modelLimit) rule(id int) object {
	c := object{"mode": "velocity", "match_action_types": []string{"pa*"}, "max_count": l.max}
	if l.sums {
		c = object{"mode": "sum", "tool": "pay", "field": "amount", "max_sum": l.max}
	}
	c["scope"], c["window_seconds"] = l.scope, l.seconds
	if l.department != "" {
		c["department_id"] = l.department
	}
	if l.attempts {
		c["count"] = "attempts"
	}
	return object{"id": fmt.Sprint(id), "type": "sequence", "decision": "block", "conditions": c}
}

type modelCall struct {
	events.Record
	amount *big.Rat // nil unless it is a number that is not negative
}

type world struct {
	limits      []modelLimit
	departments map[string][]string // of every known agent
	history     []modelCall
}

func (l modelLimit) selects(c modelCall) bool {
	return c.ActionType == "pay" || !l.sums && c.ActionType == "park"
}

// group returns the name and the agents of the group in which c is counted, or no agents if the limit leaves c alone.
func (w *world) group(l modelLimit, c modelCall) (name string, agents []string) {
	own := w.departments[c.AgentID]
	switch {
	case l.scope == "session":
		return cmp.Or(c.SessionID, c.AgentID), []string{c.AgentID}
	case l.scope == "agent" || l.scope == "department" && len(own) == 0:
		return c.AgentID, []string{c.AgentID}
	case l.department != "" && !slices.Contains(own, l.department):
		return "", nil
	case l.department != "":
		own = []string{l.department}
	}
	agents = []string{c.AgentID}
	for agent, departments := range w.departments {
		if agent != c.AgentID && (l.scope == "workspace" || slices.ContainsFunc(departments, func(d string) bool { return slices.Contains(own, d) })) {
			agents = append(agents, agent)
		}
	}
	if l.scope == "workspace" {
		return "w", agents
	}
	return strings.Join(own, ","), agents
}

func (l modelLimit) weight(c modelCall) *big.Rat {
	if l.sums {
		return cmp.Or(c.amount, new(big.Rat))
	}
	return big.NewRat(1, 1)
}

// decide returns the verdict with its findings, and a line for each limit that was read.
func (w *world) decide(c modelCall) (verdict string, states []string) {
	for id, l := range w.limits {
		name, agents := w.group(l, c)
		if !l.selects(c) || agents == nil {
			continue
		}
		total := new(big.Rat).Set(l.weight(c))
		for _, past := range w.history {
			inGroup := slices.Contains(agents, past.AgentID) && (l.scope != "session" || past.SessionID == c.SessionID)
			inWindow := past.Time > c.Time.Add(-time.Duration(l.seconds)*time.Second)
			if inGroup && inWindow && l.selects(past) && (past.WentAhead || l.attempts) {
				total.Add(total, l.weight(past))
			}
		}
		remaining := new(big.Rat).Sub(big.NewRat(int64(l.max), 1), total)
		if remaining.Sign() < 0 || l.sums && c.amount == nil {
			verdict += fmt.Sprint(" p/", id)
		}
		if remaining.Sign() < 0 {
			remaining.SetInt64(0)
		}
		states = append(states, fmt.Sprintln(id, l.scope, name, len(agents), total.RatString(), l.max, l.seconds, remaining.RatString()))
	}
	if verdict == "" {
		return "allow", states
	}
	return "block" + verdict, states
}

func statesOf(d events.DecisionMade) (states []string) {
	fraction := func(text string) string {
		r, _ := new(big.Rat).SetString(text)
		return r.RatString()
	}
	for _, s := range d.Limits {
		total := fmt.Sprint(s.Count)
		if s.Sum != nil {
			total = fraction(s.Sum.String())
		}
		states = append(states, fmt.Sprintln(s.RuleID, s.Scope, s.Group, s.Members, total, s.Limit, s.Window, fraction(s.Remaining.String())))
	}
	return states
}
