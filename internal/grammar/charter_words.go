package grammar

// explained is a choice whose words each have hover text, under the key that editors read for it.
func explained(meanings [][2]string) object {
	var words, texts []string
	for _, meaning := range meanings {
		words, texts = append(words, meaning[0]), append(texts, meaning[1])
	}
	return either(object{"enum": words, "enumDescriptions": texts}, anyCase(words...))
}

var gates = [][2]string{
	{"verify_in_registry", "The tool, and any url or mcp_endpoint, has an entry that covers the call"},
	{"enforce_path_prefix", "The resource lies under a path_prefix entry that covers the call"},
	{"assert_sod_independence", "No actor has held both roles of a pair, within its rule's scope"},
	{"deny_direct_tool_call_for_role", "The agent's allowed_tools is not empty"},
	{"validate_adapter_input", "The arguments fit the tool's registered schema, or are an object if it has none"},
	{"assert_boundary_only_evidence", "The evidence names no tool but the adapter's own"},
}

var evidenceTypes = [][2]string{
	{"GateResult", "A gate or a hook, its verdict and why"},
	{"SoDCheckEvidence", "A rule of sod, the actor and the roles that it held"},
	{"DelegationEvidence", "Who delegated which task to whom. Only delegate has it"},
	{"ToolCallEvidence", "The outcome of a tool call: its status and the hash of its result"},
	{"AdapterInvocationEvidence", "The same for an adapter, with no claim about the tools inside it"},
	{"BreakGlassEvidence", "The grant under which a tool call went ahead"},
	{"TaskCertificate", "The certificate itself. A task has it, and no single call does"},
}

var stamps = [][2]string{
	{"charter_id", "The charter's id"},
	{"charter_hash", "The hash of its normal form"},
	{"policy_release", "Its release's label"},
	{"agent_id", "The agent that calls"},
	{"role", "That agent's role"},
	{"actor_id", "Who acts, from the field that actor_id_source names"},
	{"session_id", "The call's agent session"},
	{"task_id", "The call's task"},
	{"flow_id", "The call's flow"},
	{"operation", "The call's operation, by default tool_call"},
	{"model", "The call's model"},
	{"tenant", "The call's tenant"},
	{"adapter_mode", "The call's adapter_mode"},
	{"decision_id", "The id of the sealed decision"},
}

var spans = [][2]string{
	{"governance.session", "The agent session that a call belongs to"},
	{"governance.operation", "One governed call"},
	{"governance.flow", "The flow that a call belongs to"},
	{"gate.evaluate", "A gate or a hook is run"},
	{"gate.justify", "A person gives a reason to go on past a soft gate"},
	{"gate.bypass", "A gate that would have failed is passed under break-glass"},
	{"breakglass.open", "A grant is opened"},
	{"breakglass.expire", "A grant runs out"},
	{"breakglass.close", "A grant is ended early"},
	{"breakglass.notify", "A target is told of a request or a grant"},
	{"evidence.emit", "Evidence is sealed"},
	{"evidence.verify", "A task's evidence is checked for completeness"},
	{"certificate.state", "The state of a task's certificate"},
	{"certificate.mint", "A certificate is minted"},
	{"certificate.verify", "A certificate is checked"},
	{"permit.issue", "A call is given leave to go ahead"},
	{"permit.consume", "That leave is used: the call's outcome is reported"},
	{"permit.revoke", "That leave is withdrawn, or a break-glass grant ends"},
	{"charter.load", "A charter becomes active"},
	{"charter.evaluate", "A charter judges a call"},
	{"charter.violation", "A call breaks the charter"},
	{"sod.check", "An actor is checked against a rule of sod"},
	{"registry.lookup", "A call is looked up in the registry"},
	{"policy.resolve", "The permissions are resolved for a call"},
}
