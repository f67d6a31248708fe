// Package report writes what an export holds for people and their tools: an HTML page, CSV rows and
// OCSF events. docs/report.md describes them.
//
// A verifier writes all three again from the sealed lines and compares the bytes. So the output
// depends on nothing but the input: no clock, map order, float or Unicode table has a part in it, and
// no payload is read. Any event is accepted, however little sense it makes.
package report

import (
	"io"
	"strings"

	"github.com/writ-ledger/writ/events"
)

// Format numbers the bytes that this package writes. Those of a released format never change.
const Format = 1

// A Scope is what an export covers.
type Scope struct {
	Workspace, Origin string
	Keys              []string    // the log's verifier keys, first to last
	From, To          events.Time // the window that was asked for, [From, To); zero is an open end
	Start, End        events.Time // of the folder's first and last lines, which lie outside a window unless they are the log's ends
	ReachesEnd        bool        // the last line is the log's last and lies before To: nothing after End is vouched for
	First, Last       int64       // the seq of those lines
	Size              int64       // of the checkpoint
	Root              events.Hash // likewise
	AgentID           string      // if set, only this agent's calls are reported
	Payloads          bool        // the folder holds arguments
	CSV, OCSF         bool        // decisions.csv and ocsf.jsonl are in the folder
}

// A Report gathers one page, in bounded memory. It takes the cited events first, then the window's,
// each in order of seq, and keeps no reference to any.
type Report struct {
	agentID string

	decisions   decisions
	fired       firedRules
	policies    policies
	escalations escalations
	breakGlass  breakGlass
	imports     imports
	upkeep      upkeep
}

// New returns an empty report on one agent's calls, or on all if agentID is empty.
func New(agentID string) *Report { return &Report{agentID: strings.Clone(agentID)} }

func (r *Report) covers(agentID string) bool { return r.agentID == "" || r.agentID == agentID }

// Cite takes an event from before the window: a ratification in force at its start, a pause, or the
// action that opened an escalation. Any other is harmless.
func (r *Report) Cite(e *events.Event) {
	switch e.Type {
	case "policy.ratified", "policy.paused", "policy.resumed", "policy.retired":
		r.policies.add(e, dataOf(e), true)
	case "action.proposed":
		if d := dataOf(e); r.covers(d.raw("agent_id")) {
			r.escalations.cite(e, d)
		}
	}
}

// Add takes an event of the window, other than the two of a call.
func (r *Report) Add(e *events.Event) {
	switch e.Type {
	case "policy.ratified", "policy.paused", "policy.resumed", "policy.retired":
		r.policies.add(e, dataOf(e), false)
	case "escalation.resolved":
		r.escalations.resolve(e, dataOf(e), r.agentID == "")
	case "breakglass.requested", "breakglass.opened", "breakglass.closed":
		if d := dataOf(e); r.covers(d.raw("agent_id")) {
			r.breakGlass.add(e, d)
		}
	case "import.finished":
		r.imports.finish(e, dataOf(e))
	case "key.rotated", "clock.reset":
		r.upkeep.add(e, dataOf(e))
	default:
		r.upkeep.others++
	}
}

// Call takes a call of the window. decided is its second event.
func (r *Report) Call(decided *events.Event, a *events.ActionProposed, d *events.DecisionMade) {
	switch {
	case !r.covers(a.AgentID):
	case a.Import != "":
		r.imports.call(happened(decided, a), d.Decision)
	default:
		r.decisions.call(decided.Time, a.AgentID, d.Decision)
		r.fired.count(d.Findings, false)
		r.fired.count(d.Shadow, true)
		r.escalations.call(decided.Time, a, d)
		r.breakGlass.call(decided.Time, a, d)
	}
}

func happened(decided *events.Event, a *events.ActionProposed) events.Time {
	if a.OccurredAt != nil {
		return *a.OccurredAt
	}
	return decided.Time
}

func grantOf(d *events.DecisionMade) string {
	if d.Evidence == nil {
		return ""
	}
	return d.Evidence.BreakGlass
}

func handedOver(d *events.DecisionMade) bool {
	return d.Decision == events.Escalate && d.Door == events.HandOver
}

// WriteHTML writes report.html. It changes nothing in r, and fails only if w does.
func (r *Report) WriteHTML(w io.Writer, s Scope) error {
	p := &page{Scope: s}
	p.head()
	r.summary(p)
	r.policies.write(p)
	r.decisions.write(p)
	r.fired.write(p)
	r.escalations.write(p)
	r.breakGlass.write(p)
	r.imports.write(p)
	r.upkeep.write(p)
	p.verification()
	p.foot()
	_, err := w.Write(p.out)
	return err
}
