package report

import "github.com/writ-ledger/writ/events"

// imports counts the calls that came from files. Their verdicts are the files' word, not Writ's.
type imports struct {
	calls       tally
	first, last events.Time // when they happened
	files       list[importedFile]
}

type importedFile struct {
	act
	name, hash string
	calls      int64
}

func (m *imports) call(at events.Time, v events.Verdict) {
	if m.calls.sum() == 0 {
		m.first, m.last = at, at
	}
	m.first, m.last = min(m.first, at), max(m.last, at)
	m.calls[v]++
}

func (m *imports) finish(e *events.Event, d data) {
	m.files.add(importedFile{act{at: e.Time, by: d.name("by")}, d.name("name"), d.name("import"), d.number("calls")})
}

func (m *imports) write(p *page) {
	p.section("imports", "Imported calls")
	if m.calls.sum() == 0 {
		p.none("No call " + when(p.AgentID != "", "of this agent ") + "was imported.")
	} else {
		p.say("The log took in <b>{}</b> from files, dated {} to {}. <b>Writ did not decide them</b>, and no other figure on this page includes them. By the files’ own word: {} allowed, {} escalated, {} blocked.",
			count(m.calls.sum(), "past call"), m.first, m.last, m.calls[events.Allow], m.calls[events.Escalate], m.calls[events.Block])
	}
	g := newGrid("story", "File", "Imported", "#Calls in it")
	for _, f := range m.files.rows {
		g.row(h(`{}<small class="id">{}</small>`, f.name, f.hash), h("{} by {}", f.at, f.who()), grouped(f.calls))
	}
	p.grid("", g)
	p.cut(m.files.cut, "later file", inEvents)
}
