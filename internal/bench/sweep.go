package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
)

// A sweep is ten values for one number of a draft, in which {n} stands for it.
type sweep struct{ what, draft, name, values string }

// The rule that varies judges every call, and each value stops a different share of them. Beside
// a hundred other rules it would be a smaller part of the work, so it also stands alone.
func sweeps(w workload) []sweep {
	const (
		bound = `  - {id: cap, type: metadata, decision: escalate, conditions: {field: amount, operator: ">", value: {n}}}` + "\n"
		rate  = `  - {id: rate, type: sequence, decision: block, conditions: {mode: velocity, match_action_types: ["tool_*"], max_count: {n}, window_seconds: 3600, scope: agent}}` + "\n"
		alone = "id: bench\nrules:\n"

		bounds = "500,550,600,650,700,750,800,850,900,950"
		rates  = "14,15,16,17,18,20,22,24,26,28"
	)
	return []sweep{
		{"a bound among 100 rules", w.mandate() + bound, "cap", bounds}, {"a bound alone", alone + bound, "cap", bounds},
		{"a limit among 100 rules", w.mandate() + rate, "rate", rates}, {"a limit alone", alone + rate, "rate", rates},
	}
}

func (b *bench) sweep() error {
	defer os.RemoveAll(filepath.Join(b.dir, "sweep"))
	w, h := withRules(100), &history{calls: b.calls}
	if err := h.write(w, b.dir); err != nil {
		return err
	}
	if err := b.register("sweep", w); err != nil {
		return err
	}
	if _, err := output(b.writ, b.in("sweep", "import", h.path)...); err != nil {
		return err
	}
	fmt.Printf("A sweep of ten values against a backtest of one, %d calls (that value's row equals the backtest)\n", h.calls)
	for _, s := range sweeps(w) {
		var one, ten series
		for round := range b.rounds {
			alone, together, err := b.sweepOnce(s, (4+3*round)%10)
			if err != nil {
				return fmt.Errorf("%s: %w", s.what, err)
			}
			one, ten = append(one, alone), append(ten, together)
		}
		atMost(fmt.Sprintf("%s, %.2f s for one", s.what, one.median()), ten.over(one), 3)
	}
	return nil
}

// sweepOnce returns the seconds for one of the values, and for all.
func (b *bench) sweepOnce(s sweep, row int) (one, all float64, err error) {
	draft, err := b.file("draft.yaml", strings.ReplaceAll(s.draft, "{n}", strings.Split(s.values, ",")[row]))
	if err != nil {
		return 0, 0, err
	}
	type report struct {
		Replayed, Stricter     int
		Impact, Rules, Samples any
	}
	var alone report
	var swept struct{ Rows []report }
	run := func(reply any, flags ...string) (float64, error) {
		c, text, err := measure(b.writ, b.in("sweep", append([]string{"backtest", draft, "--json"}, flags...)...)...)
		if err != nil {
			return 0, err
		}
		return c.seconds, json.Unmarshal([]byte(text), reply)
	}
	if one, err = run(&alone); err != nil {
		return 0, 0, err
	}
	if all, err = run(&swept, "--vary="+s.name+"="+s.values); err != nil {
		return 0, 0, err
	}
	if alone.Stricter == 0 || !reflect.DeepEqual(swept.Rows[row], alone) {
		return 0, 0, fmt.Errorf("the backtest stops %d calls, and its row, which stops %d, must be the same report", alone.Stricter, swept.Rows[row].Stricter)
	}
	return one, all, nil
}
