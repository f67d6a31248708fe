package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// The draft adds two limits to the workload's rules. They are too wide to fire, so that the calls'
// own verdicts still check the result, but every call is counted.
const limits = `  - {id: rate, type: sequence, decision: block, conditions: {mode: velocity, match_action_types: ["tool_*"], max_count: 100000, window_seconds: 3600, scope: agent}}
  - {id: budget, type: sequence, decision: block, conditions: {mode: sum, tool: tool_0, field: amount, max_sum: 1000000000, window_seconds: 3600, scope: workspace}}
`

// A history is a file of calls, one a second, and what it cost to import and to replay.
type history struct {
	calls, blocked int
	path           string
	seconds, peak  map[string]series // by command
	disk           int64
}

func (b *bench) scale() error {
	w := withRules(100)
	draft, err := b.file("draft.yaml", w.mandate()+limits)
	if err != nil {
		return err
	}
	small, large := &history{calls: b.calls / 10}, &history{calls: b.calls}
	for _, h := range []*history{small, large} {
		if err := h.write(w, b.dir); err != nil {
			return err
		}
	}
	for range min(b.rounds, 3) {
		for _, h := range []*history{small, large} {
			if err := b.replay(w, h, draft); err != nil {
				return err
			}
		}
	}

	fmt.Printf("History, %d calls against %d (each backtest stops exactly the calls that break a rule)\n", large.calls, small.calls)
	for _, command := range []string{"import", "backtest"} {
		for _, h := range []*history{small, large} {
			fmt.Printf("  %-46s %6.2f s, %.0f MiB\n", fmt.Sprintf("%s, %d calls", command, h.calls), h.seconds[command].median(), h.peak[command].median())
		}
		atMost(command+", time", large.seconds[command].over(small.seconds[command]), 12)
		atMost(command+", peak memory", large.peak[command].over(small.peak[command]), 2)
	}
	fmt.Printf("  %-46s %6d bytes\n", "disk for a call, ledger and projection", large.disk/int64(large.calls))
	return nil
}

func (h *history) write(w workload, dir string) error {
	h.path, h.seconds, h.peak = filepath.Join(dir, fmt.Sprintf("calls-%d.jsonl", h.calls)), map[string]series{}, map[string]series{}
	file, err := os.Create(h.path)
	if err != nil {
		return err
	}
	out, random, start := bufio.NewWriter(file), newRandom(), time.Date(2026, time.January, 5, 0, 0, 0, 0, time.UTC)
	for i := range h.calls {
		c := w.next(random)
		if c.blocked {
			h.blocked++
		}
		_, _ = fmt.Fprintf(out, `{"time":%q,%s}`+"\n", start.Add(time.Duration(i)*time.Second).Format(time.RFC3339), c.fields()) // Flush has the error
	}
	return errors.Join(out.Flush(), file.Close())
}

// replay imports the history into a new data folder, and backtests the draft on it.
func (b *bench) replay(w workload, h *history, draft string) error {
	defer os.RemoveAll(filepath.Join(b.dir, "history"))
	if err := b.register("history", w); err != nil {
		return err
	}
	var report struct{ Replayed, Stricter int }
	for _, args := range [][]string{{"import", h.path}, {"backtest", draft}} {
		c, reply, err := measure(b.writ, b.in("history", append(args, "--json")...)...)
		if err == nil {
			err = json.Unmarshal([]byte(reply), &report)
		}
		if err != nil {
			return err
		}
		h.seconds[args[0]], h.peak[args[0]] = append(h.seconds[args[0]], c.seconds), append(h.peak[args[0]], c.mebibytes)
	}
	if report.Replayed != h.calls || report.Stricter != h.blocked {
		return fmt.Errorf("the backtest stopped %d of %d calls, not %d of %d", report.Stricter, report.Replayed, h.blocked, h.calls)
	}
	h.disk = 0
	return filepath.Walk(filepath.Join(b.dir, "history"), func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			h.disk += info.Size()
		}
		return err
	})
}
