package charter

import (
	"slices"
	"strings"
	"unicode"

	"github.com/writ-ledger/writ/internal/value"
)

func (r *fileReader) duties(v *value.Value) {
	if !r.mapping(v, "sod", "incomplete_sod", "active rules", "") {
		return
	}
	active := v.Get("active")
	if r.form.Duties.Active = r.flag(active); active.Is(value.Bool) && !r.form.Duties.Active && r.status == "accepted" {
		r.Errorf(active, "sod_inactive", "an accepted charter cannot have active: false; with no duties to keep apart, write active: true and rules: []")
	}
	for _, rule := range r.items(v.Get("rules")) {
		r.mapping(rule, "a rule of sod", "incomplete_sod_rule", "rule_id conflict_type roles scope because", "")
		r.form.Duties.Rules = append(r.form.Duties.Rules, Pair{
			ID:      r.ruleID(rule.Get("rule_id"), "duplicate_rule"),
			Type:    r.word(rule.Get("conflict_type"), "bad_conflict_type", conflictWords...),
			Roles:   r.twoRoles(rule.Get("roles")),
			Scope:   r.word(rule.Get("scope"), "bad_sod_scope", "session", "task", "global"),
			Because: r.prose(rule.Get("because")),
		})
	}
}

func (r *fileReader) twoRoles(list *value.Value) []string {
	whole := list.Is(value.List)
	roles := r.each(list, func(v *value.Value) string {
		role := r.role(v)
		whole = whole && role != ""
		return role
	})
	if whole && len(roles) != 2 {
		r.Errorf(list, "sod_roles", "a rule of sod keeps exactly two different roles apart, and this has %d: %s", len(roles), value.Quote(strings.Join(roles, ", ")))
	}
	return roles
}

func (r *fileReader) permissions(v *value.Value) {
	if !r.mapping(v, "permissions", "incomplete_permissions", "default resolution allow deny", "") {
		return
	}
	p := &r.form.Permissions
	p.Default = r.word(v.Get("default"), "default_not_deny", "deny")
	if resolution := v.Get("resolution"); r.mapping(resolution, "resolution", "incomplete_permissions", "specificity_order tie", "") {
		p.Resolution = Resolution{Order: rankWords, Tie: r.word(resolution.Get("tie"), "tie_not_deny", "deny")}
		r.checkOrder(resolution.Get("specificity_order"))
	}
	r.allowNodes = r.items(v.Get("allow"))
	for _, rule := range r.allowNodes {
		p.Allow = append(p.Allow, r.permission(rule))
	}
	for _, rule := range r.items(v.Get("deny")) {
		p.Deny = append(p.Deny, r.permission(rule))
	}
}

func (r *fileReader) checkOrder(list *value.Value) {
	var order []string
	for _, v := range r.items(list) {
		order = append(order, strings.TrimSpace(v.Text))
	}
	if list.Is(value.List) && !slices.EqualFunc(order, rankWords, strings.EqualFold) {
		r.Errorf(list, "bad_specificity_order", "specificity_order must be [%s], not %s", strings.Join(rankWords, ", "), value.Quote(strings.Join(order, ", ")))
	}
}

func (r *fileReader) permission(v *value.Value) Permission {
	r.mapping(v, "a permission", "incomplete_permission", "rule_id scope action because", "roles tools resources requires_evidence")
	action := r.name(v.Get("action"))
	// A deny may name an operation that no agent has, so nothing else would show that it denies nothing.
	for _, known := range knownActions {
		if r.actions.lacks(action) && strings.EqualFold(lettersOf(action), lettersOf(known)) {
			r.Errorf(v.Get("action"), "unknown_action", "no agent has the operation %s; did you mean %q?", value.Quote(action), known)
		}
	}
	return Permission{
		ID:        r.ruleID(v.Get("rule_id"), "duplicate_rule"),
		Scope:     r.word(v.Get("scope"), "bad_permission_scope", rankWords...),
		Roles:     r.each(v.Get("roles"), r.role),
		Action:    action,
		Tools:     r.each(v.Get("tools"), r.tool),
		Resources: r.each(v.Get("resources"), r.resource),
		Evidence:  r.evidence(v.Get("requires_evidence"), action),
		Because:   r.prose(v.Get("because")),
	}
}

func lettersOf(name string) string {
	return strings.Join(strings.FieldsFunc(name, func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) }), "")
}
