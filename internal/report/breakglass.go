package report

import (
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

// breakGlass follows each grant from its request to its end.
type breakGlass struct {
	requested, opened, closed, expired int64
	calls                              int64 // that went ahead under a grant

	grants list[*grant]
	byID   table[string, grant]
}

type grant struct {
	id, charter, agent, task string
	request, opening, end    act
	approverRole             string
	tools                    html
	seconds                  int64
	expired                  bool

	calls             int64
	firstUse, lastUse events.Time
}

// grant finds or starts a row. Any event may be the first, since a window can begin in mid-grant.
func (b *breakGlass) grant(id, charter, agent, task string) *grant {
	g := b.byID[short(id)]
	if g == nil {
		g = &grant{id: keptName(id), charter: keptName(charter), agent: keptName(agent), task: keptName(task)}
		if b.grants.add(g) {
			b.byID.put(g.id, g)
		}
	}
	return g
}

func (b *breakGlass) add(e *events.Event, d data) {
	id := d.raw("grant_id")
	if e.Type == "breakglass.requested" {
		id = e.ID
	}
	g := b.grant(id, d.raw("charter_id"), d.raw("agent_id"), d.raw("task_id"))
	step := act{true, e.Time, d.name("approver"), d.name("by"), d.prose("reason")}
	switch e.Type {
	case "breakglass.requested":
		b.requested++
		g.request = step
	case "breakglass.opened":
		b.opened++
		g.opening, g.approverRole, g.seconds = step, d.name("approver_role"), d.number("seconds")
		if tools := d.Get("tools"); tools.Is(value.List) {
			g.tools = (&reader{room: limit.ReportTextMaxBytes}).plain(tools, 0)
		}
	default:
		if g.end, g.expired = step, d.flag("expired"); g.expired {
			b.expired++
		} else {
			b.closed++
		}
	}
}

func (b *breakGlass) call(at events.Time, a *events.ActionProposed, d *events.DecisionMade) {
	if grantOf(d) == "" || !d.WentAhead {
		return
	}
	b.calls++
	g := b.grant(grantOf(d), d.Evidence.CharterID, a.AgentID, d.Evidence.TaskID)
	if g.calls++; g.calls == 1 {
		g.firstUse = at
	}
	g.lastUse = at
}

func (b *breakGlass) write(p *page) {
	p.section("break-glass", "Break-glass")
	if len(b.grants.rows) == 0 {
		p.none("Break-glass was not requested, opened or used.")
		return
	}
	p.say("In an emergency, a charter can lend an agent tools that it may not otherwise use, for one task and a short time. Someone in another role must open the request.")
	p.tiles(
		tile("Requested", b.requested, ""), tile("Opened", b.opened, ""), tile("Calls made", b.calls, ""),
		tile("Ended", b.closed+b.expired, h("{} closed, {} expired", b.closed, b.expired)),
	)
	for _, g := range b.grants.rows {
		p.line("<article>\n<h3>Agent {}, task {}</h3>\n{}\n</article>", g.agent, g.task, g.facts())
	}
	if b.grants.cut > 0 {
		p.notice("This list is cut after {} grants. The totals cover them all. {} {}", int64(limit.ReportMaxRows), p.inCSV(), inEvents)
	}
}

func (g *grant) facts() html {
	told := func(a act) html { return when(a.done, h("{} by {}{}", a.at, a.who(), a.quote())) }
	opened, ended := told(g.opening), told(g.end)
	switch {
	case g.opening.done:
		opened += small(h("In the role {}, lending {} for {}", g.approverRole, either(g.tools != "", g.tools, "no tool"), duration(g.seconds)))
	case g.calls > 0 && !g.request.done:
		opened = "Before the period"
	default:
		opened = "Not in the period"
	}
	if g.expired {
		ended = h("Expired; that was sealed {}", g.end.at)
	}
	return facts(
		fact("Requested", either(g.request.done, told(g.request), "Before the period")),
		fact("Opened", opened),
		fact("Used", either(g.calls == 0, "Not in the period", h("<b>{}</b>, {}{}", count(g.calls, "call"), g.firstUse, when(g.calls > 1, h(" to {}", g.lastUse))))),
		fact("Ended", either(g.end.done, ended, "No end was sealed in the period")),
		fact("Grant", h("<code>{}</code> under the charter {}", g.id, g.charter)),
	)
}
