package conformance

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/ledgertest"
	"github.com/writ-ledger/writ/projector"
)

// activityOf counts the calls one by one.
func activityOf(calls []events.Record, span projector.Span, ranked int) projector.Activity {
	a := projector.Activity{Steps: make([]projector.Verdicts, span.Steps)}
	agents, rules := map[string]projector.Verdicts{}, map[[2]string]map[int64]bool{}
	for _, r := range calls {
		if r.Time < span.From || r.Time >= span.To() {
			continue
		}
		a.Steps[int64(r.Time-span.From)/span.Step.Microseconds()][r.Decision]++
		v := agents[r.AgentID]
		v[r.Decision]++
		agents[r.AgentID] = v
		for _, f := range r.Findings {
			rule := [2]string{f.PolicyID, f.RuleID}
			if rules[rule] == nil {
				rules[rule] = map[int64]bool{}
			}
			rules[rule][r.Seq] = true
		}
	}
	for id, v := range agents {
		a.Agents = append(a.Agents, projector.AgentCalls{AgentID: id, Verdicts: v})
	}
	for rule, seqs := range rules {
		a.Rules = append(a.Rules, projector.RuleCalls{PolicyID: rule[0], RuleID: rule[1], Calls: int64(len(seqs))})
	}
	sum := func(v projector.Verdicts) int64 { return v[0] + v[1] + v[2] }
	slices.SortFunc(a.Agents, func(x, y projector.AgentCalls) int {
		return cmp.Or(cmp.Compare(sum(y.Verdicts), sum(x.Verdicts)), cmp.Compare(x.AgentID, y.AgentID))
	})
	slices.SortFunc(a.Rules, func(x, y projector.RuleCalls) int {
		return cmp.Or(cmp.Compare(y.Calls, x.Calls), cmp.Compare(x.PolicyID, y.PolicyID), cmp.Compare(x.RuleID, y.RuleID))
	})
	a.Agents, a.Rules = a.Agents[:min(len(a.Agents), ranked)], a.Rules[:min(len(a.Rules), ranked)]
	return a
}

func (s *suite) expectActivity(calls []events.Record, span projector.Span, ranked int) {
	s.Helper()
	got, err := s.store.Activity(s.Context(), span, ranked)
	ledgertest.Must(s, err)
	if want := activityOf(calls, span, ranked); fmt.Sprint(*got) != fmt.Sprint(want) {
		s.Errorf("%+v counts\n%v\nwant\n%v", span, *got, want)
	}
}

func (s *suite) activity() {
	const day = 24 * time.Hour
	midnight := ledgertest.Start.Add(-9 * time.Hour)
	s.expectActivity(nil, projector.Span{From: midnight, Step: day, Steps: 2}, 4)
	shown := s.crowd(50) // over a thousand agents
	for _, span := range []projector.Span{
		{From: ledgertest.Start, Step: time.Hour, Steps: 24},
		{From: ledgertest.Start.Add(3 * time.Hour), Step: time.Hour, Steps: 1},
		{From: midnight.Add(12 * time.Hour), Step: 6 * time.Hour, Steps: 7},
		{From: midnight.Add(-day), Step: day, Steps: 30},
		{From: midnight.Add(9 * day), Step: day, Steps: 2},
		{From: events.Time(0).Add(-day), Step: 6 * time.Hour, Steps: 8},
	} {
		s.expectActivity(shown, span, 4)
		s.expectActivity(shown, span, len(shown))
	}
	s.expectSound(s.log)
}

// With no call hidden or repeated, an estimate has no excuse.
func (s *suite) estimate() {
	s.history()
	s.w.Now = ledgertest.Start.Add(3 * time.Hour)
	s.w.Calls(2)
	s.project()
	for window, want := range map[[2]events.Time]int64{
		{}: 7, {second(2), 0}: 3, {0, second(2)}: 4, {second(1), second(2)}: 3, {second(-9), second(3 * 3600)}: 5,
		{second(0), second(3*3600) + 1}: 6, {second(3600), second(7200)}: 0,
	} {
		if got, err := s.store.Estimate(s.Context(), window[0], window[1]); got != want || err != nil {
			s.Errorf("%v holds about %d calls, want %d: %v", window, got, want, err)
		}
	}
}
