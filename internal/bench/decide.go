package main

import (
	"encoding/json"
	"fmt"
	"runtime"
	"testing"
	"time"

	"github.com/cedar-policy/cedar-go"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/schemas"
)

// An engine holds a workload's calls, parsed, and says whether call i is blocked.
type engine struct {
	name   string
	calls  []call
	blocks func(i int) bool
	nanos  series
}

func (b *bench) decide() error {
	var engines []*engine
	for _, rules := range []int{10, 100, 10_000} {
		loaders := []func(workload, *engine) error{loadWrit, loadCedar}
		if rules > 100 { // cedar-go reads every rule, and would take a millisecond a call
			loaders = loaders[:1]
		}
		for _, load := range loaders {
			w := withRules(rules)
			e := &engine{calls: w.calls()}
			if err := load(w, e); err != nil {
				return err
			}
			e.name = fmt.Sprintf("%s, %d rules", e.name, rules)
			for i, c := range e.calls {
				if e.blocks(i) != c.blocked {
					return fmt.Errorf("%s gives another verdict on %s", e.name, c.fields())
				}
			}
			engines = append(engines, e)
		}
	}
	for range 2*b.rounds + 1 {
		for _, e := range engines {
			e.measure(b.spell / 20)
		}
	}

	fmt.Printf("In process, from a parsed call to its verdict (the verdicts agree on %d calls)\n", len(engines[0].calls))
	for _, e := range engines {
		fmt.Printf("  %-46s %6.0f ns\n", e.name, e.nanos.median())
	}
	writ10, cedar10, writ100, cedar100 := engines[0].nanos, engines[1].nanos, engines[2].nanos, engines[3].nanos
	atLeast("Writ's speed over cedar-go's, 10 rules", cedar10.over(writ10), 3)
	atLeast("Writ's speed over cedar-go's, 100 rules", cedar100.over(writ100), 10)
	atMost("Writ's time at 10,000 rules over that at 10", engines[4].nanos.over(writ10), 1.5)
	allocations := testing.AllocsPerRun(1, func() {
		for i, c := range engines[2].calls {
			if !c.blocked {
				engines[2].blocks(i)
			}
		}
	})
	fmt.Printf("  %-46s %6.0f     target 0: %s\n", "Allocations for all the allowed calls", allocations, outcome(allocations == 0))
	return nil
}

func (e *engine) measure(spell time.Duration) {
	runtime.GC()
	decided, start := 0, time.Now()
	for ; time.Since(start) < spell; decided += len(e.calls) {
		for i := range e.calls {
			if e.blocks(i) != e.calls[i].blocked {
				panic(e.name + " changed its verdict")
			}
		}
	}
	e.nanos = append(e.nanos, float64(time.Since(start).Nanoseconds())/float64(decided))
}

func loadWrit(w workload, e *engine) error {
	tools, _, err := schemas.Read("tools.json", []byte(w.schemas()), "")
	if err != nil {
		return err
	}
	registry := schemas.Registry{}
	for _, tool := range tools {
		registry.Put(tool)
	}
	policy, _, err := evaluator.Compile("bench.yaml", []byte(w.mandate()), registry)
	if err != nil {
		return err
	}
	parsed := make([]*events.Call, len(e.calls))
	for i, c := range e.calls {
		if parsed[i], err = events.ParseCall([]byte("{" + c.fields() + "}")); err != nil {
			return err
		}
	}
	set := evaluator.NewSet(policy)
	memory, at := evaluator.NewMemory(set, nil), evaluator.Context{Workspace: "bench", Roster: new(evaluator.Roster)}
	e.name, e.blocks = "Writ", func(i int) bool {
		input := set.Prepare(parsed[i])
		return set.Decide(&input, at, memory).Decision == events.Block
	}
	return nil
}

func loadCedar(w workload, e *engine) error {
	policies, err := cedar.NewPolicySetFromBytes("bench.cedar", []byte(w.cedar()))
	if err != nil {
		return err
	}
	requests := make([]cedar.Request, len(e.calls))
	for i, c := range e.calls {
		requests[i] = cedar.Request{
			Principal: cedar.NewEntityUID("Agent", cedar.String(c.agent)),
			Action:    cedar.NewEntityUID("Action", cedar.String(c.tool)),
			Resource:  cedar.NewEntityUID("Tool", cedar.String(c.tool)),
		}
		if err := json.Unmarshal([]byte(c.arguments), &requests[i].Context); err != nil {
			return err
		}
	}
	entities := cedar.EntityMap{}
	e.name, e.blocks = "cedar-go", func(i int) bool {
		decision, _ := cedar.Authorize(policies, entities, requests[i])
		return decision == cedar.Deny
	}
	return nil
}
