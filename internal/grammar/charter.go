package grammar

func charterFile() object {
	agents := func(bounds object) object { return object{"properties": object{"agents": bounds}} }
	return with(closed(object{
		"charter_dsl": about("The version of the language", with(either(object{"const": "0.1"}, object{"const": 0.1}), object{"default": "0.1"})),
		"kind":        about("An agent_charter has one agent, and a session_charter two or more", choice("agent_charter", "session_charter")),
		"metadata":    about("Which charter this is, who answers for it, and its seal", charterMetadata()),
		"agents":      about("The agents that it governs", list(charterAgent())),
		"registry": about("What has been approved, for whom and why", closed(object{
			"snapshot": about("The registry is fixed when the charter is ratified", choice("ratification_time")),
			"entries":  about("Each tool in an agent's allowed_tools needs one", list(registryEntry())),
		}, "snapshot", "entries")),
		"constraints": about("The gates and hooks that calls must pass", with(list(charterConstraint()), object{"minItems": 1})),
		"sod":         about("Separation of duties", duties()),
		"permissions": about("Who may do what. What no rule allows is denied", permissions()),
		"break_glass": about("How an agent is lent tools in an emergency. Without it, none is", breakGlass()),
		"trace": about("What must be recorded", closed(object{
			"stamp":            about("The attributes that each span carries", list(explained(stamps))),
			"require_spans":    about("The spans that are emitted through OpenTelemetry", list(explained(spans))),
			"require_evidence": about("The types that must occur in a task before its certificate is minted", evidenceList()),
		}, "stamp", "require_spans", "require_evidence")),
	}, "charter_dsl", "kind", "metadata", "agents", "registry", "constraints", "sod", "permissions", "trace"), object{"allOf": []object{
		when("kind", agents(object{"minItems": 1, "maxItems": 1}), "agent_charter"),
		when("kind", agents(object{"minItems": 2}), "session_charter"),
	}})
}

var (
	exactName = object{"type": []string{"string", "number"}, "pattern": `^[^*]+$`}
	ruleID    = about("It names the finding, and is unique among the rules and the constraints", exactName)
)

func charterMetadata() object {
	return closed(object{
		"charter_id":     about("Ratifying the same id again makes its next version", exactName),
		"version":        about("A semantic version, such as 1.0.0", object{"type": "string", "pattern": `^\d+\.\d+\.\d+([-+].+)?$`}),
		"status":         about("Only an accepted charter can be ratified. It needs its true hash, and may have no warning", choice("draft", "proposed", "accepted", "superseded")),
		"policy_release": about("A label, which is sealed with the evidence", exactName),
		"authored_by":    about("Who wrote the charter", exactName),
		"implemented_by": about("Who built the agents", exactName),
		"ratification": about("The seal. Like the status, it is not hashed", with(closed(object{
			"hash":      about("writ charter seal writes it. hash_mismatch means that the charter has changed since", object{"type": []string{"string", "null"}, "pattern": `^sha256:[0-9a-f]{64}$`}),
			"signed_at": about("A date or an RFC 3339 time, for people", typed("string", "null")),
		}), typed("object", "null"))),
	}, "charter_id", "version", "status", "policy_release", "authored_by", "implemented_by", "ratification")
}

func charterAgent() object {
	return closed(object{
		"agent_id":           about("As its calls give it", exactName),
		"actor_id_source":    about("Which field of a call says who acts: branch_id, or actor_id for session_actor_id", choice("branch_id", "session_actor_id")),
		"role":               about("What permissions, duties and registry entries know it by", exactName),
		"allowed_models":     about("A call with another model, or with none, is blocked", list(exactName)),
		"allowed_tools":      about("A call of another tool is blocked. Each needs a registry entry", list(exactName)),
		"allowed_operations": about("Its operations other than tool_call, such as delegate", list(exactName)),
	}, "agent_id", "actor_id_source", "role", "allowed_models", "allowed_tools")
}

func registryEntry() object {
	folder := object{"properties": object{"value": object{"pattern": `^/(.*/)?$`}}}
	return with(closed(object{
		"category":      about("What the value is. A model needs no entry, but one that has entries is held to their scopes", choice("tool", "model", "mcp_endpoint", "url", "path_prefix")),
		"value":         about("Matched exactly, with no wildcard. A path_prefix begins and ends with a slash", exactName),
		"scope":         about("Which calls the entry covers: all, or those whose tenant, session, role or agent is the scope_id", choice("global", "tenant", "session", "role", "agent")),
		"scope_id":      about("The tenant, session, role or agent. For global, a label", exactName),
		"reason":        about("Why it was approved", sentence),
		"evidence_refs": about("Where the approval is on record. Writ does not follow these", list(exactName)),
	}, "category", "value", "scope", "scope_id", "reason", "evidence_refs"), when("category", folder, "path_prefix"))
}

func charterConstraint() object {
	without := func(keys ...string) object {
		var present []object
		for _, key := range keys {
			present = append(present, needs(key))
		}
		return object{"not": either(present...)}
	}
	attach := with(closed(object{
		"level":      about("class needs tool_class, and action needs action", choice("class", "action")),
		"tool_class": about("A tool is read_only if its annotations at ratification say read-only and closed-world", choice("external_effect", "read_only")),
		"action":     about("An operation: tool_call, delegate, certificate_mint, evidence_emit, or one that an agent lists", exactName),
		"tools":      about("Only calls of these tools. Without it, any", list(exactName)),
	}, "level"), object{"allOf": []object{
		when("level", with(needs("tool_class"), without("action", "tools")), "class"),
		when("level", with(needs("action"), without("tool_class")), "action"),
	}})
	return with(closed(object{
		"constraint_id":   ruleID,
		"description":     about("What the constraint is for", sentence),
		"gate_id":         about("One of Writ's gates. A constraint has this or hook_name", explained(gates)),
		"hook_name":       about("The id of a contract, built in or in the packs beside the charter. It is compiled in and hashed", exactName),
		"hook_phase":      about("pre judges the call, and post its outcome", choice("pre", "post")),
		"manager_surface": about("A label. It selects no call: attach does", choice("ActionManager", "MessageManager", "iModelManager", "DataLogger")),
		"enforcement":     about("When it fails, hard blocks, soft escalates and advisory only records", choice("hard", "soft", "advisory")),
		"attach":          about("The calls that it judges", attach),
		"evidence":        about("What those calls must leave on record", requiredEvidence()),
	}, "constraint_id", "description", "manager_surface", "enforcement", "attach", "evidence"), object{"oneOf": []object{
		with(needs("gate_id"), without("hook_name", "hook_phase")),
		with(needs("hook_name", "hook_phase"), without("gate_id")),
	}})
}

func evidenceList() object { return list(explained(evidenceTypes)) }

func requiredEvidence() object {
	return closed(object{"required": about("Without these, the task gets no certificate", evidenceList())}, "required")
}

func duties() object {
	rule := closed(object{
		"rule_id":       ruleID,
		"conflict_type": about("A label for auditors", choice("transaction_dual_control", "record_custody", "audit_independence", "approval_chain", "access_control")),
		"roles":         about("Two roles. An actor whose call went ahead in one is blocked in the other", with(list(exactName), object{"minItems": 2})),
		"scope":         about("Within what they are kept apart", choice("session", "task", "global")),
		"because":       about("Why they are kept apart", sentence),
	}, "rule_id", "conflict_type", "roles", "scope", "because")
	return closed(object{
		"active": about("An accepted charter needs true", typed("boolean")),
		"rules":  about("The pairs of roles that no actor may both hold", list(rule)),
	}, "active", "rules")
}

func permissions() object {
	ranks := []string{"resource", "role", "tenant", "global"}
	rules := list(closed(object{
		"rule_id":           ruleID,
		"scope":             about("Only the rule's rank: resource is the most specific, and global the least", choice(ranks...)),
		"roles":             about("The roles that it applies to. Absent or empty, any", list(exactName)),
		"action":            about("The operation that it applies to, such as tool_call or delegate", exactName),
		"tools":             about("The tools that it applies to. Absent or empty, any", list(exactName)),
		"resources":         about("Absent or empty, any. One that begins and ends with a slash is a folder, with all below it", list(exactName)),
		"requires_evidence": about("What each call that it allows must leave on record", evidenceList()),
		"because":           about("Why. An agent that is denied is told this", sentence),
	}, "rule_id", "scope", "action", "because"))
	var order []object
	for _, rank := range ranks {
		order = append(order, anyCase(rank))
	}
	return closed(object{
		"default": about("The verdict where no rule applies", choice("deny")),
		"resolution": about("How rules that disagree are settled. It has only one valid value", closed(object{
			"specificity_order": about("The first of these scopes that has a rule for the call decides", object{"type": "array", "items": order, "minItems": len(ranks), "maxItems": len(ranks), "default": ranks}),
			"tie":               about("The verdict where an allow and a deny share that scope", choice("deny")),
		}, "specificity_order", "tie")),
		"allow": about("Their order does not matter", rules),
		"deny":  about("Their order does not matter", rules),
	}, "default", "resolution", "allow", "deny")
}

func breakGlass() object {
	events := []string{"request", "open", "expire", "close"}
	spellings := append([]string{"requested", "opened", "expired", "closed"}, events...)
	for _, word := range spellings {
		spellings = append(spellings, "breakglass."+word)
	}
	notification := closed(object{
		"target":    about("Who is to hear. The webhooks carry it", exactName),
		"on_events": about("What they are to hear of", list(either(object{"enum": events}, anyCase(spellings...)))),
	}, "target", "on_events")
	complete := with(needs("expires_after", "attestation", "temporary_grants", "notifications", "evidence"), object{
		"properties": object{"attestation": needs("approver_role", "requires_reason"), "evidence": needs("required")},
	})
	evidence := requiredEvidence()
	delete(evidence, "required")
	return with(closed(object{
		"enabled":       about("While it is false, the other keys may be left out", typed("boolean")),
		"expires_after": about("How long a grant lasts, such as 15m or 900s. At most 30m", text),
		"attestation": about("Who opens a grant", closed(object{
			"approver_role":   about("The role that the opener's key must hold. No agent need have it, and not all may", exactName),
			"requires_reason": about("Whether the opener must say why", typed("boolean")),
		})),
		"temporary_grants": about("The tools that a grant lends. They need no registry entry", list(exactName)),
		"notifications":    about("Who hears of requests and grants", list(notification)),
		"evidence":         about("What each call under a grant must leave on record", evidence),
	}, "enabled"), object{"type": []string{"object", "null"}, "if": object{"properties": object{"enabled": object{"const": true}}}, "then": complete})
}
