package backtest_test

import (
	"testing"

	"github.com/writ-ledger/writ/backtest"
	"github.com/writ-ledger/writ/events"
)

func TestRulesOnTimeOrderAndContentGoByEachCallsOwn(t *testing.T) {
	const hour = 3600
	history := []events.Record{call(1*hour, "a", 1), call(2*hour, "a", 1), call(3*hour, "a", 1), call(23*hour, "a", 1), call(25*hour, "a", 1)}
	history[0].ActionType, history[3].Payload = "read", []byte(`{"action_content":"Wire it all"}`)
	for rule, want := range map[string]int64{
		`type: temporal, blocked_hours: [3, 4], timezone: Europe/Berlin`:                                                        2,
		`type: content_pattern, patterns: ['^wire']`:                                                                            1,
		`type: sequence, conditions: {mode: ordered, steps: [read, pay], window_seconds: 7201}`:                                 2,
		`type: sequence, conditions: {mode: velocity, match_action_types: "*", max_count: 1, period: day}`:                      3,
		`type: sequence, conditions: {mode: velocity, match_action_types: "*", max_count: 2, period: day, timezone: Etc/GMT-1}`: 1,
	} {
		// The first call lies before the window, and only fills the counters.
		if got := run(t, backtest.Options{Drafts: drafts(t, "{decision: block, "+rule+"}"), From: at(2 * hour)}, history...); got.Stricter != want {
			t.Errorf("%s stops %d calls, not %d", rule, got.Stricter, want)
		}
	}
}
