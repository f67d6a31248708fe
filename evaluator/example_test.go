package evaluator_test

import (
	"fmt"
	"log"
	"time"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
)

// Deciding in process keeps no record, and shares its limits with nobody.
func Example() {
	policy, _, err := evaluator.Compile("desk.yaml", []byte(`
id: desk
rules:
  - id: pace
    type: sequence
    decision: block
    conditions: {mode: velocity, match_action_types: [refund], max_count: 2, window_seconds: 60, scope: workspace}
`), nil)
	if err != nil {
		log.Fatal(err)
	}
	set := evaluator.NewSet(policy)
	memory := evaluator.NewMemory(set, nil)

	for _, agent := range []string{"till", "kiosk", "till"} {
		call, err := events.ParseCall(fmt.Appendf(nil, `{"agent": %q, "tool": "refund", "arguments": {"amount": 20}}`, agent))
		if err != nil {
			log.Fatal(err)
		}
		input, now := set.Prepare(call), events.TimeOf(time.Now())
		d := set.Decide(&input, evaluator.Context{Time: now}, memory)
		memory.Observe(&events.Record{Call: *call, Time: now, Decision: d.Decision, WentAhead: d.WentAhead})
		fmt.Println(agent, d.Decision)
	}
	// Output:
	// till allow
	// kiosk allow
	// till block
}
