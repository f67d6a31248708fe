// Package simulation runs several workspaces on one faulty log, and holds what they seal and answer to a model.
//
// A seed decides everything but ids, salts and keys. Time is fake, and every goroutine that reaches the log or
// the shelf parks there. The scheduler lets one go on at a time, and waits until all are blocked again.
package simulation

import (
	"flag"
	"fmt"
	"maps"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed")
	seeds     = flag.Uint64("seeds", 300, "how many seeds to run; with 1, its history is printed")
)

// coverageMinSeeds is how many seeds it takes to be sure of everything in expected.
const coverageMinSeeds = 300

func TestMain(m *testing.M) {
	debug.SetGCPercent(1000) // little stays alive, so the default collects all the time
	m.Run()
}

// simulate runs one seed. The world's history and its tally say what happened.
func simulate(t *testing.T, seed uint64) *world {
	var w *world
	from := founding(t, seed)
	synctest.Test(t, func(*testing.T) {
		w = newWorld(seed, from)
		w.run()
	})
	return w
}

func TestSeeds(t *testing.T) {
	total := map[string]int{}
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		if !t.Run(fmt.Sprint(seed), func(t *testing.T) {
			w := simulate(t, seed)
			for what, n := range w.tally {
				total[what] += n
			}
			if *seeds == 1 {
				t.Log("\n" + strings.Join(w.history, "\n"))
			}
			if w.violation != "" {
				t.Fatalf("seed %d: %s\nfor its history: go test ./internal/simulation -run TestSeeds -v -seed %[1]d -seeds 1", seed, w.violation)
			}
		}) {
			return
		}
	}
	for _, what := range slices.Sorted(maps.Keys(total)) {
		t.Logf("%9d %s", total[what], what)
	}
	for _, what := range expected {
		if total[what] == 0 && *seeds >= coverageMinSeeds {
			t.Errorf("in no run: %s", what)
		}
	}
}

func TestASeedGivesOneHistory(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+max(*seeds/15, 1); seed++ {
		once, again := simulate(t, seed), simulate(t, seed)
		for i := range min(len(once.history), len(again.history)) {
			if once.history[i] != again.history[i] {
				t.Fatalf("seed %d, after\n%s\ngives once: %s\n  and then: %s", seed, strings.Join(once.history[max(i-10, 0):i], "\n"), once.history[i], again.history[i])
			}
		}
		if len(once.history) != len(again.history) || !maps.Equal(once.tally, again.tally) {
			t.Fatalf("seed %d gives once %v\nand then %v", seed, once.tally, again.tally)
		}
	}
}

// expected is what must have happened in some run, or else the seeds have passed for want of trouble.
var expected = []string{
	"append: stored", "append: lost the race", "append: lost", "append: late", "append: repeated", "append: stored, and reported as failed",
	"append: sent again, and found", "append: given up",
	"late batch: landed", "late batch: landed after its writer gave up", "late batch: came after another's", "late batch: was there already",
	"read: failed", "read: broke off", "shelf: failed", "shelf: pages ruined", "shelf: snapshot torn", "shelf: snapshot added to",

	"crash: reading", "crash: before an append", "crash: during an append", "crash: after an append", "crash: before an answer", "crash: after an answer",
	"crash: before a checkpoint", "crash: between checkpoint and snapshot", "crash: writing a snapshot", "stop: in good order",
	"start: without a snapshot", "start: from its own snapshot", "start: from another's snapshot", "start: passed over the snapshot", "page: read",

	"clock: forwards", "clock: back", "clock: corrected", "key file: copied",
	"sealed: clock.reset", "sealed: key.rotated", "sealed: policy.ratified anew", "sealed: policy.paused", "sealed: policy.resumed",
	"sealed: api_key.created anew", "sealed: api_key.revoked", "sealed: approved", "sealed: rejected", "sealed: a batch of several requests",
	"read: to fill a counter",

	"verdict: allowed", "verdict: allowed by an approval", "verdict: blocked by the count", "verdict: blocked by the sum", "verdict: blocked by a pause",
	"verdict: escalated", "verdict: joined", "verdict: escalated after its approval was used", "verdict: escalated after its approval expired",
	"verdict: allowed, and fills a limit exactly",

	"answer: fresh", "answer: repeated", "answer: repeated by another gate", "answer: first heard on a retry", "retry: while the first try waits",
	"refusal: unconfirmed", "refusal: storage", "refusal: API key", "refusal: clock", "refusal: signing key", "refusal: conflict",
}

// must is for steps that are not under test.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
