package console

import (
	"maps"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/internal/fault"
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

// checkSpelling refuses a new department that differs from another agent's only in letter case. Its members would escape that one's limits.
func checkSpelling(list *workspace.Agents, r workspace.AgentRequest) error {
	others := departmentsOf(&workspace.Agents{Agents: slices.DeleteFunc(slices.Clone(list.Agents), func(a *state.Agent) bool { return a.ID == r.AgentID })})
	for _, given := range r.Departments {
		for known := range others {
			if others[given] == 0 && strings.EqualFold(given, known) {
				return fault.Conflict.Errorf("there is a department %q, and %q would be another: write it as it is spelt there", known, given)
			}
		}
	}
	return nil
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
	r := workspace.AgentRequest{AgentID: id, Departments: form.Split(v.get("departments"))}
	if err = checkSpelling(list, r); err == nil {
		_, err = v.workspace.SetAgent(v.ctx, v.caller, r)
	}
	if err != nil {
		return v.refuse("departments", err, agents)
	}
	return v.goTo(link("agents", "done", "set"))
}
