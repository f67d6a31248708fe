package bundle

import (
	"slices"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
)

// A Roster is a file of departments.
type Roster struct {
	Departments map[string]bool     // all that it names, with members or without
	Agents      map[string][]string // all that it names, each with its departments
}

func readRoster(document *value.Value, report *source.Report) *Roster {
	const what = "the file of departments"
	r := &Roster{map[string]bool{}, map[string][]string{}}
	if !report.Expect(document, value.Object, what) {
		return r
	}
	report.Keys(document, what, "departments", "agents")
	members := func(list *value.Value) []string {
		// Null is a list whose last member was taken out. Text is refused, since `support: ada, bo`
		// would be one agent, and leave both ungoverned.
		if list == nil || list.Is(value.Null) || !report.Expect(list, value.List, value.Quote(list.Key)) {
			return nil
		}
		return slices.Compact(slices.Sorted(slices.Values(report.Names(list))))
	}
	for _, agent := range members(document.Get("agents")) {
		r.Agents[agent] = nil
	}
	departments := document.Get("departments")
	if departments.Is(value.Null) || !report.Expect(departments, value.Object, "departments") {
		return r
	}
	for i := 0; i < len(departments.Items) && !report.Full(); i++ {
		list := &departments.Items[i]
		department := report.Name(&value.Value{Kind: value.String, Text: list.Key, Line: list.Line}, "a department")
		r.Departments[department] = true
		for _, agent := range members(list) {
			if r.Agents[agent] = append(r.Agents[agent], department); len(r.Agents[agent]) == limit.AgentMaxDepartments+1 {
				report.Errorf(list, "too_large", "the agent %s passes the limit of %d departments here", value.Quote(agent), limit.AgentMaxDepartments)
			}
		}
	}
	return r
}
