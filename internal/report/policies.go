package report

import (
	"cmp"
	"slices"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
)

// policies follows the versions that were in force at some time in the window.
type policies struct {
	atStart, pausedAtStart        int64
	ratified, pauses, retirements int64

	versions  list[*version]
	ruleBytes int
	current   table[slot, version]
	paused    table[string, change] // a pause outlasts a version, and may be cited before it
	changes   list[*change]
}

// An id may have an enforced version and a shadow at once.
type slot struct {
	id     string
	shadow bool
}

type version struct {
	slot
	number       int64
	hash         string
	description  prose
	charter      bool
	halted       bool // by its own status
	rules        html
	ratification act
	cited        bool
	paused       bool // at some time in the window

	end     act
	retired bool // and not replaced
}

// A change is a pause, a resumption or a retirement.
type change struct {
	act
	slot
	what  html
	cited bool
}

func (ps *policies) add(e *events.Event, d data, cited bool) {
	if e.Type == "policy.ratified" {
		ps.ratify(e, d, cited)
		return
	}
	c := &change{act: act{done: true, at: e.Time, by: d.name("by")}, slot: slot{id: d.name("policy_id")}, cited: cited}
	switch e.Type {
	case "policy.paused":
		ps.pause(c)
		return
	case "policy.resumed":
		c.what = "Resumed"
	default:
		c.what, c.shadow = "Retired", d.flag("shadow")
		if ps.end(c.slot, c.act, true, cited); !cited {
			ps.retirements++
		}
	}
	if !c.shadow {
		ps.lift(c)
	}
	if !cited {
		ps.changes.add(c)
	}
}

func (ps *policies) pause(c *change) {
	c.what = "Paused"
	switch {
	case !c.cited:
		ps.pauses++
	case ps.paused[c.id] != nil:
		return
	default:
		ps.pausedAtStart++
	}
	ps.changes.add(c)
	ps.paused.put(c.id, c)
	if v := ps.current[c.slot]; v != nil {
		v.paused = true
	}
}

// lift ends a pause. One that ended before the window leaves no trace.
func (ps *policies) lift(c *change) {
	if pause := ps.paused[c.id]; pause != nil && c.cited {
		ps.pausedAtStart--
		drop(&ps.changes, pause)
		if v := ps.current[c.slot]; v != nil {
			v.paused = false
		}
	}
	delete(ps.paused, c.id)
}

func (ps *policies) ratify(e *events.Event, d data, cited bool) {
	source := data{d.Get("source")}
	v := &version{
		slot: slot{d.name("policy_id"), source.raw("mode") == "shadow"}, cited: cited,
		ratification: act{true, e.Time, d.name("ratifier"), d.name("by"), d.prose("note")},
	}
	ps.end(v.slot, v.ratification, false, cited)
	if cited {
		ps.atStart++
	} else {
		ps.ratified++
	}
	if !ps.versions.add(v) {
		ps.current.put(v.slot, &version{}) // it need only be known to exist
		return
	}
	ps.current.put(v.slot, v)
	v.number, v.hash, v.description = d.number("version"), d.name("hash"), source.prose("description")
	v.charter, v.paused = isCharter(source), !v.shadow && ps.paused[v.id] != nil
	v.halted = !v.charter && source.Get("status") != nil && source.raw("status") != "active"
	if ps.ruleBytes < limit.ReportPoliciesMaxBytes {
		v.rules = rulesOf(source)
		ps.ruleBytes += len(v.rules)
	}
}

// end takes a slot's version out of force. One that ended before the window leaves no trace.
func (ps *policies) end(s slot, by act, retired, cited bool) {
	v := ps.current[s]
	if v == nil {
		return
	}
	delete(ps.current, s)
	if v.end, v.retired = by, retired; cited {
		ps.atStart--
		ps.ruleBytes -= len(v.rules)
		drop(&ps.versions, v)
	}
}

func drop[T comparable](l *list[T], row T) {
	if i := slices.Index(l.rows, row); i >= 0 {
		l.rows = slices.Delete(l.rows, i, i+1)
	} else {
		l.cut--
	}
}

func (ps *policies) write(p *page) {
	p.section("policies", "Policies in force")
	if len(ps.versions.rows) == 0 {
		p.none("No policy was in force. Without one, Writ records each call and allows it.")
	} else {
		p.say("A policy takes effect when it is ratified, and holds until it is replaced or retired. Its hash identifies its exact text.")
	}
	versions := slices.Clone(ps.versions.rows)
	slices.SortStableFunc(versions, func(a, b *version) int { return cmp.Compare(a.id, b.id) })
	for _, v := range versions {
		v.write(p, !v.end.done && !v.shadow && ps.paused[v.id] != nil)
	}
	p.cut(ps.versions.cut, "later version", inEvents)

	g := newGrid("story", "When", "What", "By")
	for _, c := range ps.changes.rows {
		g.row(h("{}{}", c.at, when(c.cited, small("Before the period"))), h("{} {}<b>{}</b>", c.what, when(c.shadow, "the shadow of "), c.id), c.who())
	}
	if len(g.rows) > 0 {
		p.line("<h3>Pauses and retirements</h3>")
		p.say("While a policy is paused, it blocks every call that it governs. Once retired, it judges none.")
	}
	p.grid("", g)
	p.cut(ps.changes.cut, "later change", inEvents)
}

func (v *version) write(p *page, stillPaused bool) {
	standing, until := tag("allow", "In force"), html("through the end of the period")
	if v.retired {
		standing, until = tag("plain", "Retired"), h("to {}, when {} retired it", v.end.at, v.end.who())
	} else if v.end.done {
		standing, until = tag("plain", "Replaced"), h("to {}, when a new version replaced it", v.end.at)
	}
	p.line("<article>\n<h3>{} <span class=\"kind\">{}, version {}</span> {}</h3>", v.id, either(v.charter, "charter", "mandate"), v.number,
		join(" ", when(!v.shadow || v.end.done, standing), when(v.shadow, tag("plain", "Shadow")), when(v.paused, tag("escalate", either(stillPaused, "Paused", "Paused for a time"))), when(v.halted, tag("block", "Kill switch"))))
	if v.description != "" {
		p.say("{}", v.description)
	}
	p.line("{}", facts(
		fact("Ratified by", v.ratification.who()+v.ratification.quote()),
		fact("In force", h("From its ratification on {}{} {}", v.ratification.at, when(v.cited, ", before the period,"), until)),
		fact("Effect", either(v.shadow, "On trial: its findings are recorded, and change no verdict", when(v.halted, "Its status is not active, so it blocks every call that it governs"))),
		fact("Hash", h("<code>{}</code>", v.hash)),
	))
	if v.rules == "" {
		p.notice("The page has no room for this version’s rules. They are in its ratification, in this folder.")
	} else {
		const unfoldedMaxBytes = 2 * limit.KiB
		p.line("<details{}><summary>Its rules</summary>\n{}\n</details>", when(!v.end.done && len(v.rules) <= unfoldedMaxBytes, " open"), v.rules)
	}
	p.line("</article>")
}
