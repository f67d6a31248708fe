package backtest_test

import (
	"errors"
	"iter"
	"reflect"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/backtest"
	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
)

func TestASweepReadsHistoryOnce(t *testing.T) {
	var history []events.Record
	for i := range 5000 { // enough for several batches to be under way at once
		history = append(history, call(i*7, []string{"a", "b"}[i%2], i%13))
	}
	var variants [][]*evaluator.Policy
	for _, seconds := range []string{"20", "60", "600"} {
		variants = append(variants, drafts(t, "["+strings.Replace(twoAMinute, "60", seconds, 1)+","+overTen+"]"))
	}
	o, reads := backtest.Options{From: at(1000)}, 0
	reports, err := backtest.Sweep(o, variants, func(from, _ events.Time) iter.Seq2[*events.Record, error] {
		return func(yield func(*events.Record, error) bool) {
			reads++
			for _, r := range history {
				if r.Time >= from && !yield(&r, nil) {
					return
				}
			}
		}
	})
	if err != nil || reads != 1 {
		t.Fatalf("%d reads, %v", reads, err)
	}
	for i, report := range reports {
		if o.Drafts = variants[i]; !reflect.DeepEqual(report, run(t, o, history...)) || i > 0 && report.Stricter <= reports[i-1].Stricter {
			t.Errorf("variant %d: %s", i, changes(report))
		}
	}
}

func TestWhatFailsASweep(t *testing.T) {
	broken := errors.New("broken")
	history := func(_, _ events.Time) iter.Seq2[*events.Record, error] {
		return func(yield func(*events.Record, error) bool) { yield(nil, broken) }
	}
	for want, variants := range map[string][][]*evaluator.Policy{
		"broken":                 {drafts(t, overTen), drafts(t, strings.Replace(overTen, "10", "11", 1))},
		"differ only in numbers": {drafts(t, overTen), drafts(t, strings.Replace(overTen, ">", "<", 1))},
		"at least one":           nil,
	} {
		if _, err := backtest.Sweep(backtest.Options{}, variants, history); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
