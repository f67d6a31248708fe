package suggest

import (
	"fmt"
	"strings"
	"testing"
)

func TestOutliersAreWarnedOfAndSetNoLimit(t *testing.T) {
	calm := shop().fit(t, Options{Margin: DefaultMargin})
	for kind, c := range map[string]struct {
		add           func(h *history, i int)
		times         int
		rule, message string
	}{
		"loop": {
			func(h *history, i int) { h.add(1800+i, "till-0", "stuck", "hand_over", `{"why":"again"}`) }, 100,
			"hand_over-per-session", `"till-0" called "hand_over" 100 times in the session "stuck", 100 of them in a row with the same arguments; 20 other sessions made at most 1.`,
		},
		"session": {
			func(h *history, i int) { h.add(1800+i, "till-0", "stuck", "hand_over", `{"why":"try %d"}`, i) }, 100,
			"hand_over-per-agent-minute", `100 times in the session "stuck"; 20 other sessions`,
		},
		"burst": {
			func(h *history, i int) { h.add(1800+i/2, "till-0", fmt.Sprint("b", i), "hand_over", "{}") }, 100,
			"hand_over-per-agent-minute", `"till-0" made 100 calls in a minute`,
		},
		"value": {
			func(h *history, _ int) { h.add(1800, "till-0", "big", "pay", `{"amount":4000,"currency":"EUR"}`) }, 1,
			"pay-amount-eur-max", `gave "pay" 4000 "EUR" as "amount" at 2026-01-05 00:30:00Z; otherwise the largest was 397.`,
		},
	} {
		h := shop()
		for i := range c.times {
			c.add(&h, i)
		}
		f := h.fit(t, Options{Margin: DefaultMargin})
		if len(f.Warnings) != 1 || f.Warnings[0].Kind != kind || !strings.Contains(f.Warnings[0].Message, c.message) {
			t.Errorf("%s: the warnings are %+v", kind, f.Warnings)
		}
		if got := f.conditions(c.rule); got == "" || got != calm.conditions(c.rule) || f.backtest(h).Stricter < int64(max(c.times-3, 1)) {
			t.Errorf("%s: %s is %s, and without the outlier %s; %q fire", kind, c.rule, got, calm.conditions(c.rule), f.fired(h))
		}
		if f = h.fit(t, Options{KeepOutliers: true}); len(f.Warnings) > 0 || f.fired(h) != "" {
			t.Errorf("%s: though outliers are kept, %q fire", kind, f.fired(h))
		}
	}
}

func TestAHabitIsNoOutlier(t *testing.T) {
	h := shop()
	for i := range 6 {
		for j := range 40 {
			h.add(7200*i+j, "watcher", fmt.Sprint("w", i), "poll", "{}")
			h.add(7200*i+j, "batch", fmt.Sprint("b", i), "pay", `{"amount":5,"currency":"EUR","order_id":%d}`, j)
		}
	}
	f := h.fit(t, Options{Margin: DefaultMargin, Agents: []string{"till-0", "till-1", "watcher", "batch"}})
	if len(f.Warnings) > 0 || f.fired(h) != "" || !strings.Contains(strings.Join(f.Notes, " "), "taken for polling") {
		t.Errorf("%q fire:\n%s", f.fired(h), f.YAML(nil))
	}
}
