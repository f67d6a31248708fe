package evaluator

import (
	"cmp"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/evaluator/internal/study"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

// idle are the settings that no verdict rests on.
var idle = []string{
	"description", "mode", "escalation", "redact", "order of rules", "packs",
	"charter_dsl", "kind", "version", "policy_release", "authored_by", "implemented_by", "trace_requirements",
}

// searched are the settings of a mandate whose effect a search may well miss.
var searched = []string{"limits", "ceilings", "case", "tools"}

// explainSetting takes the change back in the new version, and makes it in the old: another change may hide it in either.
func (x *explainer) explainSetting(changes []Change, first bool) {
	c := changes[0]
	d := Difference{Kind: c.Kind, Setting: x.subject(c)[1], Changes: changes, Summary: "The setting " + told(changes)}
	if len(changes) > 1 || d.Setting != c.Path {
		d.Kind = "changed"
	}
	var shift study.Shift
	path, err := value.ParsePath(d.Setting)
	if err != nil || slices.Contains(idle, path[0].Key) || first && path[0].Key != "status" && path[0].Key != rule.UnknownAgentID {
		if first && (x.after.charter != nil || c.Path == "description") {
			return // a first version is told by its rules
		}
		d.Effect = "neither"
		x.found = append(x.found, d)
		return
	}
	var undone, done *Policy
	switch tool, rebinds := strings.CutPrefix(c.Path, "schema version of "); {
	case x.settings == limit.DiffMaxSettings || !x.Complete():
	case rebinds:
		undone = x.after.rebound(x.before, tool)
	case c.Path == "known tool":
		for _, c := range changes {
			name, _ := value.Parse(c.After, 1) // diff wrote it
			undone = cmp.Or(undone, x.after).rebound(x.before, name.Text)
		}
	case x.before.IsCharter() == x.after.IsCharter():
		undone, done = x.after.hybrid(x.before, path), x.before.hybrid(x.after, path)
	}
	if undone != nil {
		shift.Join(x.Between(undone.subject(), x.after.subject()))
	}
	if done != nil && (undone == nil || shift == study.Shift{}) {
		shift.Join(x.Between(x.before.subject(), done.subject()))
	}
	if x.settings = min(x.settings+1, limit.DiffMaxSettings); undone == nil && done == nil || !inWords(changes) && (x.after.charter != nil || slices.Contains(searched, path[0].Key)) {
		d.Effect = "unknown"
	}
	x.add(d, shift)
}

// explainRest holds the two versions against each other whole, so that no effect goes untold.
func (x *explainer) explainRest(first bool) {
	if first && x.after.charter == nil {
		return
	}
	shift := x.Between(x.before.subject(), x.after.subject())
	if first {
		var parts []string
		for _, r := range x.after.Rules() {
			parts = append(parts, r.Summary)
		}
		x.add(Difference{Kind: "added", Summary: "The new charter will " + rule.Shorten(strings.Join(parts, "; ")) + "."}, shift)
		return
	}
	if x.all.Stricter != nil {
		shift.Stricter = nil
	}
	if x.all.Looser != nil {
		shift.Looser = nil
	}
	if shift != (study.Shift{}) {
		x.add(Difference{Kind: "changed", Summary: "Together, the changes do what none was seen to do alone."}, shift)
	}
}
