package charter

import (
	"cmp"
	"strings"

	"github.com/writ-ledger/writ/internal/value"
)

func (r *fileReader) agents(list *value.Value) {
	items, lines := r.items(list), map[string]int32{}
	switch {
	case !list.Is(value.List):
	case r.form.Kind == "agent_charter" && len(items) != 1:
		r.Errorf(list, "agent_count", "an agent_charter has exactly one agent, not %d; a session_charter has two or more", len(items))
	case r.form.Kind == "session_charter" && len(items) < 2:
		r.Errorf(list, "session_agent_count", "a session_charter has two or more agents, not %d; an agent_charter has one", len(items))
	}
	if len(items) == 0 {
		r.agentIDs[""], r.roles[""], r.actions[""] = true, true, true
	}
	for _, v := range items {
		r.mapping(v, "an agent", "incomplete_agent", "agent_id actor_id_source role allowed_models allowed_tools", "allowed_operations")
		agent := Agent{
			ID:          r.name(v.Get("agent_id")),
			ActorSource: r.word(v.Get("actor_id_source"), "bad_actor_source", "branch_id", "session_actor_id"),
			Role:        r.name(v.Get("role")),
			Models:      r.each(v.Get("allowed_models"), r.name),
			Tools:       r.each(v.Get("allowed_tools"), r.tool),
			Operations:  r.each(v.Get("allowed_operations"), r.name),
		}
		if line, taken := lines[agent.ID]; taken {
			r.Errorf(v.Get("agent_id"), "duplicate_agent", "the agent %s is already declared on line %d", value.Quote(agent.ID), line)
		} else if agent.ID != "" {
			lines[agent.ID] = v.Get("agent_id").Line
		}
		r.agentIDs[agent.ID], r.roles[agent.Role] = true, true
		for _, operation := range agent.Operations {
			r.actions[operation] = true
		}
		r.form.Agents = append(r.form.Agents, agent)
	}
	for _, action := range knownActions {
		r.actions[action] = true
	}
}

func (r *fileReader) registry(v *value.Value) {
	r.mapping(v, "registry", "incomplete_registry", "snapshot entries", "")
	r.word(v.Get("snapshot"), "bad_snapshot", "ratification_time")
	if !v.Get("entries").Is(value.List) {
		r.registered[""] = true
	}
	r.entryNodes = r.items(v.Get("entries"))
	for _, node := range r.entryNodes {
		r.form.Registry = append(r.form.Registry, r.entry(node))
	}
}

func (r *fileReader) entry(v *value.Value) Entry {
	r.mapping(v, "a registry entry", "incomplete_entry", "category value scope scope_id reason evidence_refs", "")
	e := Entry{
		Category:     r.word(v.Get("category"), "bad_category", "tool", "model", "mcp_endpoint", "url", "path_prefix"),
		Scope:        r.word(v.Get("scope"), "bad_entry_scope", "global", "tenant", "session", "role", "agent"),
		Reason:       r.prose(v.Get("reason")),
		EvidenceRefs: r.each(v.Get("evidence_refs"), r.address),
	}
	switch named := v.Get("value"); e.Category {
	case "tool":
		e.Value = r.tool(named)
		r.registered[e.Value] = true
	case "model":
		e.Value = r.name(named)
	case "path_prefix":
		if e.Value = r.resource(named); e.Value != "" && (!strings.HasPrefix(e.Value, "/") || !strings.HasSuffix(e.Value, "/")) {
			r.Errorf(named, "bad_path_prefix", "a path_prefix begins and ends with a slash, and %s does not; did you mean %s?", named.Show(), value.Quote("/"+strings.Trim(e.Value, "/")+"/"))
		}
	case "": // it may have been meant as a tool
		r.registered[r.address(named)] = true
	default:
		e.Value = r.address(named)
	}
	if id := v.Get("scope_id"); e.Scope == "role" {
		e.ScopeID = r.role(id)
	} else if e.ScopeID = r.name(id); e.Scope == "agent" && r.agentIDs.lacks(e.ScopeID) {
		r.Errorf(id, "unknown_agent", "the charter has no agent %s%s", id.Show(), r.agentIDs.suggest(e.ScopeID))
	}
	return e
}

func (r *fileReader) checkRegistered(agents *value.Value) {
	for i, agent := range r.form.Agents {
		missing := nameSet{}
		for _, tool := range agent.Tools {
			missing[tool] = r.registered.lacks(tool)
		}
		if len(missing) == 0 {
			continue
		}
		for _, tool := range agents.Items[i].Get("allowed_tools").Items {
			if missing[tool.Text] && !r.Full() {
				r.Errorf(&tool, "unregistered_tool", "the registry has no tool %s%s", tool.Show(), cmp.Or(r.registered.suggest(tool.Text), ": give it an entry of category tool"))
			}
		}
	}
}
