package charter

import (
	"slices"
	"strings"
)

// A ranked permission is the more specific, the lower its rank.
type ranked struct {
	*Permission
	rank   int
	denies bool
}

func (c *Charter) rank(list []Permission, denies bool) {
	for i := range list {
		p, tools := &list[i], list[i].Tools
		if len(tools) == 0 {
			tools = []string{""}
		}
		for _, tool := range tools {
			key := [2]string{p.Action, tool}
			c.permissions[key] = append(c.permissions[key], ranked{p, slices.Index(c.Permissions.Resolution.Order, p.Scope), denies})
		}
	}
}

// applies gives a vague resource the benefit of no doubt. A tool that is called for another operation than
// tool_call escapes the gates on tool calls, so only a rule that names that tool allows it.
func (p ranked) applies(r *Reading) bool {
	covers := r.resource.is
	if p.denies {
		covers = r.resource.mayBe
	} else if r.operation != ToolCall && r.call.ActionType != r.operation && len(p.Tools) == 0 {
		return false
	}
	return (len(p.Roles) == 0 || slices.Contains(p.Roles, r.agent.Role)) && (len(p.Resources) == 0 || slices.ContainsFunc(p.Resources, covers))
}

// permit lets the most specific scope that has a rule for the call decide. There, any deny wins.
func (r *Reading) permit() {
	best := len(r.Permissions.Resolution.Order)
	var deciding, guarding []ranked
	for _, p := range slices.Concat(r.permissions[[2]string{r.operation, r.call.ActionType}], r.permissions[[2]string{r.operation, ""}]) {
		if !p.applies(r) {
			continue
		}
		if p.denies && len(p.Resources) > 0 {
			guarding = append(guarding, p)
		}
		if p.rank < best {
			best, deciding = p.rank, nil
		}
		if p.rank == best {
			deciding = append(deciding, p)
		}
	}
	denies := func(p ranked) bool { return p.denies }
	if len(deciding) > 0 && !slices.ContainsFunc(deciding, denies) {
		r.permission = slices.MinFunc(deciding, byID).ID
		for _, p := range deciding {
			r.required = append(r.required, p.Evidence...)
		}
		return
	}
	if len(deciding) == 0 {
		r.stop(defaultID, "no permission allows this call"+r.vagueness(), true)
	}
	// Break-glass lends a tool. It does not open a resource that a rule has closed, whatever that rule's rank.
	stops := slices.DeleteFunc(append(deciding, guarding...), func(p ranked) bool { return !p.denies })
	slices.SortFunc(stops, byID)
	for _, p := range slices.Compact(stops) {
		if len(p.Resources) == 0 {
			r.stop(p.ID, p.Because, true)
		} else {
			r.stop(p.ID, strings.TrimSuffix(p.Because, ".")+r.vagueness(), false)
		}
	}
}

func byID(a, b ranked) int { return strings.Compare(a.ID, b.ID) }

func (r *Reading) vagueness() string {
	if r.resource.vague && r.namesResources() {
		return " (it names no single resource, or a path that is not absolute)"
	}
	return ""
}

func (r *Reading) namesResources() bool {
	named := func(p ranked) bool {
		return len(p.Resources) > 0 && (len(p.Roles) == 0 || slices.Contains(p.Roles, r.agent.Role))
	}
	return slices.ContainsFunc(r.permissions[[2]string{r.operation, r.call.ActionType}], named) || slices.ContainsFunc(r.permissions[[2]string{r.operation, ""}], named)
}
