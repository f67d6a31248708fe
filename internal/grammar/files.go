package grammar

import (
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
)

func scenarioFile() object {
	word, mapping := typed("string", "number", "null"), typed("object", "null")
	answer := either(choice(events.Violates, events.Complies, events.Unavailable), about("A violation, with this confidence", object{"type": "number", "minimum": 0, "maximum": 1}))
	keys := object{
		"name":         about("Shown when the step fails", name),
		"at":           about("Seconds from start, never less than in the step before", object{"type": "number", "minimum": 0, "maximum": int64(limit.ScenarioMaxSeconds)}),
		"reset":        about("Forgets all earlier steps, and puts the clock back to start", typed("boolean")),
		"repeat":       about("Makes the call this many times; each must meet the expectations", whole(1, limit.ScenarioMaxCalls)),
		"every":        about("Seconds between the calls of a repeat", object{"type": "number", "minimum": 0, "maximum": int64(limit.ScenarioMaxSeconds)}),
		"departments":  about("An admin sets the step's agent to exactly these before the call", names),
		"expect":       about("The verdict", verdict),
		"fired":        about("The ids of exactly the rules that fire", names),
		"shadow_fired": about("The same, of shadow versions", names),
		"guards":       about("What the model says of this call, by each guard's id. A guard that is left out finds nothing", with(typed("object"), object{"additionalProperties": answer})),
		"case":         about("Put for this agent session before the call, as by writ case set", typed("object")),
		"break_glass":  about("Opens or closes a grant for this agent and task before the call", choice("open", "close")),
		"on_escalate":  about("ask: the caller asks its own user. fallback: nobody can be asked", either(typed("null"), object{"enum": []string{"ask", "fallback"}})),

		"agent": word, "agent_id": word, "tool": word, "action_type": word, "session": word, "session_id": word,
		"action_content": word, "arguments": mapping, "metadata": mapping,
	}
	for _, field := range events.CharterFields {
		keys[field] = about("Read by a charter", word)
	}
	// A charter that is written in place is left to Writ.
	policy := object{"if": either(text, with(typed("object"), needs("charter_dsl"))), "else": ref("file")}
	agent := with(closed(object{"departments": names}), mapping)
	return with(closed(object{
		"description": about("Text for people", object{}),
		"start":       about("The clock's start, by default 2026-01-05T00:00:00Z", text),
		"tools":       about("Paths of tool files, tool definitions, or a mapping from each tool's name to its schema", typed("string", "array", "object", "null")),
		"agents":      about("The agents that an admin has set", with(mapping, object{"additionalProperties": agent})),
		"policies":    about("Paths from the scenario's folder, or mandates written in place", object{"if": typed("array"), "then": list(policy), "else": either(typed("null"), policy)}),
		"steps":       about("The calls, in order", list(closed(keys))),
	}, "policies", "steps"), object{"definitions": mandateDefinitions()})
}

func departmentsFile() object {
	agents := with(list(name), typed("array", "null"))
	return closed(object{
		"departments": about("Each department, with exactly its agents", with(typed("object", "null"), object{"additionalProperties": agents})),
		"agents":      about("Agents to be set though they are in no department, for unknown_agent: block", agents),
	})
}
