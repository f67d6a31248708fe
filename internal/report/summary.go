package report

import "github.com/writ-ledger/writ/events"

func (r *Report) summary(p *page) {
	p.section("summary", "Summary")
	p.say("An agent asks Writ before it uses a tool. Writ holds that call against the policies in force, and allows it, blocks it or escalates it to a person. Each decision is sealed in a signed log, from which this page is made.")
	t, x := r.decisions.all, &r.escalations
	agents := either(r.decisions.uncounted.sum() > 0, "by over ", "by ") + count(int64(len(r.decisions.agents)), "agent")
	p.tiles(
		tile("Calls decided", t.sum(), when(t.sum() > 0, agents)),
		tile(verdictLabel(events.Allow), t[events.Allow], when(t.sum() > 0, share(t[events.Allow], t.sum()))),
		tile(verdictLabel(events.Escalate), t[events.Escalate], when(t.sum() > 0, share(t[events.Escalate], t.sum()))),
		tile(verdictLabel(events.Block), t[events.Block], when(t.sum() > 0, share(t[events.Block], t.sum()))),
	)
	p.line("{}", facts(
		fact("Period", p.coverage()),
		fact("Policies", h("{} in force at the start{}. In the period: {}, {}, {}.", count(r.policies.atStart, "version"),
			when(r.policies.pausedAtStart > 0, h(", {} paused", r.policies.pausedAtStart)),
			count(r.policies.ratified, "ratification"), count(r.policies.pauses, "pause"), count(r.policies.retirements, "retirement"))),
		fact("Escalations", h("{} opened. People approved {} and rejected {}.{}", x.opened, x.answers.approved, x.answers.rejected,
			when(x.handedOver > 0, h(" Apart from those, {} went to the caller’s own user.", count(x.handedOver, "call"))))),
		fact("Break-glass", either(r.breakGlass.opened+r.breakGlass.calls == 0, "None opened or used.",
			h("<b>{} opened, and {} made under break-glass.</b>", count(r.breakGlass.opened, "grant"), count(r.breakGlass.calls, "call")))),
		fact("Imported", when(r.imports.calls.sum() > 0, h("{} that Writ did not decide, counted apart.", count(r.imports.calls.sum(), "call")))),
		fact("Keys and clock", when(len(r.upkeep.rows) > 0, h("{}, {}.", count(r.upkeep.rotations, "key rotation"), count(r.upkeep.resets, "clock reset")))),
	))
	if p.AgentID != "" {
		p.notice("Calls, escalations and break-glass are those of the agent <b>{}</b> alone. Policies, imported files, keys and the clock are the whole workspace’s.", p.AgentID)
	}
}

// coverage says which events the page rests on, and where that falls short of what was asked for.
func (s *Scope) coverage() html {
	from, to := s.period()
	asked := join(" ", when(s.From != 0, h("from {}", s.From)), when(s.To != 0, h("up to {}", s.To)))
	switch {
	case s.missesLog() && s.toLogEnd() && s.End < s.From:
		return h("The request was for the time {}, but the log’s last event is of {}. <b>Nothing after that is vouched for.</b>", asked, s.End)
	case s.missesLog():
		return h("The request was for the time {}, but the log begins only at {}.", asked, s.Start)
	}
	return h("Everything sealed from {}{} {}.{}{}", from, when(s.fromLogStart(), ", when the log began,"),
		either(s.toLogEnd(), h("to {}, the log’s last event when this export was made", to), h("up to, but not including, {}", to)),
		when(s.toLogEnd(), " <b>Nothing after that is vouched for.</b>"),
		when(s.From != 0 && from != s.From || s.To != 0 && s.ReachesEnd, small(h("The request was for the time {}.", asked))))
}

func verdictLabel(v events.Verdict) html {
	return h(`<span class="verdict {}">{}</span>`, html(v.String()), [...]html{"Blocked", "Escalated", "Allowed"}[v])
}
