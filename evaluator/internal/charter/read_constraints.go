package charter

import (
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/value"
)

func (r *fileReader) constraints(list *value.Value) {
	if list.Is(value.List) && len(list.Items) == 0 {
		r.Errorf(list, "no_constraints", "constraints is empty: a charter binds at least one gate or hook, such as %s", InRegistry)
	}
	for _, v := range r.items(list) {
		if r.mapping(v, "a constraint", "incomplete_constraint", "constraint_id description manager_surface enforcement attach evidence", "gate_id hook_name hook_phase") {
			r.form.Bindings = append(r.form.Bindings, r.constraint(v))
		}
	}
}

func (r *fileReader) constraint(v *value.Value) Binding {
	gate, hook, phase := v.Get("gate_id"), v.Get("hook_name"), v.Get("hook_phase")
	b := Binding{
		ID:          r.ruleID(v.Get("constraint_id"), "duplicate_constraint"),
		Description: r.prose(v.Get("description")),
		Gate:        r.word(gate, "unknown_gate", gateWords...),
		Hook:        r.name(hook),
		Phase:       r.word(phase, "bad_phase", "pre", "post"),
		Surface:     r.word(v.Get("manager_surface"), "bad_surface", "ActionManager", "MessageManager", "iModelManager", "DataLogger"),
		Enforcement: r.word(v.Get("enforcement"), "bad_enforcement", "hard", "soft", "advisory"),
		Attach:      r.attach(v.Get("attach")),
	}
	switch {
	case gate != nil && hook != nil:
		r.Errorf(hook, "gate_and_hook", "a constraint has gate_id or hook_name, not both: give the hook %s one of its own", hook.Show())
	case gate == nil && hook == nil:
		r.Errorf(v, "no_binding", "the constraint %s checks nothing: it needs gate_id, or hook_name with hook_phase", value.Quote(b.ID))
	case gate != nil && phase != nil:
		r.Errorf(phase, "phase_without_hook", "hook_phase goes with hook_name, and %s is a gate", gate.Show())
	case hook != nil && phase == nil:
		r.Errorf(hook, "hook_without_phase", "the hook %s needs hook_phase: pre or post", hook.Show())
	case b.Phase == "post" && b.Attach.Action == Mint:
		r.Errorf(phase, "post_hook_on_mint", "a post hook is judged on an outcome, and %s has none: use pre", Mint)
	}
	if b.Hook != "" && gate == nil {
		b.Contract = r.contractOf(hook, b.Phase != "pre")
	}
	action := b.Attach.Action
	if b.Attach.Level == "class" {
		action = ToolCall
	}
	if evidence := v.Get("evidence"); r.mapping(evidence, "a constraint's evidence", "incomplete_constraint", "required", "") {
		b.Evidence = r.evidence(evidence.Get("required"), action)
	}
	return b
}

func (r *fileReader) attach(v *value.Value) Attach {
	if !r.mapping(v, "attach", "incomplete_constraint", "level", "tool_class action tools") {
		return Attach{}
	}
	a := Attach{
		Level:  r.word(v.Get("level"), "bad_level", "class", "action"),
		Class:  r.word(v.Get("tool_class"), "unknown_class", ExternalEffect, ReadOnly),
		Action: r.name(v.Get("action")),
		Tools:  r.each(v.Get("tools"), r.tool),
	}
	var strays []string
	switch a.Level {
	case "class":
		if strays = []string{"action", "tools"}; v.Get("tool_class") == nil {
			r.Errorf(v, "class_without_tool_class", "level: class needs tool_class: %s or %s", ExternalEffect, ReadOnly)
		}
	case "action":
		if strays = []string{"tool_class"}; v.Get("action") == nil {
			r.Errorf(v, "level_without_action", "level: action needs action, such as %s", ToolCall)
		} else if r.actions.lacks(a.Action) {
			r.Errorf(v.Get("action"), "unknown_action", "the constraint would judge no call, since no agent has the operation %s%s", value.Quote(a.Action), r.actions.suggest(a.Action))
		}
	}
	for _, key := range strays {
		if stray := v.Get(key); stray != nil {
			r.Errorf(stray, "mixed_attach", "%s does not go with level: %s", key, a.Level)
		}
	}
	return a
}

// evidence reads the types that each call with that action must have, or with "" those that a task must.
func (r *fileReader) evidence(list *value.Value, action string) []string {
	return r.each(list, func(v *value.Value) string {
		kind := r.word(v, "unknown_evidence", evidenceWords...)
		if only := evidenceOnlyOf(kind, action); only != "" && r.actions[action] {
			r.Errorf(v, "impossible_evidence", "%s never has %s, which is only of %s: no certificate could be minted", action, kind, only)
		} else if kind == events.BreakGlassEvidence && action != "" && r.noGlass {
			r.Errorf(v, "impossible_evidence", "no call has %s, since break_glass is not enabled: no certificate could be minted", kind)
		}
		return kind
	})
}

// evidenceOnlyOf says what has evidence of that kind, if a call with that action cannot.
func evidenceOnlyOf(kind, action string) string {
	switch {
	case action == "" || action == Mint: // which stands for the whole task
	case kind == events.TaskCertificate:
		return "a whole task"
	case kind == events.Delegation && action != Delegate:
		return Delegate
	case action == ToolCall || action == Emit:
	case kind == events.ToolCallEvidence || kind == events.AdapterInvocation || kind == events.BreakGlassEvidence:
		return ToolCall
	}
	return ""
}
