package backtest_test

import (
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/writ-ledger/writ/backtest"
	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
)

func at(seconds int) events.Time {
	return events.TimeOf(time.Date(2026, 1, 5, 0, 0, seconds, 0, time.UTC))
}

func drafts(t *testing.T, text string) []*evaluator.Policy {
	t.Helper()
	p, _, err := evaluator.Compile("p.yaml", []byte(text), nil)
	if err != nil {
		t.Fatal(err)
	}
	return []*evaluator.Policy{p}
}

const (
	twoAMinute = `{id: burst, type: sequence, decision: escalate, conditions: {mode: velocity, match_action_types: pay, max_count: 2, window_seconds: 60}}`
	overTen    = `{id: cap, type: metadata, decision: block, conditions: {field: n, operator: ">", value: 10}}`
)

// call returns a payment of n, with the verdict that the findings give.
func call(seconds int, agent string, n int, findings ...events.Finding) events.Record {
	r := events.Record{DecisionID: fmt.Sprint(agent, seconds), Time: at(seconds), Decision: events.Allow, Findings: findings}
	r.Call = events.Call{AgentID: agent, ActionType: "pay", Payload: fmt.Appendf(nil, `{"metadata":{"n":%d}}`, n)}
	for _, f := range findings {
		r.Decision = min(r.Decision, f.Decision)
	}
	r.WentAhead = r.Decision == events.Allow
	return r
}

func through(door string, seconds int) events.Record {
	r := call(seconds, "a", 1)
	r.Door = door
	return r
}

func by(policy string, verdict events.Verdict) events.Finding {
	return events.Finding{PolicyID: policy, RuleID: "old", Decision: verdict}
}

// run yields every call through one record, as a reader of a database may.
func run(t *testing.T, o backtest.Options, records ...events.Record) *backtest.Report {
	t.Helper()
	report, err := backtest.Run(o, func(from, to events.Time) iter.Seq2[*events.Record, error] {
		return func(yield func(*events.Record, error) bool) {
			var reused events.Record
			for _, reused = range records {
				if reused.Time >= from && (to == 0 || reused.Time < to) && !yield(&reused, nil) {
					return
				}
			}
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func changes(r *backtest.Report) string {
	parts := []string{fmt.Sprintf("%d replayed, %d stricter, %d looser", r.Replayed, r.Stricter, r.Looser)}
	for _, s := range r.Samples {
		parts = append(parts, fmt.Sprintf("%s %s to %s", s.DecisionID, s.Before, s.After))
	}
	return strings.Join(parts, "; ")
}

func TestWhatWouldHaveChanged(t *testing.T) {
	imported, approved := call(2, "a", 1), call(0, "a", 11, by("q", events.Escalate))
	imported.Import, imported.Decision, imported.WentAhead, approved.WentAhead, approved.Door = "file", events.Escalate, false, true, events.HandOver
	paused := call(3, "a", 1, events.Finding{PolicyID: "p", RuleID: evaluator.PausedRuleID, Decision: events.Block})
	stopped := []events.Record{call(0, "a", 1, by("q", events.Block)), call(1, "a", 11, by("q", events.Escalate)), imported, paused}

	for name, c := range map[string]struct {
		draft      string
		options    backtest.Options
		history    []events.Record
		want, note string
	}{
		"the window takes in its start and not its end": {
			draft: overTen, options: backtest.Options{From: at(1), To: at(2)},
			history: []events.Record{call(0, "a", 11), call(1, "a", 11), call(2, "a", 11)},
			want:    "1 replayed, 1 stricter, 0 looser; a1 allow to block",
		},
		"earlier calls warm the counters as they really went": {
			draft: "[" + twoAMinute + "," + overTen + "]", options: backtest.Options{From: at(100)},
			history: []events.Record{
				call(40, "b", 1), call(41, "a", 11), call(42, "a", 11), call(43, "b", 1), call(44, "b", 1, by("q", events.Block)),
				call(100, "a", 1), call(100, "b", 1), call(101, "a", 1),
			},
			want: "3 replayed, 1 stricter, 0 looser; a100 allow to escalate",
		},
		"a call that would have been stopped uses no budget": {
			draft:   "[" + twoAMinute + "," + overTen + "]",
			history: []events.Record{call(0, "a", 11), call(1, "a", 1, by("q", events.Block)), call(2, "a", 1), call(3, "a", 1), call(4, "a", 1)},
			want:    "5 replayed, 2 stricter, 0 looser; a0 allow to block; a4 allow to escalate", note: "No new approval",
		},
		"a looser version lets calls through, and counts them": {
			draft:   twoAMinute,
			history: []events.Record{call(0, "a", 1, by("p", events.Block)), call(1, "a", 1), call(2, "a", 1)},
			want:    "3 replayed, 1 stricter, 1 looser; a0 block to allow; a2 allow to escalate",
		},
		"an escalated call that went ahead still counts": {
			draft: twoAMinute, history: []events.Record{approved, call(1, "a", 1), call(2, "a", 1)},
			want: "3 replayed, 1 stricter, 0 looser; a2 allow to escalate",
		},
		"a door that cannot wait settles the draft's escalations as it would have": {
			draft: twoAMinute, history: []events.Record{call(0, "a", 1), call(1, "a", 1), through(events.FallBack, 2), through(events.HandOver, 30), through(events.HandOver, 31), call(62, "a", 1)},
			want: "6 replayed, 4 stricter, 0 looser; a2 allow to block; a30 allow to escalate; a31 allow to escalate",
		},
		"other findings, imported verdicts and pauses stand": {
			draft: overTen, history: stopped,
			want: "4 replayed, 1 stricter, 0 looser; a1 escalate to block", note: "not counted again",
		},
		"alone, they are dropped": {
			draft: overTen, options: backtest.Options{Alone: true}, history: stopped,
			want: "4 replayed, 1 stricter, 3 looser; a0 block to allow; a1 escalate to block; a2 escalate to allow; a3 block to allow", note: "stands alone",
		},
		"departments are those given": {
			draft: "{id: p, departments: [ops], rules: [" + overTen + "]}", options: backtest.Options{Agents: map[string][]string{"b": {"ops"}}},
			history: []events.Record{call(0, "a", 11), call(1, "b", 11)},
			want:    "2 replayed, 1 stricter, 0 looser; b1 allow to block", note: "Departments are today's",
		},
		"a call without its arguments stays as recorded": {
			draft: overTen, history: []events.Record{{Call: events.Call{AgentID: "a", ActionType: "pay"}, Time: at(0), Decision: events.Allow}},
			want: "0 replayed, 0 stricter, 0 looser", note: "could not be read",
		},
		"no history": {draft: overTen, want: "0 replayed, 0 stricter, 0 looser", note: "No call"},
	} {
		c.options.Drafts = drafts(t, c.draft)
		report := run(t, c.options, c.history...)
		if got := changes(report); got != c.want || !strings.Contains(strings.Join(report.Notes, " "), c.note) {
			t.Errorf("%s:\n got %s %q\nwant %s %q", name, got, report.Notes, c.want, c.note)
		}
	}
}

func TestEveryAgentAndRuleIsListed(t *testing.T) {
	report := run(t, backtest.Options{Drafts: drafts(t, "["+twoAMinute+","+overTen+"]"), Agents: map[string][]string{"idle": nil}},
		call(0, "a", 11, by("q", events.Block)), call(1, "z", 11), call(2, "z", 1))
	impact := []backtest.Impact{
		{AgentID: "z", Decisions: 2, Stricter: 1, Before: backtest.Split{Allow: 2}, After: backtest.Split{Allow: 1, Block: 1}},
		{AgentID: "a", Decisions: 1, Before: backtest.Split{Block: 1}, After: backtest.Split{Block: 1}},
		{AgentID: "idle"},
	}
	rules := []backtest.Rule{{PolicyID: "p", RuleID: "burst"}, {PolicyID: "p", RuleID: "cap", Fired: 2}}
	if !slices.Equal(report.Impact, impact) || !slices.Equal(report.Rules, rules) || report.After != (backtest.Split{Allow: 1, Block: 2}) {
		t.Errorf("got %+v", report)
	}
	if got := string(report.Samples[0].Arguments); got != `{"n":11}` {
		t.Errorf("the sample's arguments are %s", got)
	}
}

func TestSamplesAreFewAndVaried(t *testing.T) {
	var history []events.Record
	for i := range 200 {
		history = append(history, call(i, "a", 11))
	}
	for i := range 200 {
		looser := call(200+i, "a", 1, by("p", events.Block))
		looser.ActionType = fmt.Sprint("tool", i)
		history = append(history, looser)
	}
	history[0].Payload = fmt.Appendf(nil, `{"metadata":{"n":11,"text":%q}}`, strings.Repeat("x", 5000))
	report := run(t, backtest.Options{Drafts: drafts(t, overTen)}, history...)
	if s := report.Samples; report.Stricter != 200 || report.Looser != 200 || len(s) != 60 || s[0].Arguments != nil || s[3].ActionType != "tool0" {
		t.Error(changes(report))
	}
}

func TestTheActiveMandateChangesNothingInItsOwnHistory(t *testing.T) {
	o := backtest.Options{Agents: map[string][]string{"a": {"ops"}, "b": {"ops"}}, Drafts: drafts(t, "["+overTen+`,
		{type: sequence, decision: escalate, conditions: {mode: velocity, match_action_types: pay, max_count: 9, window_seconds: 30, scope: department}}]`)}
	set := evaluator.NewSet(append(drafts(t, "{id: q, agents: [b], rules: ["+twoAMinute+"]}"), o.Drafts...)...)
	memory, roster := evaluator.NewMemory(set, nil), new(evaluator.Roster)
	for agent, departments := range o.Agents {
		roster.Set(agent, departments)
	}
	g := rand.New(rand.NewPCG(1, 1))
	var history []events.Record
	for i := range 3000 {
		r := call(i, []string{"a", "b", "c"}[g.IntN(3)], g.IntN(13))
		input := set.Prepare(&r.Call)
		d := set.Decide(&input, evaluator.Context{Time: r.Time, Roster: roster}, memory)
		r.Decision, r.WentAhead, r.Findings = d.Decision, d.WentAhead, d.Findings
		memory.Observe(&r)
		history = append(history, r)
	}
	for _, from := range []int{0, 17, 1500} {
		o.From = at(from)
		if r := run(t, o, history...); r.Replayed != int64(3000-from) || r.Stricter+r.Looser > 0 || r.Rules[1].Fired == 0 {
			t.Errorf("from %d: %s", from, changes(r))
		}
	}
}

func TestAFailedReadFailsTheBacktest(t *testing.T) {
	broken := errors.New("broken")
	_, err := backtest.Run(backtest.Options{}, func(_, _ events.Time) iter.Seq2[*events.Record, error] {
		return func(yield func(*events.Record, error) bool) { yield(nil, broken) }
	})
	if !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
}
