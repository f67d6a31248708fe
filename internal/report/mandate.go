package report

import (
	"cmp"

	"github.com/writ-ledger/writ/internal/value"
)

func (r *reader) mandate(m *object) {
	m.take("id", value.String)
	m.take("description", value.String)
	m.is("mode", "shadow")
	r.term("Governs", cmp.Or(join(" and ", r.phrase("the agents {}", m, "agents"), r.phrase("the departments {}", m, "departments")), "every agent"))
	r.each(m.children("rules"), func(rule *object) (html, html, html) {
		return r.name(rule, "id") + small(r.words(rule, "reason")), r.trigger(rule), r.effect(rule, "decision")
	})
	var packs []html
	for _, pack := range m.children("packs") {
		if r.spent() {
			break
		}
		name := r.show(pack, "name")
		for _, contract := range pack.children("contracts") {
			r.contract(contract)
		}
		packs = append(packs, join(r.charge("; "), name, r.rest(pack, 0)))
	}
	r.term("Packs of contracts", join(", ", packs...))
}

func (r *reader) name(o *object, key string) html {
	if v := o.take(key, value.String); v != nil {
		return h("<b>{}</b>", r.text(v.Text))
	}
	return ""
}

func (r *reader) effect(o *object, key string) html {
	switch {
	case o.is(key, "block"):
		return tag("block", "Block")
	case o.is(key, "escalate"):
		return tag("escalate", "Escalate")
	case o.is(key, "allow"):
		return tag("plain", "Note only")
	}
	return r.show(o, key)
}

// contract gives the contract a row, and one to each constraint.
func (r *reader) contract(contract *object) {
	constraints := contract.children("constraints")
	r.each([]*object{contract}, func(c *object) (html, html, html) {
		return "Contract " + r.name(c, "id"), r.words(c, "description") + small(r.phrase("Only when {}", c, "applies_when")), ""
	})
	r.each(constraints, func(c *object) (html, html, html) {
		return "↳ " + r.name(c, "id") + small(r.words(c, "reason")), r.phrase("A call that does not meet {}", c, "rule"), r.effect(c, "on_fail")
	})
}

// trigger says which calls fire a rule.
func (r *reader) trigger(rule *object) html {
	call := join(" ", "A call", r.phrase("of {}", rule, "tool"), r.phrase(either(rule.v.Get("tool") != nil, "and of {}", "of {}"), rule, "action_types"))
	c := rule.child("conditions")
	var what html
	switch {
	case rule.is("type", "action_type"):
	case rule.is("type", "argument"), rule.is("type", "metadata"):
		return join(" ", call, when(c.v != nil, "where "+r.condition(c, 0)))
	case rule.is("type", "sequence"):
		what = r.sequence(c)
	case rule.is("type", "content_pattern"):
		what = r.phrase("whose content matches one of {}", c, "patterns")
	case rule.is("type", "semantic"):
		what = join(" ", r.phrase("in which a model finds a violation of {}", c, "semantic_rule"), r.phrase("with a confidence of at least {}", c, "min_confidence"),
			r.phrase("(without its answer: {})", c, "on_unavailable"))
	case rule.is("type", "temporal"):
		what = join(" ", join(" or ", r.phrase("in the hours that begin at {}", c, "blocked_hours"), r.weekdays(c)), r.phrase("in the time zone {}", c, "timezone"))
	}
	return join(" ", call, what) + small(r.rest(c, 0))
}

func (r *reader) weekdays(c *object) html {
	names := [...]html{"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"}
	days := c.v.Get("blocked_days")
	if !days.Is(value.List) || len(days.Items) > len(names) {
		return ""
	}
	var said []html
	for i := range days.Items {
		n, _ := whole(&days.Items[i])
		if n < 1 || n > int64(len(names)) {
			return ""
		}
		said = append(said, names[n-1])
	}
	c.take("blocked_days", value.List)
	return when(len(said) > 0, "on a "+join(" or ", said...))
}

func (r *reader) condition(c *object, level int) (said html) {
	if r.tooDeep(level) {
		return "…"
	}
	if group := c.children("rules"); group != nil {
		var parts []html
		for _, member := range group {
			if r.spent() {
				parts = append(parts, "…")
				break
			}
			r.charge(" <b>and</b> ()")
			parts = append(parts, r.condition(member, level+1))
		}
		c.is("operator", "AND")
		if said = join(either(c.is("operator", "OR"), " <b>or</b> ", " <b>and</b> "), parts...); level > 0 && len(parts) > 1 {
			said = "(" + said + ")"
		}
	} else {
		operator := data{c.v}.raw("operator")
		between := either(operator == "between" || operator == "not_between", " and ", ", ")
		said = join(" ", r.show(c, "field"), r.operator(c), r.series(c, "value", between), r.show(c, "currency"))
	}
	rest := r.rest(c, level)
	return join(" ", said, when(rest != "", "("+rest+")"))
}

func (r *reader) operator(c *object) html {
	for _, known := range [...][2]string{
		{"==", "is"}, {"!=", "is not"}, {">", "is over"}, {">=", "is at least"}, {"<", "is under"}, {"<=", "is at most"},
		{"in", "is one of"}, {"not_in", "is none of"}, {"between", "is between"}, {"not_between", "is not between"},
		{"not_contains", "does not contain"}, {"not_exists", "does not exist"}, {"length_gt", "is longer than"}, {"length_lt", "is shorter than"},
	} {
		if c.is("operator", known[0]) {
			return r.charge(html(known[1]))
		}
	}
	if v := c.take("operator", value.String); v != nil {
		return r.key(v.Text)
	}
	return ""
}

func (r *reader) sequence(c *object) html {
	var what html
	switch {
	case c.is("mode", "velocity"):
		what = join(" ", r.phrase("that makes more than {} calls", c, "max_count"), r.phrase("of {}", c, "match_action_types"))
	case c.is("mode", "sum"):
		what = join(" ", r.phrase("that takes the sum of {}", c, "field"), r.phrase("in calls of {}", c, "tool"), r.phrase("over {}", c, "max_sum"), r.show(c, "currency"))
	case c.is("mode", "ordered"):
		what = "that completes the sequence " + r.series(c, "steps", ", then ")
	default:
		return ""
	}
	return join(" ", what, r.seconds("within {}", c, "window_seconds"), r.phrase("in one calendar {}", c, "period"), cmp.Or(r.phrase("per {}", c, "scope"), "per agent"))
}
