package threshold

import (
	"fmt"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
)

// Find returns the one threshold that a name means. That is its full name, or as much of its beginning as
// leaves no doubt, down to the rule's id. "POLICY/" may stand before it.
func Find(drafts []*evaluator.Policy, name string) (*Threshold, error) {
	if name == "" {
		return nil, fault.Malformed.Errorf("name the number to vary, such as cap or cap.amount")
	}
	var all, exact, begun []*Threshold
	for i, p := range drafts {
		if p.IsCharter() {
			continue
		}
		for _, t := range in(p, i) {
			for _, wanted := range slices.Compact([]string{name, strings.TrimPrefix(name, p.ID()+"/")}) {
				switch {
				case t.Name == wanted, t.RuleID == wanted && !t.aside:
					exact = append(exact, t)
				case len(wanted) > len(t.RuleID) && (strings.HasPrefix(t.Name, wanted+".") || strings.HasPrefix(t.Name, wanted+"#")):
					begun = append(begun, t)
				}
			}
			if all = append(all, t); len(drafts) > 1 {
				t.Name = p.ID() + "/" + t.Name
			}
		}
	}
	if exact == nil {
		exact = begun
	}
	switch len(exact) {
	case 0:
		return nil, missing(drafts, all, name)
	case 1:
		return exact[0], nil
	}
	return nil, fault.Malformed.Errorf("%s could mean %d numbers: name one of %s", value.Quote(name), len(exact), list(exact))
}

func missing(drafts []*evaluator.Policy, all []*Threshold, name string) error {
	others := "the draft has no bound, limit, window, or number in limits or ceilings"
	if len(all) > 0 {
		others = "these can be varied: " + list(all)
	}
	var names []string
	for _, p := range drafts {
		if !slices.ContainsFunc(p.Rules(), func(r evaluator.RuleSummary) bool { return r.RuleID == name || p.ID()+"/"+r.RuleID == name }) {
			continue
		} else if p.IsCharter() {
			return fault.Malformed.Errorf("%s is in a charter, and only the numbers of a mandate can be varied", value.Quote(name))
		}
		return fault.Malformed.Errorf("the rule %s has no number of its own to vary; %s", value.Quote(name), others)
	}
	for _, t := range all {
		names = append(names, t.RuleID, t.Name)
	}
	if hint := source.Suggest(name, names); hint != "" {
		return fault.Malformed.Errorf("no number is named %s%s", value.Quote(name), hint)
	}
	return fault.Malformed.Errorf("no number is named %s; %s", value.Quote(name), others)
}

func list(some []*Threshold) string {
	const shownMax = 12
	var texts []string
	for _, t := range some[:min(len(some), shownMax)] {
		texts = append(texts, fmt.Sprintf("%s (now %s)", t.Name, t.Current))
	}
	if len(some) > shownMax {
		texts = append(texts, fmt.Sprintf("and %d more", len(some)-shownMax))
	}
	return strings.Join(texts, ", ")
}
