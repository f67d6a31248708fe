package report

import (
	queue "container/list"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
)

// escalations follows each one from its call to its answer and to the use of its approval.
type escalations struct {
	opened, joined, handedOver, used int64
	unanswered                       int64 // of those opened
	answers                          answers
	resolvers                        table[resolver, answers]

	// Expiry has no event, so the oldest are forgotten to make room.
	waiting   queue.List // of *escalation, oldest first
	waitingAt map[string]*queue.Element
	forgot    bool
	strays    int64 // answers that matched none, after some were forgotten

	answered list[*escalation]
	listed   table[string, escalation]
}

type resolver struct{ name, by string }

type answers struct{ approved, rejected, other int64 }

func (a *answers) add(resolution string) {
	switch resolution {
	case "approved":
		a.approved++
	case "rejected":
		a.rejected++
	default:
		a.other++
	}
}

func (a *answers) sum() int64 { return a.approved + a.rejected + a.other }

type escalation struct {
	id, agent, tool string
	raised          act
	cited           bool // it was raised before the window
	why             cause
	resolution      string
	answer, use     act
}

// A cause is the first of the findings that escalated a call.
type cause struct {
	policy, rule string
	reason       prose
	findings     int64
}

func causeOf(findings []events.Finding) (c cause) {
	for _, f := range findings {
		if f.Decision != events.Escalate {
			continue
		}
		if c.findings++; c.findings == 1 {
			c.policy, c.rule, c.reason = keptName(f.PolicyID), keptName(f.RuleID), keptProse(f.Reason)
		}
	}
	return c
}

func (x *escalations) cite(e *events.Event, d data) {
	x.wait(&escalation{id: keptName(e.ID), agent: d.name("agent_id"), tool: d.name("action_type"), raised: act{done: true, at: e.Time}, cited: true})
}

func (x *escalations) wait(e *escalation) {
	if x.waitingAt == nil {
		x.waitingAt = map[string]*queue.Element{}
	}
	x.take(e.id)
	if x.waiting.Len() == limit.ReportMaxWaiting {
		x.take(x.waiting.Front().Value.(*escalation).id)
		x.forgot = true
	}
	x.waitingAt[e.id] = x.waiting.PushBack(e)
}

// take removes the one with that id from those that wait, and returns it or nil.
func (x *escalations) take(id string) *escalation {
	place := x.waitingAt[id]
	if place == nil {
		return nil
	}
	delete(x.waitingAt, id)
	return x.waiting.Remove(place).(*escalation)
}

func (x *escalations) call(at events.Time, a *events.ActionProposed, d *events.DecisionMade) {
	if d.Approval != nil && d.Decision != events.Block {
		x.useApproval(at, a, d.Approval)
	}
	switch {
	case d.Decision != events.Escalate:
	case handedOver(d):
		x.handedOver++
	case d.Joined:
		x.joined++
	default:
		x.opened++
		x.unanswered++
		x.wait(&escalation{id: keptName(d.EscalationID), agent: keptName(a.AgentID), tool: keptName(a.ActionType), raised: act{done: true, at: at}, why: causeOf(d.Findings)})
	}
}

func (x *escalations) useApproval(at events.Time, a *events.ActionProposed, approval *events.Approval) {
	x.used++
	e := x.listed[short(approval.EscalationID)]
	if e == nil {
		if x.answered.full() {
			return
		}
		// Every answer of the window is listed so far, so this one came before it.
		e = &escalation{id: keptName(approval.EscalationID), resolution: "approved", answer: act{by: keptName(approval.By)}}
		x.list(e)
	}
	e.agent, e.tool, e.use = keptName(a.AgentID), keptName(a.ActionType), act{done: true, at: at}
	if e.why.findings == 0 {
		e.why = causeOf(approval.Waived)
	}
}

// resolve takes an answer. One to an unknown escalation names no agent, so it counts only in a report on all.
func (x *escalations) resolve(sealed *events.Event, d data, allAgents bool) {
	id := d.name("escalation_id")
	e := x.take(id)
	if e == nil {
		if x.forgot {
			x.strays++
		}
		if !allAgents {
			return
		}
		e = &escalation{id: id}
	} else if !e.cited {
		x.unanswered--
	}
	e.resolution = d.name("resolution")
	e.answer = act{true, sealed.Time, d.name("resolver"), d.name("by"), d.prose("reason")}
	x.answers.add(e.resolution)
	x.list(e)

	who := resolver{e.answer.name, e.answer.by}
	own := x.resolvers[who]
	if own == nil {
		own = x.resolvers.put(who, new(answers))
	}
	if own != nil {
		own.add(e.resolution)
	}
}

func (x *escalations) list(e *escalation) {
	if x.answered.add(e) {
		x.listed.put(e.id, e)
	}
}
