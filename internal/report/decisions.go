package report

import (
	"cmp"
	"maps"
	"slices"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
)

// decisions counts the calls that Writ decided, by verdict, time and agent.
type decisions struct {
	all       tally
	axis      axis
	course    course[int64]
	agents    table[string, agent]
	uncounted tally // of agents for which the table had no room
}

type agent struct {
	id     string
	all    tally
	course course[uint32]
}

func (d *decisions) call(at events.Time, agentID string, v events.Verdict) {
	width := d.axis.width
	if d.axis = d.axis.with(at); width != 0 && width != d.axis.width {
		every := int64(d.axis.width / width)
		d.course.merge(every)
		for _, a := range d.agents {
			a.course.merge(every)
		}
	}
	bar := d.axis.bar(bounded(at))
	d.all[v]++
	d.course.add(bar, v)

	a := d.agents[short(agentID)]
	if a == nil {
		id := keptName(agentID)
		if a = d.agents.put(id, &agent{id: id}); a == nil {
			d.uncounted[v]++
			return
		}
	}
	a.all[v]++
	a.course.add(bar, v)
}

func (d *decisions) write(p *page) {
	p.section("decisions", "Decisions")
	if d.all.sum() == 0 {
		p.none("Writ decided no call " + when(p.AgentID != "", "of this agent ") + "in this period.")
		return
	}
	from, to := p.period()
	if !p.toLogEnd() {
		to--
	}
	shown := d.axis.with(from).with(to)
	p.chart(shown, d.course.on(shown, d.axis.width))

	stopped := func(a *agent) int64 { return a.all[events.Block] + a.all[events.Escalate] }
	agents := slices.SortedFunc(maps.Values(d.agents), func(a, b *agent) int {
		return cmp.Or(cmp.Compare(stopped(b), stopped(a)), cmp.Compare(b.all.sum(), a.all.sum()), cmp.Compare(a.id, b.id))
	})
	g := newGrid("figures", "Agent", "#Calls", "#Allowed", "#Escalated", "#Blocked", "Over time")
	row := func(who html, t tally, drawing html) {
		g.row(who, grouped(t.sum()), grouped(t[events.Allow]), grouped(t[events.Escalate]), grouped(t[events.Block]), drawing)
	}
	rest := d.uncounted
	for i, a := range agents {
		if i < limit.ReportMaxAgents {
			row(h("{}", a.id), a.all, sparkline(a.course.on(shown, d.axis.width)))
		} else {
			rest.add(a.all)
		}
	}
	if rest.sum() > 0 {
		row("<i>All other agents</i>", rest, "")
	}
	p.line("<h3>By agent</h3>")
	p.say("Those with the most calls escalated or blocked come first. Each drawing is the chart above for one agent: allowed, escalated and blocked from top to bottom, each to its own scale.")
	p.grid("", g)
	p.cut(int64(len(agents)-limit.ReportMaxAgents), "agent", p.inCSV())
	if d.uncounted.sum() > 0 {
		p.notice("Only the first {} agents are told apart. Later ones made {}, counted under “All other agents”.", int64(limit.ReportMaxCounted), count(d.uncounted.sum(), "call"))
	}
}
