package report

import (
	"cmp"
	"maps"
	"slices"

	"github.com/writ-ledger/writ/internal/limit"
)

func (x *escalations) write(p *page) {
	p.section("escalations", "Escalations")
	if x.opened+x.joined+x.handedOver+x.used+x.answers.sum() == 0 {
		p.none("No call was escalated, and no escalation was answered.")
		return
	}
	p.say("An escalated call waits for a person. An approval lets that one call go ahead, once. Openings, answers and uses each count in the period in which they happened, so the figures need not add up.")
	p.tiles(
		tile("Opened", x.opened, when(x.joined > 0, "plus "+count(x.joined, "repeat"))),
		tile("Approved", x.answers.approved, count(x.used, "approval")+" used"),
		tile("Rejected", x.answers.rejected, ""),
		tile("Unanswered", x.unanswered, when(x.unanswered > 0, "lapsed, or still waiting")),
	)
	if x.handedOver > 0 {
		p.notice("Counted apart: <b>{} handed to the caller’s own user</b> (<code>on_escalate: ask</code>). Writ does not hear that user’s answer, and counts such a call as gone ahead.", count(x.handedOver, "escalated call"))
	}
	if x.strays > 0 {
		p.notice("More than {} escalations were unanswered at once, and {} could not be matched to a call. “Unanswered” may be too high{} by up to that many.",
			int64(limit.ReportMaxWaiting), count(x.strays, "answer"), when(p.AgentID != "", ", and the answers too few,"))
	}
	x.writeResolvers(p)

	g := newGrid("story", "Call", "Why it was escalated", "Answer")
	for _, e := range x.answered.rows {
		g.row(e.call(), e.why.html(), e.outcome())
	}
	p.grid("Answered", g)
	p.cut(x.answered.cut, "later answer", p.inCSV()+" Every answer is in <code>events.jsonl</code>.")

	g = newGrid("story", "Call", "Why it was escalated")
	for place := x.waiting.Back(); place != nil && len(g.rows) < limit.ReportMaxUnanswered; place = place.Prev() {
		if e := place.Value.(*escalation); !e.cited {
			g.row(e.call(), e.why.html())
		}
	}
	p.grid("Unanswered, latest first", g)
	p.cut(x.unanswered-int64(len(g.rows)), "earlier escalation", p.inCSV())
}

func (x *escalations) writeResolvers(p *page) {
	all := slices.SortedFunc(maps.Keys(x.resolvers), func(a, b resolver) int {
		return cmp.Or(cmp.Compare(x.resolvers[b].sum(), x.resolvers[a].sum()), cmp.Compare(a.name, b.name), cmp.Compare(a.by, b.by))
	})
	g, rest := newGrid("figures", "Person or key", "#Answers", "#Approved", "#Rejected"), x.answers.sum()
	for _, who := range all[:min(len(all), limit.ReportMaxRows)] {
		own := x.resolvers[who]
		g.row(act{name: who.name, by: who.by}.who(), grouped(own.sum()), grouped(own.approved), grouped(own.rejected))
		rest -= own.sum()
	}
	p.grid("Who answered", g)
	if rest > 0 {
		p.notice("This list is cut: others gave {}. {}", count(rest, "answer"), inEvents)
	}
}

func (e *escalation) call() html {
	return either(e.raised.done || e.use.done, h("<b>{}</b> called {}", e.agent, e.tool), "<i>A call outside the period</i>") +
		when(e.raised.done, small(h("{}{}", e.raised.at, when(e.cited, ", before the period")))) + h(`<small class="id">{}</small>`, e.id)
}

func (c cause) html() html {
	if c.findings == 0 {
		return "<i>Not sealed in the period</i>"
	}
	return h("{}", c.reason) + small(ruleName(c.policy, c.rule)+when(c.findings > 1, ", and "+count(c.findings-1, "other rule")))
}

func (e *escalation) outcome() html {
	word, use := tag("plain", h("{}", e.resolution)), when(e.use.done, h("Used {}", e.use.at))
	switch e.resolution {
	case "approved":
		word, use = tag("allow", "Approved"), cmp.Or(use, "Not used in the period")
	case "rejected":
		word = tag("block", "Rejected")
	}
	return h("{} by {}{}{}", word, e.answer.who(), e.answer.quote(), small(either(e.answer.done, h("Answered {}", e.answer.at), "Answered before the period"))+small(use))
}
