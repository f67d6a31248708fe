package charter

import (
	"slices"

	"github.com/writ-ledger/writ/evaluator/internal/contract"
	"github.com/writ-ledger/writ/evaluator/internal/redact"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/value"
)

// Witness returns the evidence of an outcome, which still awaits any judging, given
// its decision's. tools are those that the caller says were run.
func Witness(decided *events.Evidence, action string, o *events.OutcomeRecorded, tools []string) *events.Evidence {
	e := *decided
	if e.Items = nil; e.Operation != ToolCall {
		return &e
	}
	tools = slices.Compact(slices.Sorted(slices.Values(append([]string{action}, tools...))))
	adapter := slices.Contains(e.Required, events.AdapterInvocation) || e.AdapterMode != ""
	for _, itemType := range []string{events.ToolCallEvidence, events.AdapterInvocation} {
		if slices.Contains(e.Required, itemType) || adapter == (itemType == events.AdapterInvocation) {
			e.Items = append(e.Items, events.Item{Type: itemType, DecisionID: o.DecisionID, Tools: tools, Status: o.Status, ResultHash: o.ResultHash})
		}
	}
	return &e
}

// Conclude adds to an outcome's evidence the results of the post hooks, and of the gates on emitting it.
// A hard one of the latter refuses the evidence.
func (r *Reading) Conclude(e *events.Evidence, v *contract.View, held Held) error {
	foreign := slices.ContainsFunc(e.Items, func(item events.Item) bool { return len(item.Tools) > 1 })
	e.CharterHash, e.PolicyRelease, e.Awaits = r.Hash, r.PolicyRelease, false
	lost := redact.Of(r.call.Redaction())
	for _, b := range r.bindings {
		emits := r.operation == ToolCall && b.attaches(Emit, r) || b.Gate == BoundaryOnly && b.attaches(r.operation, r)
		if !emits && (b.Phase != post || !b.attaches(r.operation, r)) {
			continue
		}
		g := r.check(b).finish(v, firstBreach(r.separate(r.holder(), "", held)))
		if b.Gate == BoundaryOnly && foreign {
			g.flaw = "the evidence names a tool inside the adapter, which was not governed"
		} else if r.lacks(b, v, lost) {
			g.flaw, g.lendable = redactedFlaw, false
		}
		item := g.item()
		if g.lendable && e.BreakGlass != "" {
			item.Verdict = events.Bypassed
		} else if g.flaw != "" && b.Enforcement == hard && b.Phase != post {
			return fault.Conflict.Errorf("the constraint %s refuses this outcome: %s", value.Quote(b.ID), g.flaw)
		}
		item.Phase = post
		e.Items = append(e.Items, item)
	}
	return nil
}

func firstBreach(items []events.Item) string {
	if i := slices.IndexFunc(items, func(item events.Item) bool { return item.Verdict == events.Fail }); i >= 0 {
		return items[i].Why
	}
	return ""
}
