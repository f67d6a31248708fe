package main

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"time"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/schemas"
)

const (
	limitAgents = 10_000
	limitWindow = 1000 * time.Second
)

// A desk decides and counts calls at a steady rate, so that as many leave the window as enter it.
type desk struct {
	set    *evaluator.Set
	memory *evaluator.Memory
	at     evaluator.Context
	calls  []*events.Call
	gap    time.Duration
	next   int
	nanos  series
}

func (b *bench) limit() error {
	fmt.Printf("A limit that %d agents share, with %d calls in its window against 10\n", limitAgents, b.calls)
	for _, kind := range []struct{ name, conditions string }{
		{"a count", `mode: velocity, match_action_types: [tool_0], max_count: 2000000`},
		{"a sum", `mode: sum, tool: tool_0, field: amount, max_sum: 2000000`},
	} {
		var desks [2]*desk
		var bytes [2]float64
		for i, inWindow := range []int{10, b.calls} {
			var err error
			if desks[i], err = newDesk(kind.conditions, inWindow); err != nil {
				return err
			}
			before := liveBytes()
			if counted := desks[i].decide(3 * max(inWindow, limitAgents)); counted != int64(inWindow) {
				return fmt.Errorf("%s has %d calls in its window, not %d", kind.name, counted, inWindow)
			}
			bytes[i] = liveBytes() - before
		}
		for range 2*b.rounds + 1 {
			for _, d := range desks {
				start := time.Now()
				d.decide(b.calls / 5)
				d.nanos = append(d.nanos, float64(time.Since(start).Nanoseconds())/float64(b.calls/5))
			}
		}
		atMost(fmt.Sprintf("%s: time, %.0f ns", kind.name, desks[1].nanos.median()), desks[1].nanos.over(desks[0].nanos), 1.5)
		each := bytes[1] / float64(b.calls)
		fmt.Printf("  %-46s %6.1f     target ≤ 32: %s\n", kind.name+": bytes for a counted call", each, outcome(each <= 32))
	}
	return nil
}

func liveBytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func newDesk(conditions string, inWindow int) (*desk, error) {
	tools, _, err := schemas.Read("tools.json", []byte(withRules(rulesPerTool).schemas()), "")
	if err != nil {
		return nil, err
	}
	registry := schemas.Registry{}
	registry.Put(tools[0])
	mandate := fmt.Sprintf("id: shared\nrules: [{id: all, type: sequence, decision: block, conditions: {%s, window_seconds: %.0f, scope: department}}]", conditions, limitWindow.Seconds())
	policy, _, err := evaluator.Compile("shared.yaml", []byte(mandate), registry)
	if err != nil {
		return nil, err
	}
	d := &desk{set: evaluator.NewSet(policy), gap: limitWindow / time.Duration(inWindow)}
	d.memory, d.at = evaluator.NewMemory(d.set, nil), evaluator.Context{Workspace: "bench", Roster: new(evaluator.Roster)}
	for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(limitAgents) {
		call, err := events.ParseCall(fmt.Appendf(nil, `{"agent":"agent-%d","tool":"tool_0","arguments":{"amount":1}}`, i))
		if err != nil {
			return nil, err
		}
		d.at.Roster.Set(call.AgentID, []string{"all"})
		d.calls = append(d.calls, call)
	}
	return d, nil
}

// decide returns what the last call found in the window, with itself.
func (d *desk) decide(calls int) (counted int64) {
	var made events.DecisionMade
	for range calls {
		call := d.calls[d.next%len(d.calls)]
		d.next, d.at.Time = d.next+1, d.at.Time.Add(d.gap)
		input := d.set.Prepare(call)
		made = d.set.Decide(&input, d.at, d.memory)
		d.memory.Observe(&events.Record{Call: *call, Time: d.at.Time, Decision: made.Decision, WentAhead: made.WentAhead})
		if d.next%64 == 0 { // as the gate does after a batch
			d.memory.Forget(d.at.Time)
		}
	}
	if sum := made.Limits[0].Sum; sum != nil {
		counted, _ = sum.Int()
	}
	return counted + made.Limits[0].Count
}
