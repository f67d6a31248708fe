package charter

import (
	"cmp"
	"slices"

	"github.com/writ-ledger/writ/evaluator/internal/contract"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/value"
)

const (
	modelID      = OwnPrefix + "model"
	toolsID      = OwnPrefix + "allowed_tools"
	operationsID = OwnPrefix + "allowed_operations"
	defaultID    = OwnPrefix + "default_deny"
)

// A Reading is a call with all that a charter can make of it without state.
type Reading struct {
	*Charter
	agent     *Agent
	call      *events.Call
	tree      *value.Value
	tool      *tool
	operation string
	resource  resource

	stops      []stop
	permission string
	required   []string
	gates      []result
	awaits     bool // a constraint is judged on the outcome
}

type stop struct {
	id, reason string
	lendable   bool // break-glass lifts it
}

func textOf(call *value.Value, key string) string {
	if v := call.Get(key); v.Is(value.String) {
		return v.Text
	}
	return ""
}

func isOwn(operation string) bool { return operation == Mint || operation == Emit }

func (r *Reading) field(key string) string { return textOf(r.tree, key) }

func (r *Reading) stop(id, reason string, lendable bool) {
	r.stops = append(r.stops, stop{id, reason, lendable})
}

func (c *Charter) glance(call *events.Call, tree *value.Value) *Reading {
	r := &Reading{Charter: c, agent: cmp.Or(c.agents[call.AgentID], &Agent{ID: call.AgentID}), call: call, tree: tree, tool: c.toolNamed(call.ActionType), resource: resourceOf(tree)}
	r.operation = cmp.Or(r.field("operation"), ToolCall)
	return r
}

// Prepare reads a call of an agent that the charter governs.
func (c *Charter) Prepare(call *events.Call, tree *value.Value) *Reading {
	r := c.glance(call, tree)
	if !isOwn(r.operation) {
		r.admit()
		r.permit()
	} else if call.ActionType != r.operation { // or a tool could be called under that name, past all permissions
		r.stop(operationsID, "a call that asks about "+r.operation+" must have that as its action_type", false)
	}
	for _, b := range c.bindings {
		if attaches := b.attaches(r.operation, r); attaches || r.operation == ToolCall && b.attaches(Emit, r) {
			if !isOwn(r.operation) { // a call that only asks about one leaves no evidence of the task
				r.required = append(r.required, b.Evidence...)
			}
			if attaches && b.Phase != post {
				r.gates = append(r.gates, r.check(b))
			} else {
				r.awaits = true
			}
		}
	}
	return r
}

// admit holds the call to what its agent is allowed, whatever the permissions say.
func (r *Reading) admit() {
	if model := r.field("model"); model == "" {
		r.stop(modelID, "the call does not name its model", false)
	} else if !slices.Contains(r.agent.Models, model) {
		r.stop(modelID, "the model is not among this agent's allowed_models", false)
	}
	isTool := r.operation == ToolCall
	if (isTool || r.call.ActionType != r.operation) && !slices.Contains(r.agent.Tools, r.call.ActionType) {
		r.stop(toolsID, "the tool is not among this agent's allowed_tools", true)
	}
	if !isTool && !slices.Contains(r.agent.Operations, r.operation) {
		r.stop(operationsID, "the operation is not among this agent's allowed_operations", false)
	}
}

// Task returns the call's, or "".
func (r *Reading) Task() string { return r.field("task_id") }

func (r *Reading) holder() Holder {
	return Holder{r.agent.Role, r.field(r.agent.ActorKey()), r.call.SessionID, r.Task()}
}

// A Grant is break-glass that is open for a call's agent and task.
type Grant struct {
	ID        string
	CharterID string
	Tools     []string
}

// lends reports whether the grant gives the call its tool. The charter as it is now must agree.
func (r *Reading) lends(g *Grant) bool {
	b, tool := r.BreakGlass, r.call.ActionType
	return g != nil && g.CharterID == r.CharterID && r.operation == ToolCall && b != nil && b.Enabled && slices.Contains(b.Tools, tool) && slices.Contains(g.Tools, tool)
}

// Judge tells find of each finding, and returns the evidence. v is needed only if the charter has a hook.
func (r *Reading) Judge(v *contract.View, held Held, grant *Grant, find func(id string, verdict events.Verdict, reason string)) *events.Evidence {
	h, lent := r.holder(), r.lends(grant)
	e := &events.Evidence{
		CharterID: r.CharterID, CharterHash: r.Hash, PolicyRelease: r.PolicyRelease, Role: h.Role, Operation: r.operation,
		Actor: h.Actor, TaskID: h.Task, FlowID: r.field("flow_id"), AdapterMode: r.field("adapter_mode"), Permission: r.permission, Required: slices.Clone(r.required), Awaits: r.awaits,
	}
	if isOwn(r.operation) {
		e.TaskID, e.Awaits = "", false
	}
	for _, s := range r.stops {
		if s.lendable && lent {
			e.BreakGlass = grant.ID
		} else {
			find(s.id, events.Block, s.reason)
		}
	}
	var duties []events.Item
	if !isOwn(r.operation) {
		duties = r.separate(h, r.agent.ActorKey(), held)
	}
	breach := ""
	for _, item := range duties {
		if item.Verdict == events.Fail {
			breach = cmp.Or(breach, item.Why)
			find(item.RuleID, events.Block, item.Why)
		}
	}
	for _, g := range r.gates {
		g = g.finish(v, breach)
		item := g.item()
		if g.lendable && lent {
			item.Verdict, e.BreakGlass = events.Bypassed, grant.ID
		} else if g.flaw != "" {
			find(g.ID, verdicts[g.Enforcement], g.flaw)
		}
		e.Items = append(e.Items, item)
	}
	e.Items = append(e.Items, duties...)
	r.complete(e)
	return e
}

// complete adds the evidence that is no check, and says so where a required check had nothing to look at.
func (r *Reading) complete(e *events.Evidence) {
	if e.BreakGlass != "" {
		e.Required = append(e.Required, r.BreakGlass.Evidence...)
		e.Items = append(e.Items, events.Item{Type: events.BreakGlassEvidence, GrantID: e.BreakGlass, TaskID: e.TaskID})
	}
	if r.operation == Delegate {
		e.Items = append(e.Items, events.Item{Type: events.Delegation, From: r.agent.ID, To: r.delegatee(), TaskID: e.TaskID})
	}
	slices.Sort(e.Required)
	e.Required = slices.Compact(e.Required)
	lacks := func(itemType string) bool {
		return !e.Has(itemType) && (slices.Contains(e.Required, itemType) || slices.Contains(r.Evidence, itemType))
	}
	if lacks(events.SoDCheck) {
		e.Items = append(e.Items, events.Item{Type: events.SoDCheck, Actor: e.Actor, Roles: []string{e.Role}, Verdict: events.Pass, Why: "no rule applies"})
	}
	if lacks(events.GateResult) {
		e.Items = append(e.Items, events.Item{Type: events.GateResult, Verdict: events.Pass, Why: "no gate is attached"})
	}
}

var delegateeKeys = []string{"to", "delegate_to", "agent_id", "role"}

// delegatee is sealed only if it is one of the charter's own words.
func (r *Reading) delegatee() string {
	var names []string
	for _, key := range delegateeKeys {
		names = append(names, textOf(value.Arguments(r.tree), key))
	}
	for _, name := range append(names, r.field("resource")) {
		if r.agents[name] != nil || slices.ContainsFunc(r.Agents, func(a Agent) bool { return a.Role == name }) {
			return name
		}
	}
	return ""
}
