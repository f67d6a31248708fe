package suggest

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
)

// allow drafts the lists of tools. A mandate's rules can name only the tools that they stop, so each list is a
// contract. Users' names stand in limits, where no expression can take them for code.
func (d *Draft) allow(tools []*tool) {
	var names, unused []string
	byDepartment, calls := map[string][]string{}, map[string]int64{}
	for _, t := range tools {
		names = append(names, source.FlowText(t.name))
		for department, n := range t.departments {
			byDepartment[department], calls[department] = append(byDepartment[department], source.FlowText(t.name)), calls[department]+n
		}
	}
	for _, name := range d.options.Tools.Names() {
		if !slices.ContainsFunc(tools, func(t *tool) bool { return t.name == name }) {
			unused = append(unused, value.Quote(name))
		}
	}
	evidence := fmt.Sprintf("%s went to %s.", count(d.Learnt, "call"), count(int64(len(tools)), "tool"))
	if len(unused) > 0 {
		evidence += " Registered and never called: " + some(unused) + "."
	}
	d.add(&Rule{RuleID: "tools/used", list: "tools: [" + strings.Join(names, ", ") + "]", conditions: "tool.name in mandate.limits.tools"}, evidence, d.Learnt)

	for i, department := range slices.Sorted(maps.Keys(byDepartment)) {
		used, key := byDepartment[department], fmt.Sprint("department_", i+1)
		if d.options.governsAll(department) && len(used) < len(tools) && i < limit.PolicyMaxConstraints-1 {
			d.add(&Rule{
				RuleID: "tools/" + slug("used-by", department), list: fmt.Sprintf("%s: {name: %s, tools: [%s]}", key, source.FlowText(department), strings.Join(used, ", ")),
				conditions: fmt.Sprintf("tool.name in mandate.limits.%s.tools or not (mandate.limits.%[1]s.name in agent.departments)", key),
			}, fmt.Sprintf("%s by the department %s went to %s.", count(calls[department], "call"), value.Quote(department), count(int64(len(used)), "tool")), calls[department])
		}
	}
}

func some(names []string) string {
	const shownMax = 8
	if len(names) > shownMax {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shownMax], ", "), len(names)-shownMax)
	}
	return strings.Join(names, ", ")
}
