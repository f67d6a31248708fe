package rule

import (
	stdjson "encoding/json"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/internal/operators"
	"github.com/writ-ledger/writ/internal/value"
)

// A Need is what one argument must be for a comparison not to match.
type Need struct {
	Path     value.Path
	Operator string
	Value    stdjson.RawMessage
	Text     string

	met bool // the call has it so already
}

const remediesMaxCount = 8

// Remedies returns ways to keep a rule's condition from matching. Each is enough, if all its needs
// are met and no other argument changes.
func (r *Rule) Remedies(reader *Reader) [][]Need {
	ways := r.When.remedies(reader)
	for i := range ways {
		ways[i] = unmet(ways[i])
	}
	return ways
}

func (g *Group) remedies(r *Reader) (ways [][]Need) {
	if !g.Any {
		matches := g.Match(r)
		for _, member := range g.Members {
			if len(ways) < remediesMaxCount && (matches || !member.Match(r)) {
				ways = append(ways, member.remedies(r)...)
			}
		}
		return ways[:min(len(ways), remediesMaxCount)]
	}
	ways = [][]Need{nil}
	for _, member := range g.Members {
		more, before := member.remedies(r), len(ways)
		for _, other := range more[1:] {
			for i := 0; i < before && len(ways) < remediesMaxCount; i++ {
				ways = append(ways, slices.Concat(ways[i], other))
			}
		}
		for i := range before {
			ways[i] = append(ways[i], more[0]...)
		}
	}
	return ways
}

func (c *Comparison) remedies(r *Reader) [][]Need {
	matched, flaw := c.Judge(r)
	opposite := opposites[c.operator]
	need := c.field.Need(opposite.name, c.operand, strings.TrimSpace(opposite.phrase+" "+c.shown), flaw)
	need.met = !matched
	return [][]Need{c.field.WithCurrency(need, flaw == None && !r.read(c.field).missing)} // a missing amount's was not checked
}

// Need says that the field must be as phrase has it. flaw is what is wrong with it now.
func (f *Field) Need(operator string, operand []byte, phrase string, flaw Violation) Need {
	text := f.Path.String() + " " + phrase
	if f.Declared != "" && operator != "not_exists" {
		text += " (" + f.Declared + ")"
	}
	if flaw == Miscased {
		text += ", with no key spelt in another letter case"
	}
	return Need{Path: f.Path, Operator: operator, Value: operand, Text: text}
}

// WithCurrency adds what an amount's currency must be. sound says that it is so already.
func (f *Field) WithCurrency(need Need, sound bool) []Need {
	if f.Currency == "" {
		return []Need{need}
	}
	currency := value.Text(f.Currency)
	return []Need{need, {f.CurrencyPath, "==", currency.AppendJSON(nil), f.CurrencyPath.String() + " equal to " + currency.Show(), sound}}
}

// unmet keeps the needs that call for a change, and those that such a change could upset.
func unmet(needs []Need) []Need {
	changed, above, seen := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, n := range needs {
		for depth := 1; !n.met && depth <= len(n.Path); depth++ {
			above[n.Path[:depth].String()] = true
		}
		changed[n.Path.String()] = changed[n.Path.String()] || !n.met
	}
	return slices.DeleteFunc(needs, func(n Need) bool {
		touched, key := above[n.Path.String()], n.Text+string(n.Value)
		for depth := range n.Path {
			touched = touched || changed[n.Path[:depth].String()]
		}
		repeated := seen[key]
		seen[key] = true
		return !touched || repeated
	})
}

var opposites = [...]struct{ name, phrase string }{
	operators.Equal:       {"!=", "other than"},
	operators.NotEqual:    {"==", "equal to"},
	operators.In:          {"not_in", "none of"},
	operators.NotIn:       {"in", "one of"},
	operators.More:        {"<=", "at most"},
	operators.AtLeast:     {"<", "less than"},
	operators.Less:        {">=", "at least"},
	operators.AtMost:      {">", "more than"},
	operators.Between:     {"not_between", "outside"},
	operators.NotBetween:  {"between", "within"},
	operators.Matches:     {"not_matches", "not matching"},
	operators.StartsWith:  {"not_starts_with", "not starting with"},
	operators.EndsWith:    {"not_ends_with", "not ending with"},
	operators.Contains:    {"not_contains", "not containing"},
	operators.NotContains: {"contains", "containing"},
	operators.ContainsAny: {"not_contains_any", "containing none of"},
	operators.ContainsAll: {"not_contains_all", "lacking one of"},
	operators.SubsetOf:    {"not_subset_of", "containing something besides"},
	operators.Longer:      {"not_length_gt", "no longer than"},
	operators.Shorter:     {"not_length_lt", "no shorter than"},
	operators.Exists:      {"not_exists", "left out"},
	operators.NotExists:   {"exists", "given"},
}
