package report

import "github.com/writ-ledger/writ/events"

// upkeep lists what was done to the log itself.
type upkeep struct {
	list[upkeepStep]
	rotations, resets int64
	others            int64 // events that the page does not show
}

type upkeepStep struct {
	act
	rotation bool
	key      string
}

func (u *upkeep) add(e *events.Event, d data) {
	step := upkeepStep{act{at: e.Time, by: d.name("by")}, e.Type == "key.rotated", d.name("key")}
	if u.list.add(step); step.rotation {
		u.rotations++
	} else {
		u.resets++
	}
}

func (u *upkeep) write(p *page) {
	p.section("log", "Keys and clock")
	if len(u.rows) == 0 {
		p.none("The signing key was not changed, and the clock was not reset.")
	}
	g := newGrid("story", "When", "What", "By")
	for _, step := range u.rows {
		g.row(h("{}", step.at), either(step.rotation, h(`<b>The signing key was changed</b> to<small class="id">{}</small>`, step.key),
			"<b>The clock was reset</b>"+small("Events after this may bear earlier times than events before it.")), step.who())
	}
	p.grid("", g)
	p.cut(u.cut, "later event", inEvents)
	if u.others > 0 {
		p.say("The period also holds {} that this page does not show, such as the outcomes of calls and changes to tools, agents and API keys. {}", count(u.others, "event"), inEvents)
	}
}
