// Package threshold names the numbers in a mandate that a sweep can vary, and makes a version of the
// mandate for each value.
package threshold

import (
	"fmt"
	"slices"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

// A Threshold is one number of one draft.
type Threshold struct {
	Name    string // in full, such as cap.amount
	Draft   int    // its place among the drafts
	RuleID  string // empty for a number that contracts read
	Current value.Decimal

	policy   *evaluator.Policy
	document *value.Value
	number   *value.Value // within document
	aside    bool         // a window beside a maximum: the rule's id alone does not mean it
}

func in(p *evaluator.Policy, draft int) []*Threshold {
	all := Of(p.Source(), p.Rules())
	for _, t := range all {
		t.Draft, t.policy = draft, p
	}
	return all
}

// Of lists the thresholds in a mandate's normal form, in the order of its rules. Only those that Find returns have Variants.
func Of(normal []byte, rules []evaluator.RuleSummary) (all []*Threshold) {
	document, _ := value.Parse(normal, limit.DocumentMaxLevels) // the compiler wrote it
	ruleID := ""
	add := func(name string, number *value.Value) {
		if number.Is(value.Number) {
			current, _ := value.ParseDecimal(number.Text)
			all = append(all, &Threshold{Name: name, RuleID: ruleID, Current: current, document: &document, number: number})
		}
	}
	for i, summary := range rules[:len(items(document.Get("rules")))] {
		ruleID = summary.RuleID
		conditions, before := document.Get("rules").Items[i].Get("conditions"), len(all)
		bounds(conditions, ruleID, add)
		for _, key := range []string{"max_count", "max_sum", "min_confidence", "window_seconds"} {
			add(ruleID+"."+key, conditions.Get(key))
		}
		if len(all) > before+1 && conditions.Get("window_seconds") != nil {
			all[len(all)-1].aside = true
		}
	}
	ruleID = ""
	for _, key := range []string{"limits", "ceilings"} {
		settings(document.Get(key), key, add)
	}
	tellApart(all)
	return all
}

func items(v *value.Value) []value.Value {
	if v == nil {
		return nil
	}
	return v.Items
}

func bounds(condition *value.Value, ruleID string, add func(string, *value.Value)) {
	members := items(condition.Get("rules"))
	for i := range members {
		bounds(&members[i], ruleID, add)
	}
	field, operator, operand := condition.Get("field"), condition.Get("operator"), condition.Get("value")
	switch {
	case field == nil || operator == nil:
	case operator.Text == "between" || operator.Text == "not_between":
		add(ruleID+"."+field.Text+".low", &operand.Items[0])
		add(ruleID+"."+field.Text+".high", &operand.Items[1])
	default:
		add(ruleID+"."+field.Text, operand)
	}
}

func settings(v *value.Value, name string, add func(string, *value.Value)) {
	add(name, v)
	for i := 0; v.Is(value.Object) && i < len(v.Items); i++ {
		settings(&v.Items[i], name+"."+v.Items[i].Key, add)
	}
}

// tellApart numbers the thresholds that would share a name.
func tellApart(all []*Threshold) {
	byName := map[string][]*Threshold{}
	for _, t := range all {
		byName[t.Name] = append(byName[t.Name], t)
	}
	for name, same := range byName {
		for i := 0; len(same) > 1 && i < len(same); i++ {
			same[i].Name = fmt.Sprintf("%s#%d", name, i+1)
		}
	}
}

// Variants returns the drafts once for each value, with that value in the threshold's place.
func (t *Threshold) Variants(drafts []*evaluator.Policy, values []value.Decimal) ([][]*evaluator.Policy, error) {
	variants := make([][]*evaluator.Policy, len(values))
	for i, v := range values {
		t.number.Text = v.String()
		version, err := evaluator.Load(t.document.Canonical(), t.policy.Tools())
		if problems := evaluator.Diagnose(err); len(problems) > 0 {
			// Its line would be that of the normal form, which the user has not seen.
			return nil, fault.Malformed.Errorf("%s cannot be %s: %s", t.Name, t.number.Show(), problems[0].Message)
		} else if err != nil {
			return nil, err
		}
		variants[i] = slices.Clone(drafts)
		variants[i][t.Draft] = version
	}
	return variants, nil
}
