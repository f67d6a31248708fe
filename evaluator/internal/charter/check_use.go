package charter

import (
	"slices"

	"github.com/writ-ledger/writ/internal/value"
)

// A listing says that someone has a tool, a model or an operation. scope is agent or role, or "" for anyone;
// name is "" for any at all.
type listing struct{ scope, id, category, name string }

// checkUse warns of what can have no effect. The agents, the registry and the permissions have no errors.
func (r *fileReader) checkUse(document *value.Value) {
	listed := map[listing]bool{}
	for _, a := range r.form.Agents {
		for category, names := range map[string][]string{"tool": a.Tools, "model": a.Models, "operation": a.Operations} {
			for _, who := range [][2]string{{}, {"agent", a.ID}, {"role", a.Role}} {
				for _, name := range names {
					listed[listing{who[0], who[1], category, name}] = true
				}
				if len(names) > 0 {
					listed[listing{who[0], who[1], category, ""}] = true
				}
			}
		}
	}
	granted := nameSet{}
	if g := r.form.BreakGlass; g != nil {
		for _, tool := range g.Tools {
			granted[tool] = true
		}
	}
	r.checkEntries(listed, granted)
	r.checkReach(document.Get("permissions"), listed, granted)
}

func (r *fileReader) checkEntries(listed map[listing]bool, granted nameSet) {
	// A constraint that could not be read may have been meant as that gate.
	looksUp := len(r.form.Bindings) == 0 || slices.ContainsFunc(r.form.Bindings, func(b Binding) bool {
		return b.Gate == InRegistry || b.Gate == "" && b.Hook == ""
	})
	lines := map[listing]int32{}
	for i, e := range r.form.Registry {
		at, key, among := r.entryNodes[i].Get("value"), listing{e.Scope, e.ScopeID, e.Category, e.Value}, "no agent in its scope"
		line, repeated := lines[key]
		if lines[key] = at.Line; e.Scope != "agent" && e.Scope != "role" {
			key.scope, key.id, among = "", "", "no agent"
		}
		switch {
		case e.Category == "path_prefix":
		case repeated:
			r.Warnf(at, "unused_entry", "the entry for %s repeats the one on line %d", at.Show(), line)
		case e.Category == "url" || e.Category == "mcp_endpoint":
			if !looksUp {
				r.Warnf(at, "unused_entry", "the entry for %s is unused: only the gate %s reads it, and no constraint has that gate", at.Show(), InRegistry)
			}
		case !listed[key] && (e.Category != "tool" || !granted[e.Value]):
			r.Warnf(at, "unused_entry", "the entry for %s is unused: %s has it in allowed_%ss", at.Show(), among, e.Category)
		}
	}
}
