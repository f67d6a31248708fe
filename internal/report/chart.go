package report

import "github.com/writ-ledger/writ/events"

// A bar and the gap around it, in a drawing's own units.
const barPitch, barGap = 10, 1

func topToBottom() [3]events.Verdict {
	return [...]events.Verdict{events.Allow, events.Escalate, events.Block}
}

// chart gives each verdict a lane. Stacked, the few blocks would vanish on the many allows, and only
// colour would tell them apart.
func (p *page) chart(a axis, bars []tally) {
	const height = 100
	p.line("<h3>Over time</h3>")
	p.say("Each bar stands for {}{}. Each verdict has its own scale.", duration(int64(a.width/second)), when(a.width >= week, ", from a Monday"))
	p.line(`<figure>`)
	for _, v := range topToBottom() {
		top := peak(bars, v)
		p.line(`<div class="lane">{}<small>{}</small></div>`, verdictLabel(v), either(top > 0, h("highest bar: {}", top), "none"))
		p.line(`<svg class="bars" viewBox="0 0 {} {}" preserveAspectRatio="none" role="img" aria-label="Calls with the verdict {}, over time. The figures follow.">{}</svg>`,
			len(bars)*barPitch, height, html(v.String()), lane(bars, v, height, height))
	}
	p.line(`<svg class="ticks" aria-hidden="true">{}</svg>`+"\n</figure>", ticks(a))

	g := newGrid("figures", "From", "#Allowed", "#Escalated", "#Blocked")
	for i, t := range bars {
		g.row(date(a.start(i), string(either(a.width < day, "2 Jan 2006, 15:04", "2 Jan 2006"))), grouped(t[events.Allow]), grouped(t[events.Escalate]), grouped(t[events.Block]))
	}
	p.line("<details><summary>The chart’s figures</summary>\n{}\n</details>", g.html())
}

func sparkline(bars []tally) html {
	const height = 24
	var lanes html
	for i, v := range topToBottom() {
		floor := (i + 1) * height
		lanes += h(`<path class="floor" d="M0 {}h{}"/>`, floor, len(bars)*barPitch) + lane(bars, v, floor, height-4)
	}
	return h(`<svg class="spark" viewBox="0 0 {} {}" preserveAspectRatio="none" role="img" aria-label="This agent’s calls over time">{}</svg>`, len(bars)*barPitch, 3*height+1, lanes)
}

func peak(bars []tally, v events.Verdict) (top int64) {
	for _, t := range bars {
		top = max(top, t[v])
	}
	return top
}

// lane draws one verdict's bars up from floor. One call is enough to be seen.
func lane(bars []tally, v events.Verdict, floor, height int) html {
	const least = 2
	var path html
	top := peak(bars, v)
	for i, t := range bars {
		if t[v] > 0 {
			tall := max(int(t[v]*int64(height)/top), least)
			path += h("M{} {}v-{}h{}v{}z", i*barPitch+barGap, floor, tall, barPitch-2*barGap, tall)
		}
	}
	return when(path != "", h(`<path class="{}" d="{}"/>`, html(v.String()), path))
}

// ticks labels the starts of evenly spaced bars. A narrow screen drops every other label.
func ticks(a axis) (out html) {
	const most = 8
	layout := "2 Jan"
	switch {
	case a.width >= week:
		layout = "2 Jan 2006"
	case a.width < day && date(a.first, "2 Jan") == date(a.last, "2 Jan"):
		layout = "15:04"
	case a.width < day:
		layout = "2 Jan 15:04"
	}
	n := a.bars()
	step := (n + most - 1) / most
	for i := 0; i < n; i += step {
		x, odd := i*10000/n, i/step%2 == 1 // in hundredths of a percent
		if x > 9000 {
			break // no room for the label
		}
		at := h("{}.{}{}%", x/100, x/10%10, x%10)
		out += h(`<g{}><line x1="{}" x2="{}" y2="18"/><text x="{}" dx="4" y="16">{}</text></g>`, when(odd || x > 8000, ` class="wide"`), at, at, at, date(a.start(i), layout))
	}
	return out
}
