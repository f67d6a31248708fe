package charter

import (
	"cmp"
	"slices"

	"github.com/writ-ledger/writ/evaluator/internal/contract"
	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/events"
)

const (
	post = "post"
	hard = "hard"
	soft = "soft"
)

var verdicts = map[string]events.Verdict{hard: events.Block, soft: events.Escalate, "advisory": events.Allow}

type binding struct {
	*Binding
	checks []*rule.Rule // of a hook's contract
}

// Checks returns the constraints of the hook of Bindings[i], if it has one.
func (c *Charter) Checks(i int) []*rule.Rule { return c.bindings[i].checks }

// JudgesLater reports whether b has its say on an outcome or a certificate, and not before a call.
func (b *Binding) JudgesLater() bool { return b.Phase == post || isOwn(b.Attach.Action) }

// attaches reports whether b governs an operation on behalf of the call: its own, or one of Writ's.
func (b *binding) attaches(operation string, r *Reading) bool {
	if b.Attach.Class != "" {
		return operation == ToolCall && r.tool.class == b.Attach.Class
	}
	return b.Attach.Action == operation && (len(b.Attach.Tools) == 0 || slices.Contains(b.Attach.Tools, r.call.ActionType))
}

// A result is a gate's. It has passed if there is no flaw.
type result struct {
	*binding
	flaw     string
	lendable bool // the flaw is only that the agent lacks the tool
}

func (g result) item() events.Item {
	item := events.Item{Type: events.GateResult, ConstraintID: g.ID, Gate: g.Gate + g.Hook, Phase: g.Phase, Enforcement: g.Enforcement, Verdict: events.Fail, Why: g.flaw}
	if g.flaw == "" {
		item.Verdict, item.Why = events.Pass, whyPassed(g.Gate)
	}
	return item
}

func whyPassed(gate string) string {
	switch gate {
	case InRegistry:
		return "the registry covers the call"
	case UnderPrefix:
		return "the resource lies under a registered prefix"
	case Independent:
		return "no actor has held both roles of a pair"
	case NoDirectTool:
		return "the agent may call tools"
	case ValidInput:
		return "the arguments are valid"
	case BoundaryOnly:
		return "the evidence names only the call's own tool"
	}
	return "the contract holds"
}

// check runs a gate that reads only the call. Any other passes here.
func (r *Reading) check(b *binding) result {
	g := result{binding: b}
	switch b.Gate {
	case InRegistry:
		if g.flaw = r.unregistered(); g.flaw == "" && r.operation == ToolCall && !r.covered("tool", r.call.ActionType) {
			g.flaw, g.lendable = "no entry in the registry gives this agent the tool", true
		}
	case UnderPrefix:
		if r.resource.vague {
			g.flaw = "the call names no single resource, or a path that is not absolute"
		} else if !slices.ContainsFunc(r.prefixes, func(e *Entry) bool { return r.resource.is(e.Value) && r.covers(e) }) {
			g.flaw = "the resource lies under no path_prefix that covers this agent"
		}
	case NoDirectTool:
		if len(r.agent.Tools) == 0 {
			g.flaw, g.lendable = "this agent may call no tool directly", true
		}
	case ValidInput:
		g.flaw = r.tool.flaw(r.tree)
	}
	return g
}

// unregistered holds a model to the registry only if it has an entry there.
func (r *Reading) unregistered() string {
	for _, category := range []string{"url", "mcp_endpoint", "model"} {
		given := r.field(category)
		if given != "" && !r.covered(category, given) && (category != "model" || r.entries[[2]string{category, given}] != nil) {
			return "no entry in the registry gives this agent the call's " + category
		}
	}
	return ""
}

func (r *Reading) covered(category, name string) bool {
	return slices.ContainsFunc(r.entries[[2]string{category, name}], r.covers)
}

func (r *Reading) covers(e *Entry) bool {
	switch e.Scope {
	case "tenant":
		return e.ScopeID == r.field("tenant")
	case "session":
		return e.ScopeID == r.call.SessionID
	case "role":
		return e.ScopeID == r.agent.Role
	case "agent":
		return e.ScopeID == r.agent.ID
	}
	return e.Scope == "global"
}

// hook returns the reason of the first constraint that would stop a call, or "".
func (b *binding) hook(v *contract.View) string {
	for _, check := range b.checks {
		if fails, _ := check.Must.Fails(v.Families, v); fails && check.Verdict != events.Allow {
			return check.Reason
		}
	}
	return ""
}

// finish runs what check had to leave. breach is why the actor is not independent, if it is not.
func (g result) finish(v *contract.View, breach string) result {
	if g.Hook != "" {
		g.flaw = g.hook(v)
	} else if g.Gate == Independent {
		g.flaw = cmp.Or(g.flaw, breach)
	}
	return g
}
