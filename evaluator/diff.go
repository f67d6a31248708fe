package evaluator

import (
	"cmp"
	stdjson "encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
)

// A Change is one difference between two versions of a policy.
type Change struct {
	Kind    string             `json:"kind"`              // added, removed or changed
	RuleID  string             `json:"rule_id,omitempty"` // empty for a setting of the whole policy
	Path    string             `json:"path,omitempty"`    // within the rule or the policy; empty for a whole rule
	Before  stdjson.RawMessage `json:"before,omitzero"`
	After   stdjson.RawMessage `json:"after,omitzero"`
	Summary string             `json:"summary"`
}

// diff lists what changes from before, which may be nil, to after. Rules are paired by id.
func diff(before, after *Policy) []Change {
	var d differ
	oldSettings, oldRules, oldContracts := split(before)
	newSettings, newRules, newContracts := split(after)
	d.compare("", "", &oldSettings, &newSettings)
	for _, id := range slices.Sorted(maps.Keys(newContracts)) {
		if old := oldContracts[id]; old != nil {
			d.compare(id, "", old, newContracts[id])
		}
	}

	var oldOrder, newOrder []value.Value
	for _, r := range after.compiled.Rules {
		old, kept := oldRules[r.ID]
		if !kept {
			d.changes = append(d.changes, Change{Kind: "added", RuleID: r.ID, Summary: r.Describe()})
			continue
		}
		newOrder = append(newOrder, value.Text(r.ID))
		start := len(d.changes)
		if d.compare(r.ID, "", old, newRules[r.ID]); len(d.changes)-start > changesMaxPerRule {
			d.changes = d.changes[:start]
			d.add(r.ID, "", old, newRules[r.ID])
		}
	}
	if before == nil {
		return d.changes
	}
	for _, r := range before.compiled.Rules {
		if newRules[r.ID] == nil {
			d.changes = append(d.changes, Change{Kind: "removed", RuleID: r.ID, Summary: r.Describe()})
		} else {
			oldOrder = append(oldOrder, value.Text(r.ID))
		}
	}
	if !slices.EqualFunc(oldOrder, newOrder, func(a, b value.Value) bool { return a.Text == b.Text }) {
		d.add("", "order of rules", &value.Value{Kind: value.List, Items: oldOrder}, &value.Value{Kind: value.List, Items: newOrder})
	}
	for _, ref := range after.compiled.Schemas {
		if old := before.tools.Get(ref.Name); old != nil && old.Version != ref.Version {
			d.add("", "schema version of "+ref.Name, new(value.Int(int64(old.Version))), new(value.Int(int64(ref.Version))))
		} else if old == nil && after.compiled.Setting != nil && after.compiled.Setting.HadSchema(value.Fold(ref.Name)) {
			d.add("", "known tool", nil, new(value.Text(ref.Name)))
		}
	}
	return d.changes
}

// Past this many differences, a rule is shown whole.
const changesMaxPerRule = 8

// split takes each constraint for a rule, and leaves the contracts without them.
func split(p *Policy) (settings value.Value, rules, contracts map[string]*value.Value) {
	if p == nil {
		return value.Value{Kind: value.Object}, nil, nil
	}
	settings, rules, contracts = *p.document(), map[string]*value.Value{}, map[string]*value.Value{}
	if list := settings.Get("rules"); list != nil {
		for i := range list.Items {
			rules[p.compiled.Rules[i].ID] = &list.Items[i]
		}
	}
	if packs := settings.Get("packs"); packs != nil {
		for i := range packs.Items {
			for _, contract := range packs.Items[i].Get("contracts").Items {
				id := contract.Get("id").Text
				for _, constraint := range contract.Get("constraints").Items {
					rules[id+"/"+constraint.Get("id").Text] = &constraint
				}
				contract.Delete("constraints")
				contracts[id] = &contract
			}
			packs.Items[i] = value.Text(packs.Items[i].Get("name").Text)
		}
	}
	if verdict := settings.Get(rule.UnknownToolID); verdict != nil {
		rules[rule.UnknownToolID] = new(*verdict)
	}
	for _, key := range []string{"id", "charter_id", "rules", rule.UnknownToolID} {
		settings.Delete(key)
	}
	return settings, rules, contracts
}

type differ struct{ changes []Change }

func (d *differ) compare(ruleID, path string, before, after *value.Value) {
	switch {
	case before.Is(value.Object) && after.Is(value.Object):
		for _, member := range after.Items {
			d.compare(ruleID, value.Child(path, member.Key), before.Get(member.Key), &member)
		}
		for _, member := range before.Items {
			if after.Get(member.Key) == nil {
				d.add(ruleID, value.Child(path, member.Key), &member, nil)
			}
		}
	case before.Is(value.List) && after.Is(value.List) && after.Key == "rules" && len(before.Items) == len(after.Items):
		for i := range after.Items {
			d.compare(ruleID, fmt.Sprintf("%s[%d]", path, i), &before.Items[i], &after.Items[i])
		}
	case before == nil || before.Fingerprint() != after.Fingerprint():
		d.add(ruleID, path, before, after)
	}
}

func (d *differ) add(ruleID, path string, before, after *value.Value) {
	c := Change{RuleID: ruleID, Path: path}
	if before == nil {
		c.Kind = "added"
	} else {
		c.Before = before.AppendJSON(nil)
	}
	if after == nil {
		c.Kind = "removed"
	} else {
		c.After = after.AppendJSON(nil)
	}
	c.Kind = cmp.Or(c.Kind, "changed")
	c.Summary = sentence(cmp.Or(path, "it"), before, after)
	d.changes = append(d.changes, c)
}

const shownMaxBytes = 300

// sentence has no capital and no full stop, since it begins with a path.
func sentence(what string, before, after *value.Value) string {
	show := func(v *value.Value) string { return rule.Abridge(source.Flow(v), shownMaxBytes) }
	switch {
	case before == nil:
		return what + " is set to " + show(after)
	case after == nil:
		return what + " is removed; it was " + show(before)
	case before.Is(value.List) && after.Is(value.List):
		gained, lost := without(after, before), without(before, after)
		switch {
		case len(gained.Items) > 0 && len(lost.Items) == 0:
			return what + " gains " + show(gained)
		case len(gained.Items) == 0 && len(lost.Items) > 0:
			return what + " loses " + show(lost)
		case len(gained.Items) > 0 && len(after.Items) > 2:
			return what + " gains " + show(gained) + " and loses " + show(lost)
		}
	}
	return what + " changes from " + show(before) + " to " + show(after)
}

func without(list, others *value.Value) *value.Value {
	taken := map[[32]byte]bool{}
	for i := range others.Items {
		taken[others.Items[i].Fingerprint()] = true
	}
	return &value.Value{Kind: value.List, Items: slices.DeleteFunc(slices.Clone(list.Items), func(v value.Value) bool { return taken[v.Fingerprint()] })}
}
