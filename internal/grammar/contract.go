package grammar

func contractFile() object {
	return object{"if": typed("array"), "then": list(ref("contract")), "else": ref("contract"), "definitions": object{"contract": contract()}}
}

var families = oneOrMany(choice("read", "write", "command", "egress", "browser", "delegate", "other"))

func contract() object {
	expression := typed("string", "boolean")
	constraint := closed(object{
		"id":      about("With the contract's id, it names the finding", name),
		"rule":    about("What must be true. It reads tool, args, agent, session, mandate and case; what is unknown fails", expression),
		"on_fail": about("The verdict when the rule is not true. allow only records the finding", verdict),
		"reason":  about("All that the agent is told", sentence),
	}, "id", "rule", "on_fail", "reason")
	return closed(object{
		"id":           about("Unique among the mandate's packs", name),
		"description":  about("What the contract is for, in words that its owner can defend", sentence),
		"action":       about("A label for people. It selects no call: families and applies_when do", name),
		"families":     about("The kinds of tool that it governs. Without it, every call", families),
		"applies_when": about("A call for which this is false is not governed", expression),
		"constraints":  with(list(constraint), object{"minItems": 1}),
	}, "id", "description", "constraints")
}
