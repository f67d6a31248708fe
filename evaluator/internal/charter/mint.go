package charter

import (
	"slices"

	"github.com/writ-ledger/writ/evaluator/internal/contract"
	"github.com/writ-ledger/writ/evaluator/internal/redact"
	"github.com/writ-ledger/writ/events"
)

// A Review holds the calls of one task to the gates on minting its certificate.
type Review struct {
	*Charter
	gates   []result
	holders []Holder
	seen    map[Holder]bool
}

// Review begins one.
func (c *Charter) Review() *Review {
	r := &Review{Charter: c, seen: map[Holder]bool{}}
	for _, b := range c.bindings {
		if b.Attach.Action == Mint {
			r.gates = append(r.gates, result{binding: b})
		}
	}
	return r
}

// Add takes a call that went ahead. A gate that reads a call passes if it does for each tool call of the task.
func (r *Review) Add(call *events.Record) error {
	tree, err := call.Tree()
	if err != nil {
		return err
	}
	if h := r.HolderOf(call); !r.seen[h] {
		r.seen[h], r.holders = true, append(r.holders, h)
	}
	reading, lost := r.glance(&call.Call, tree), redact.Of(call.Redaction())
	for i, g := range r.gates {
		if reading.operation == ToolCall && g.flaw == "" && g.attaches(Mint, reading) {
			if reading.lacks(g.binding, nil, lost) {
				r.gates[i].flaw = redactedFlaw
			} else if found := reading.check(g.binding); !found.lendable || call.Evidence.BreakGlass == "" {
				r.gates[i].flaw = found.flaw
			}
		}
	}
	return nil
}

// Finish returns the evidence of the gates. v shows a hook the minting as a call.
func (r *Review) Finish(v *contract.View, held Held) (items []events.Item) {
	var duties []events.Item
	if slices.ContainsFunc(r.gates, func(g result) bool { return g.Gate == Independent }) {
		told := map[[4]string]bool{}
		for _, h := range r.holders {
			for _, item := range r.separate(h, "", held) {
				if key := [4]string{item.RuleID, item.Actor, h.Role, item.Verdict}; !told[key] {
					told[key], duties = true, append(duties, item)
				}
			}
		}
		if len(duties) == 0 {
			duties = []events.Item{{Type: events.SoDCheck, Verdict: events.Pass, Why: "no rule applies"}}
		}
	}
	for _, g := range r.gates {
		items = append(items, g.finish(v, firstBreach(duties)).item())
	}
	return append(items, duties...)
}

// Requires returns the types of evidence that must occur in a task, or in the minting of its certificate.
func (r *Review) Requires() []string {
	types := slices.Clone(r.Evidence)
	for _, g := range r.gates {
		types = append(types, g.Evidence...)
	}
	slices.Sort(types)
	return slices.Compact(types)
}
