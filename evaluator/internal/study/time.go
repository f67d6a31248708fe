package study

import (
	"slices"
	"time"

	"github.com/writ-ledger/writ/evaluator/internal/rule"
)

const (
	quarter = 15 * time.Minute // every zone's hours begin on one
	week    = 7 * 24 * time.Hour
)

// schedulePlays has a call on each side of each edge of a schedule, and one on each day of the week.
func (s *Study) schedulePlays(r *rule.Rule, tools []string) (plays []play) {
	add := func(at time.Duration, tool string) {
		name := r.ID + ": " + Start.Add(at).UTC().In(r.During.Zone).Format("Monday 15:04:05 MST")
		plays = append(plays, play{{draft: s.base(tool), name: name, at: at}})
	}
	edges, days, fired := map[int]bool{}, map[int]bool{}, false
	for at := quarter; at <= week+quarter && s.spend(2); at += quarter {
		local, holds := Start.Add(at).UTC().In(r.During.Zone), r.During.Holds(Start.Add(at))
		if holds != r.During.Holds(Start.Add(at-quarter)) && (local.Hour() == 0 || !edges[local.Hour()]) {
			edges[local.Hour()] = true
			add(at-time.Second, tools[0])
			add(at, tools[0])
		}
		if day := rule.Weekday(local); !days[day] && !slices.Contains(r.During.Hours, local.Hour()) {
			days[day] = true
			add(at, tools[0])
		}
		if holds && !fired {
			fired = true
			for _, tool := range slices.Concat(tools, s.outsiders(r)) {
				add(at, tool)
			}
		}
	}
	return plays
}

// orderPlays takes the steps of a sequence in their order, out of it, with one left out, and at the edge of the window.
func (s *Study) orderPlays(r *rule.Rule, tools []string) (plays []play) {
	var choices [][]string
	for _, step := range r.Limit.Tally.Steps {
		choices = append(choices, s.matching(step))
	}
	choices = append(choices, tools)
	from, until := s.span(r, tools[0])
	call := func(tool string) move { return move{draft: s.base(tool).with(s.hand(r.Limit, 0)...), at: from} }
	var whole play
	for _, tools := range choices {
		whole = append(whole, call(tools[0]))
	}
	last := len(whole) - 1
	add := func(name string, change func(p play) play) {
		p := change(slices.Clone(whole))
		p[len(p)-1].name = r.ID + ": " + name
		plays = append(plays, p)
	}
	add("every step, in order", func(p play) play { return p })
	add("the steps backwards", func(p play) play { slices.Reverse(p); return p })
	add("just within the window", func(p play) play { p[last].at = until - time.Millisecond; return p })
	add("as the first step stops counting", func(p play) play { p[last].at = until; return p })
	for i, tools := range choices {
		add("without "+tools[0], func(p play) play { return slices.Delete(p, i, i+1) })
		for _, tool := range tools[1:] {
			add("with "+tool, func(p play) play { p[i] = call(tool); return p })
		}
	}
	s.others(r.Limit, func(who string, edits []edit) {
		add("the last step by "+who, func(p play) play { p[last].draft = p[last].with(edits...); return p })
	})
	s.excuses[r.ID] = "other rules stop its earlier steps"
	return plays
}
