package evaluator

import (
	"cmp"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/evaluator/internal/study"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/lazy"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/schemas"
)

// A Difference is what changes in one rule, contract or setting, and which way that moves verdicts.
type Difference struct {
	Kind     string   `json:"kind" jsonschema:"added, removed, changed or renamed"`
	RuleID   string   `json:"rule_id,omitempty" jsonschema:"Or that of a contract"`
	Setting  string   `json:"setting,omitempty" jsonschema:"The path of what is no rule. With neither, this is about the changes together"`
	Summary  string   `json:"summary"`
	Effect   string   `json:"effect" jsonschema:"stricter, looser, both or neither; unknown if made-up calls cannot tell"`
	Stricter *Example `json:"stricter,omitzero"`
	Looser   *Example `json:"looser,omitzero"`
	Changes  []Change `json:"changes,omitempty" jsonschema:"Key by key"`
}

type explainer struct {
	before, after *Policy
	*study.Contrast
	rulesBefore, rulesAfter map[string][]*rule.Rule // by their ids, and by those of their contracts

	found    []Difference
	all      study.Shift
	settings int
}

// Explain says what changes from before, which may be nil, to after, as if both were enforced. An effect
// rests on made-up calls, so "neither" means that none was found which the change decides otherwise.
func Explain(before, after *Policy, tools schemas.Registry) []Difference {
	return explain(before, after, tools, limit.StudyMaxWork)
}

func explain(before, after *Policy, tools schemas.Registry, work int) []Difference {
	changes := diff(before, after)
	if len(changes) == 0 {
		return nil
	}
	x := &explainer{before: cmp.Or(before, &Policy{compiled: &rule.Policy{ID: after.ID()}, normal: []byte("{}")}), after: after}
	x.Contrast = study.NewContrast(x.before.study(tools, work), after.study(tools, work))
	x.rulesBefore, x.rulesAfter = byID(x.before), byID(after)
	changes = x.findRenamed(changes)
	together := map[[2]string][]Change{}
	for _, c := range changes {
		together[x.subject(c)] = append(together[x.subject(c)], c)
	}
	for _, c := range changes {
		group := together[x.subject(c)]
		if delete(together, x.subject(c)); group != nil && c.RuleID != "" {
			x.explainRule(group)
		} else if group != nil {
			x.explainSetting(group, before == nil)
		}
	}
	x.explainRest(before == nil)
	return x.found
}

func byID(p *Policy) map[string][]*rule.Rule {
	rules := map[string][]*rule.Rule{}
	for _, r := range p.compiled.Rules {
		rules[r.ID] = append(rules[r.ID], r)
		if r.Must != nil && r.Must.Contract != "" {
			rules[r.Must.Contract] = append(rules[r.Must.Contract], r)
		}
	}
	return rules
}

// subject is the same for the changes that are told together.
func (x *explainer) subject(c Change) [2]string {
	if path, err := value.ParsePath(c.Path); c.RuleID == "" && err == nil {
		return [2]string{"", partOf(x.after, path).String()}
	}
	return [2]string{c.RuleID}
}

// findRenamed takes out each pair of a removed and an added rule that differ only in their ids.
func (x *explainer) findRenamed(changes []Change) []Change {
	_, oldRules, _ := split(x.before)
	_, newRules, _ := split(x.after)
	body := func(rules map[string]*value.Value, c Change, kind string) (key [32]byte, ok bool) {
		if c.Kind != kind || c.Path != "" || rules[c.RuleID].Get("type") == nil {
			return key, false
		}
		r := rules[c.RuleID].Clone()
		r.Delete("id")
		return r.Fingerprint(), true
	}
	removed, renamed := map[[32]byte]string{}, map[string]bool{}
	for _, c := range changes {
		if key, ok := body(oldRules, c, "removed"); ok {
			removed[key] = c.RuleID
		}
	}
	for _, c := range changes {
		if key, ok := body(newRules, c, "added"); ok && removed[key] != "" {
			x.found = append(x.found, Difference{Kind: "renamed", RuleID: c.RuleID, Effect: "neither", Summary: "The rule " + removed[key] + " is now called " + c.RuleID + "."})
			renamed[c.RuleID], renamed[removed[key]], removed[key] = true, true, ""
		}
	}
	return slices.DeleteFunc(changes, func(c Change) bool { return renamed[c.RuleID] })
}

func (x *explainer) explainRule(changes []Change) {
	id := changes[0].RuleID
	before, after := x.rulesBefore[id], x.rulesAfter[id]
	d := Difference{Kind: "changed", RuleID: id, Changes: changes}
	switch isRule := len(before) == 1 && before[0].ID == id; {
	case before == nil && changes[0].Path == "":
		d.Kind, d.Changes, d.Summary = "added", nil, "The new rule "+id+" will "+after[0].Describe()+"."
	case after == nil && changes[0].Path == "":
		d.Kind, d.Changes, d.Summary = "removed", nil, "The rule "+id+" is gone; it used to "+before[0].Describe()+"."
	case !isRule:
		d.Summary = "In the contract " + id + ", " + told(changes)
	case len(changes) == 1 && before[0].Describe() != after[0].Describe() && !abridged().MatchString(before[0].Describe()+after[0].Describe()):
		d.Summary = "The rule " + id + " used to " + before[0].Describe() + ". It will " + after[0].Describe() + "."
	default:
		d.Summary = "The rule " + id + " will " + after[0].Describe() + ". In it, " + told(changes)
	}
	shift := x.Rules(before, after)
	if shift == (study.Shift{}) && !inWords(changes) && slices.ContainsFunc(slices.Concat(before, after), stops) && x.Unsure(before, after) {
		d.Effect = presumed(changes, before, after)
	}
	if len(before) == 1 && len(after) == 1 && before[0].Guard != nil && after[0].Guard != nil && before[0].Guard.Text != after[0].Guard.Text {
		d.Effect, shift = "unknown", study.Shift{} // only a model could tell
	}
	x.add(d, shift)
}

var abridged = lazy.Regexp(` and \d+ more|…`)

func stops(r *rule.Rule) bool { return r.Verdict != events.Allow }

func inWords(changes []Change) bool {
	return !slices.ContainsFunc(changes, func(c Change) bool {
		return !slices.Contains([]string{"description", "reason", "because", "evidence_refs"}, c.Path[strings.LastIndex(c.Path, ".")+1:])
	})
}

// presumed is the effect of a change for which no call could be made up, where its form leaves no doubt.
func presumed(changes []Change, before, after []*rule.Rule) string {
	switch {
	case before == nil:
		return "stricter"
	case after == nil:
		return "looser"
	case len(changes) > 1 || changes[0].Path != "conditions.max_count" && changes[0].Path != "conditions.max_sum":
		return "unknown"
	case after[0].Limit.Max.Cmp(before[0].Limit.Max) < 0:
		return "stricter"
	}
	return "looser"
}

func told(changes []Change) string {
	var parts []string
	for _, c := range changes[:min(len(changes), changesMaxPerRule)] {
		parts = append(parts, c.Summary)
	}
	if len(changes) > changesMaxPerRule {
		parts = append(parts, "and more")
	}
	return strings.TrimSuffix(strings.Join(parts, "; "), ".") + "."
}

func (x *explainer) add(d Difference, shift study.Shift) {
	switch {
	case shift.Stricter != nil && shift.Looser != nil:
		d.Effect = "both"
	case !x.Complete():
		d.Effect = "unknown"
	case shift.Stricter != nil:
		d.Effect = "stricter"
	case shift.Looser != nil:
		d.Effect = "looser"
	case d.Effect == "":
		d.Effect = "neither"
	}
	if x.all.Join(shift); len(x.found) < limit.StudyMaxExamples {
		d.Stricter, d.Looser = shift.Stricter, shift.Looser
	}
	x.found = append(x.found, d)
}
