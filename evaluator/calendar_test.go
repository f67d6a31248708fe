package evaluator_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/writ-ledger/writ/events"
)

func instant(t *testing.T, text string) events.Time {
	t.Helper()
	parsed, err := time.Parse(time.RFC3339Nano, text)
	if err != nil {
		t.Fatal(err)
	}
	return events.TimeOf(parsed)
}

func TestBlockedHoursFollowTheClocksAcrossDaylightSaving(t *testing.T) {
	desk := newDesk(compile(t, "{type: temporal, decision: block, blocked_hours: [2], blocked_days: [monday], timezone: europe/berlin}"))
	for when, want := range map[string]events.Verdict{
		"2026-03-28T00:59:59.999999Z": events.Allow, "2026-03-28T01:00:00Z": events.Block, "2026-03-28T02:00:00Z": events.Allow,
		"2026-03-29T00:59:59Z": events.Allow, "2026-03-29T01:00:00Z": events.Allow, // that night has no such hour
		"2026-03-29T21:59:59Z": events.Allow, "2026-03-29T22:00:00Z": events.Block, "2026-03-30T22:00:00Z": events.Allow,
		"2026-10-24T23:59:59Z": events.Allow, "2026-10-25T00:00:00Z": events.Block, "2026-10-25T01:59:59Z": events.Block, // and this one has two
		"2026-10-25T02:00:00Z": events.Allow,
	} {
		if desk.at.Time = instant(t, when); desk.judge(newCall(t, "a", "", "any", "{}")).Decision != want {
			t.Errorf("at %s, the verdict is not %s", when, want)
		}
	}
}

func TestAPeriodRunsFromItsFirstInstantToTheNextOnes(t *testing.T) {
	for _, c := range [][4]string{
		{"day", "UTC", "2026-01-05T00:00:00Z", "2026-01-06T00:00:00Z"},
		{"day", "Europe/Berlin", "2026-03-29T00:00:00+01:00", "2026-03-30T00:00:00+02:00"},
		{"day", "Europe/Berlin", "2026-10-25T00:00:00+02:00", "2026-10-26T00:00:00+01:00"},
		{"day", "America/Havana", "2026-03-08T01:00:00-04:00", "2026-03-09T00:00:00-04:00"}, // midnight is skipped
		{"day", "America/Havana", "2026-11-01T00:00:00-04:00", "2026-11-02T00:00:00-05:00"}, // it comes twice
		{"day", "America/Santiago", "2026-04-04T00:00:00-03:00", "2026-04-05T00:00:00-04:00"},
		{"week", "Pacific/Auckland", "2026-12-28T00:00:00+13:00", "2027-01-04T00:00:00+13:00"},
		{"month", "Europe/London", "2026-10-01T00:00:00+01:00", "2026-11-01T00:00:00Z"},
		{"month", "UTC", "2028-02-01T00:00:00Z", "2028-03-01T00:00:00Z"},
	} {
		desk := newDesk(compile(t, fmt.Sprintf("{type: sequence, decision: block, conditions: {mode: velocity, match_action_types: pay, max_count: 1, period: %s, timezone: %s}}", c[0], c[1])))
		first, next := instant(t, c[2]), instant(t, c[3])
		var got []events.Verdict
		for _, desk.at.Time = range []events.Time{first - 1, first, next - 1, next} {
			desk.memory.Forget(desk.at.Time)
			d := desk.decide(newCall(t, "a", "", "pay", "{}"))
			if got = append(got, d.Decision); d.Decision == events.Block && (d.Limits[0].ResetsAt != next || d.Limits[0].Window != int64(next-first)/1e6) {
				t.Errorf("%v: the limit is %+v", c, d.Limits[0])
			}
		}
		if !slices.Equal(got, []events.Verdict{events.Allow, events.Allow, events.Block, events.Allow}) {
			t.Errorf("%v: %v", c, got)
		}
	}
}

func TestOrderedSequencesAgreeWithASearchOfHistory(t *testing.T) {
	type past struct {
		agent, session, action string
		time                   events.Time
	}
	d, fired := dice{rand.New(rand.NewPCG(4, 4))}, 0
	for range 200 {
		scope, steps := pick(d, "agent", "session", "department", "workspace"), make([]string, 2+d.IntN(3))
		for i := range steps {
			steps[i] = pick(d, "x", "y", "z", "*")
		}
		desk := newDesk(compile(t, fmt.Sprintf("{type: sequence, decision: block, conditions: {mode: ordered, steps: %s, window_seconds: 20, scope: %s}}", asJSON(t, steps), scope)))
		departments := map[string]string{}
		var history []past
		for range 80 {
			desk.at.Time = desk.at.Time.Add(time.Duration(d.IntN(3)) * time.Second)
			now := past{pick(d, "a", "b", "c"), pick(d, "", "s"), pick(d, "x", "y", "z"), desk.at.Time}
			if d.IntN(8) == 0 {
				departments[now.agent] = pick(d, "east", "west")
				desk.at.Roster.Set(now.agent, []string{departments[now.agent]})
				desk.memory.Forget(now.time)
			}
			taken, fits := 0, func(step int, p past) bool { return steps[step] == "*" || steps[step] == p.action }
			for _, p := range history {
				together := scope == "workspace" || p.agent == now.agent && (scope != "session" || p.session == now.session) ||
					scope == "department" && departments[now.agent] != "" && departments[p.agent] == departments[now.agent]
				if together && p.time > now.time.Add(-20*time.Second) && taken < len(steps)-1 && fits(taken, p) {
					taken++
				}
			}
			want := taken == len(steps)-1 && fits(taken, now)
			if got := desk.decide(newCall(t, now.agent, now.session, now.action, "{}")); got.WentAhead == want || len(got.Limits) > 0 {
				t.Fatalf("%v by %s: %v after %v gave %+v", steps, scope, now, history, got)
			} else if want {
				fired++
			} else {
				history = append(history, now)
			}
		}
	}
	if fired < 1000 {
		t.Errorf("only %d sequences were completed", fired)
	}
}
