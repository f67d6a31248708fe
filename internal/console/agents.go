package console

import (
	"maps"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/internal/form"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/state"
	"github.com/writ-ledger/writ/internal/workspace"
)

// departmentsOf counts the members of each.
func departmentsOf(list *workspace.Agents) map[string]int {
	members := map[string]int{}
	for _, a := range list.Agents {
		for _, department := range a.Departments {
			members[department]++
		}
	}
	return members
}

func agents(v *visit) error {
	list, err := v.workspace.Agents(v.ctx, v.caller)
	if err != nil {
		return err
	}
	members, sought, department := departmentsOf(list), strings.ToLower(v.typed("search")), v.get("department")
	current := ""
	var found []*state.Agent
	for _, a := range list.Agents {
		if a.ID == v.get("agent") && v.faults == nil {
			current = form.Join(a.Departments)
		}
		if strings.Contains(strings.ToLower(a.ID), sought) && (department == "" || slices.Contains(a.Departments, department)) {
			found = append(found, a)
		}
	}
	names := slices.Sorted(maps.Keys(members))
	return v.show("agents", data{
		"Title": "Agents", "Leaf": leafOf(found, v.number("page")), "Any": len(list.Agents) > 0, "Department": department,
		"Departments": names[:min(len(names), limit.FormMaxOptions)], "Members": members,
		"Search": v.field(form.Control{Name: "search", Label: "Find an agent"}),
		"Fields": v.fields(
			form.Control{Name: "agent", Label: "Agent", Required: true},
			form.Control{Name: "departments", Label: "Departments", Value: current, Hint: "With commas between them. They replace those that it has."},
		),
	})
}

func setAgent(v *visit) error {
	list, err := v.workspace.Agents(v.ctx, v.caller)
	if err != nil {
		return err
	}
	id := v.get("agent")
	if !slices.ContainsFunc(list.Agents, func(a *state.Agent) bool { return a.ID == id }) { // an agent may have called with a space after its name
		id = v.typed("agent")
	}
	if err := limit.CheckName("the agent's name", id); err != nil {
		return v.refuse("agent", err, agents)
	}
	if _, err := v.workspace.SetAgent(v.ctx, v.caller, workspace.AgentRequest{AgentID: id, Departments: form.Split(v.get("departments"))}); err != nil {
		return v.refuse("departments", err, agents)
	}
	return v.goTo(link("agents", "done", "set"))
}
