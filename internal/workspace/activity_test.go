package workspace

import (
	"testing"
	"time"

	"github.com/writ-ledger/writ/backtest"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
)

func TestActivityCountsTheStepsUpToNow(t *testing.T) {
	s := newSite(t)
	p := s.start()
	p.ratify(capOf(50))
	p.all(refund("till", "", 99), refund("till", "", 1), refund("till", "", 1))
	s.pass(24*time.Hour + time.Minute)
	p.all(refund("kiosk", "", 99), refund("booth", "", 1))

	allowed, blocked := backtest.Split{Allow: 1}, backtest.Split{Block: 1}
	day := must(p.Activity(p.ctx, owner, ActivityQuery{}))
	same(t, "the span", []any{day.From, day.To, day.StepSeconds}, []any{events.TimeOf(opening.Add(time.Hour)), events.TimeOf(opening.Add(25 * time.Hour)), 3600})
	same(t, "the last step", day.Steps[23:], []ActivityStep{{events.TimeOf(opening.Add(24 * time.Hour)), day.Total}})
	same(t, "equals, by name", day.Agents, []ActiveAgent{{"booth", allowed}, {"kiosk", blocked}})
	for last, steps := range map[string]int{"7d": 28, "30D": 30} {
		a := must(p.Activity(p.ctx, owner, ActivityQuery{last}))
		same(t, last, []any{len(a.Steps), a.Total, a.Agents[0], a.Rules},
			[]any{steps, backtest.Split{Allow: 3, Block: 2}, ActiveAgent{"till", backtest.Split{Allow: 2, Block: 1}}, []ActiveRule{{"cap", "big", 2}}})
	}
	refused(t, "a year", errOf(p.Activity(p.ctx, owner, ActivityQuery{"1y"})), fault.Malformed)
}
