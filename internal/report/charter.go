package report

import "github.com/writ-ledger/writ/internal/value"

func isCharter(source data) bool { return source.Get("charter_dsl") != nil }

func (r *reader) charter(c *object) {
	for _, key := range [...]string{"charter_dsl", "kind", "charter_id"} {
		c.take(key, value.String)
	}
	r.each(c.children("agents"), func(a *object) (html, html, html) {
		return "Agent " + r.name(a, "agent_id"), join("; ", r.phrase("Has the role {}", a, "role"), r.phrase("the tools {}", a, "allowed_tools"),
			r.phrase("the operations {}", a, "allowed_operations"), r.phrase("the models {}", a, "allowed_models")), ""
	})

	permissions := c.child("permission_policy")
	r.each(permissions.children("allow"), r.permission(tag("allow", "Permit")))
	r.each(permissions.children("deny"), r.permission(tag("block", "Deny")))
	r.term("Permissions", when(permissions.is("default", "deny"), "What no rule permits is denied")+small(r.rest(permissions, 0)))

	duties := c.child("sod_policy")
	active := data{duties.v}.flag("active")
	r.each(duties.children("rules"), func(rule *object) (html, html, html) {
		return r.name(rule, "rule_id") + small(r.words(rule, "because")),
			join(" ", r.phrase("One actor who would hold both of the roles {}", rule, "roles"), r.phrase("in the scope {}", rule, "scope")), either(active, tag("block", "Deny"), tag("plain", "Not active"))
	})
	r.term("Separation of duties", when(duties.take("active", value.Bool) != nil, either(active, "Active", "Not active"))+small(r.rest(duties, 0)))

	gates := c.children("gate_bindings")
	r.term("Gates", when(len(gates) > 0, "A hard gate blocks a call, a soft one escalates it, and an advisory one leaves a note. One that is judged afterwards bears on the task’s certificate."))
	r.each(gates, func(gate *object) (html, html, html) {
		return r.name(gate, "constraint_id") + small(r.words(gate, "description")), r.gate(gate), r.enforcement(gate)
	})

	glass := c.child("break_glass")
	lends := join(" ", r.phrase("Lends {}", glass, "temporary_grants"), r.seconds("for {}", glass, "expires_after_seconds"), r.phrase("once the role {} opens it", glass, "approver_role"))
	r.term("Break-glass", when(glass.v != nil && !(data{glass.v}).flag("enabled"), "<b>Not enabled.</b> ")+lends+small(r.rest(glass, 0)))
}

func (r *reader) permission(effect html) func(*object) (html, html, html) {
	return func(rule *object) (html, html, html) {
		return r.name(rule, "rule_id") + small(r.words(rule, "because")), join(" ", r.phrase("The operation {}", rule, "action"), r.phrase("of {}", rule, "tools"),
			r.phrase("on {}", rule, "resources"), r.phrase("by the roles {}", rule, "roles"), r.phrase("with the evidence {}", rule, "requires_evidence")), effect
	}
}

func (r *reader) gate(gate *object) html {
	contract := gate.child("contract")
	checks, details := []html{r.show(gate, "gate_id")}, []html{r.words(contract, "description")}
	for _, c := range contract.children("constraints") {
		if r.spent() {
			break
		}
		r.charge(" or ")
		checks, details = append(checks, r.show(c, "rule")), append(details, r.words(c, "reason"), r.rest(c, 0))
	}
	return "A call that fails " + join(" or ", checks...) + small(join(" · ", append(details, r.rest(contract, 0))...))
}

// enforcement names no verdict, since a gate on an outcome or a certificate gives none.
func (r *reader) enforcement(gate *object) html {
	switch {
	case gate.is("enforcement", "hard"):
		return tag("block", "Hard gate")
	case gate.is("enforcement", "soft"):
		return tag("escalate", "Soft gate")
	case gate.is("enforcement", "advisory"):
		return tag("plain", "Advisory")
	}
	return r.show(gate, "enforcement")
}
