package charter

import (
	"slices"

	"github.com/writ-ledger/writ/evaluator/internal/contract"
	"github.com/writ-ledger/writ/evaluator/internal/redact"
	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/value"
)

const redactedFlaw = "the call was redacted, and has lost what this check needs"

func losesResource(lost *redact.Loss) bool {
	return lost.TouchesField("resource") || lost.TouchesKey(func(key string) bool { return key == "path" || key == "file_path" || key == "cwd" })
}

// gateLacks reports whether a gate, as opposed to a hook, could need what is lost.
func (b *binding) gateLacks(lost *redact.Loss) bool {
	return b.Gate == ValidInput || b.Gate == UnderPrefix && losesResource(lost) || b.Gate == InRegistry && lost.TouchesField("url", "mcp_endpoint")
}

// lacks reports whether b needs what a stored call has lost. v is nil if no hook is to see the call.
func (r *Reading) lacks(b *binding, v *contract.View, lost *redact.Loss) bool {
	switch {
	case lost == nil:
		return false
	case b.Gate == ValidInput && r.tool.schema == nil:
		return lost.Touches(value.Path{{Key: "arguments"}})
	case b.Hook != "" && v != nil:
		factless := v.LacksFacts(lost)
		return slices.ContainsFunc(b.checks, func(check *rule.Rule) bool {
			return v.Lacks(check.Must, lost) || factless && contract.ReadsFacts(check.Must)
		})
	}
	return b.gateLacks(lost)
}

// Lacks reports whether Judge needs what a stored call has lost.
func (r *Reading) Lacks(v *contract.View, lost *redact.Loss) bool {
	return r.namesResources() && losesResource(lost) || slices.ContainsFunc(r.gates, func(g result) bool { return r.lacks(g.binding, v, lost) })
}

// Blinded says which constraint is judged on stored calls, and could not be after that loss; or "".
func (c *Charter) Blinded(lost *redact.Loss) string {
	for _, b := range c.bindings {
		hookLacks := b.Attach.Action != Mint && slices.ContainsFunc(b.checks, func(check *rule.Rule) bool { return contract.MayLack(check.Must, lost) })
		if b.JudgesLater() && (hookLacks || b.gateLacks(lost)) {
			return "the constraint " + value.Quote(b.ID) + " needs it after the call, when only the stored call is left"
		}
	}
	return ""
}

// Conceal takes the delegatee out of the evidence, if it may have been read from what is not stored.
func Conceal(e *events.Evidence, lost *redact.Loss) {
	for i := range e.Items {
		if e.Items[i].Type == events.Delegation && (lost.TouchesField("resource") || lost.TouchesKey(func(key string) bool { return slices.Contains(delegateeKeys, key) })) {
			e.Items[i].To = ""
		}
	}
}
