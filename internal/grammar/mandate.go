package grammar

import (
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/operators"
	"github.com/writ-ledger/writ/internal/value"
)

func mandateFile() object { return with(ref("file"), object{"definitions": mandateDefinitions()}) }

var (
	verdict   = choice("block", "escalate", "allow")
	onMissing = about("What a missing argument is. By default it is a violation, which makes its comparison match", choice("violation", "ignore"))
	timezone  = about("An IANA zone, such as Europe/Berlin. The default is UTC", text)
	amount    = object{
		"field":          about("The argument's path, such as customer.email or items[].quantity", text),
		"currency":       about("The currency that the amount must be in. Nothing is converted", object{}),
		"currency_field": about("Where the call's currency is. By default, the argument currency beside the amount", object{}),
		"on_missing":     onMissing,
	}
)

func mandateDefinitions() object {
	seconds, mapping := whole(1, limit.EscalationMaxSeconds), typed("object", "null")
	inPlace := closed(object{"name": name, "contracts": list(ref("contract"))}, "name", "contracts")
	return object{
		// A file may also hold one bare rule, or a list of rules.
		"file": object{
			"if": typed("array"), "then": list(ref("rule")),
			"else": object{"if": needs("type"), "then": ref("rule"), "else": ref("mandate")},
		},
		"mandate": closed(object{
			"id":                about("Ratifying the same id again makes its next version", name),
			"description":       about("Text for people", text),
			"agents":            about("The agents that it governs. With no agents and no departments, it governs all", names),
			"departments":       about("The departments whose members it governs", names),
			"status":            about("Anything but active blocks every call that it governs", with(typed("string", "number", "boolean"), object{"default": "active"})),
			"mode":              about("A shadow version changes no verdict", choice("enforce", "shadow")),
			"unknown_agent":     about("The verdict for an agent that no admin has set", choice("allow", "block")),
			"escalate_fallback": about("What an escalation becomes where nobody can be asked", choice("deny", "allow")),
			"escalation": closed(object{
				"resolve_within_seconds": about("How long an escalation waits for a person", seconds),
				"use_within_seconds":     about("How long an approval waits for the resend", seconds),
			}),
			"redact": about("Paths of arguments that are judged, and then not stored, such as card.number or items[].iban", either(text, with(list(text), object{"maxItems": limit.RedactMaxPaths}))),
			"rules":  list(ref("rule")),

			"packs":        about("The packs of contracts that it loads: baseline, session, or a folder in packs/ beside it", either(typed("string", "null"), list(either(name, inPlace)))),
			"limits":       about("What contracts read as mandate.limits", mapping),
			"ceilings":     about("What contracts read as mandate.ceilings", mapping),
			"case":         about("What contracts read as case, unless an admin has put something else for the agent session", mapping),
			"tools":        about("More families for tools, by name. * stands for any text", with(mapping, object{"additionalProperties": families})),
			"unknown_tool": about("The verdict for a tool with no family, and no schema as of the ratification", verdict),
		}, "id"),
		"contract":  contract(),
		"rule":      rule(),
		"condition": condition(),
		"sequence":  sequence(),
	}
}

func rule() object {
	common := object{
		"id":           about("By default the type and the position, such as argument-1", name),
		"type":         choice("argument", "metadata", "action_type", "sequence", "content_pattern", "temporal", "semantic"),
		"decision":     about("The verdict when the rule fires", verdict),
		"reason":       about("Your words for the finding", text),
		"action_types": about("Narrows the rule to these tools. * stands for any text", names),
	}
	conditional := with(common, object{"tool": about("The tool whose calls it judges", name), "conditions": ref("condition"), "on_missing": onMissing})
	// These keys may stand on the rule, or in its conditions.
	loose := func(own object) object { return closed(with(with(common, own), object{"conditions": closed(own)})) }
	days := []string{"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"}
	day := either(whole(1, 7), with(anyCase(append([]string{"mon", "tue", "wed", "thu", "fri", "sat", "sun", "1", "2", "3", "4", "5", "6", "7"}, days...)...), object{"examples": days}))
	return object{
		"type": "object", "properties": common, "required": []string{"type", "decision"},
		"allOf": []object{
			when("type", closed(conditional, "tool", "conditions"), "argument"),
			when("type", closed(conditional, "conditions"), "metadata"),
			when("type", closed(common, "action_types"), "action_type"),
			when("type", closed(with(common, object{"conditions": ref("sequence"), "on_missing": onMissing}), "conditions"), "sequence"),
			when("type", loose(object{"patterns": about("RE2 patterns for the call's action_content", oneOrMany(text))}), "content_pattern"),
			when("type", loose(object{"blocked_hours": oneOrMany(either(whole(0, 23), object{"type": "string", "pattern": `^[-+]?[0-9]+(:00)?$`})), "blocked_days": oneOrMany(day), "timezone": timezone}), "temporal"),
			when("type", loose(object{
				"semantic_rule":  about("What a call must not do, in words. A model judges it", sentence),
				"min_confidence": about("How sure of a violation the model must be. By default any violation fires", object{"type": "number", "minimum": 0, "maximum": 1}),
				"on_unavailable": about("The verdict when the model gives no answer. By default escalate", verdict),
			}), "semantic"),
		},
	}
}

func condition() object {
	return object{
		"if":   needs("rules"),
		"then": closed(object{"operator": choice("AND", "OR"), "rules": with(list(ref("condition")), object{"minItems": 1}), "on_missing": onMissing}),
		"else": closed(with(amount, object{
			"operator": choice(operators.Names(value.Any)...),
			"value":    about("What the argument is compared with", either(typed("null"), oneOrMany(typed("string", "number", "boolean")))),
		}), "field", "operator"),
	}
}

func sequence() object {
	common := object{
		"mode":           about("velocity counts calls, sum adds up an argument, and ordered looks for steps", choice("velocity", "sum", "ordered")),
		"window_seconds": whole(1, limit.WindowMaxSeconds),
		"period":         about("A calendar period, in place of window_seconds", choice("day", "week", "month")),
		"timezone":       timezone,
		"scope":          about("Whose calls are totalled", choice("agent", "session", "department", "workspace")),
		"department_id":  about("With scope: department, the one department that is totalled", name),
		"count":          about("Whether calls that were stopped count too", choice("went_ahead", "attempts")),
	}
	steps := with(list(names), object{"minItems": 2, "maxItems": limit.SequenceMaxSteps})
	return object{
		"type": "object", "properties": common, "required": []string{"mode"},
		"allOf": []object{
			when("mode", closed(with(common, object{"match_action_types": names, "max_count": whole(0, limit.CounterMaxCalls)}), "max_count"), "velocity"),
			when("mode", closed(with(with(common, amount), object{"tool": name, "max_sum": object{"type": "number", "minimum": 0}}), "tool", "field", "max_sum"), "sum"),
			when("mode", closed(with(common, object{"steps": about("Action types, in order. A list stands for any of its own", steps)}), "steps"), "ordered"),
		},
	}
}
