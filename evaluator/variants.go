package evaluator

import (
	"slices"

	"github.com/writ-ledger/writ/evaluator/internal/expr"
	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/value"
)

// Variants are sets whose mandates differ only in numbers. A call is prepared once for all of them,
// and a rule that they have in common is run once.
type Variants struct {
	sets   []*Set
	joined Set // has the first set's rules, and beside each the versions that prepare differently
	places map[*entry]place
}

// A place says which rule of which set an entry of the joined set stands for.
type place struct{ set, entry int }

const everySet = -1

// NewVariants takes at least one set, and refuses sets that differ in more than numbers.
func NewVariants(sets ...*Set) (*Variants, error) {
	first := sets[0]
	v := &Variants{sets: sets, joined: *first, places: map[*entry]place{}}
	v.joined.entries, v.joined.index, v.joined.covenants = nil, rule.Index{}, nil
	varies := make([]bool, len(first.entries))
	for _, s := range sets {
		if !slices.EqualFunc(first.policies, s.policies, sameButForNumbers) {
			return nil, fault.Invalid.Errorf("the versions must be of one mandate, and differ only in numbers")
		}
		for i, p := range first.policies {
			first.markChanged(p, s.policies[i], varies)
		}
		v.joined.covenants = append(v.joined.covenants, s.covenants...)
	}

	var places []place
	for i := range first.entries {
		for k, s := range sets {
			e := s.entries[i]
			e.covenant += k * len(first.covenants)
			v.joined.index.Add(e.Actions, len(places))
			if v.joined.entries = append(v.joined.entries, e); !varies[i] {
				places = append(places, place{everySet, i})
				break
			}
			places = append(places, place{k, i})
		}
	}
	v.joined.addScreens()
	for i, at := range places {
		v.places[&v.joined.entries[i]] = at
	}
	return v, nil
}

func sameButForNumbers(a, b *Policy) bool {
	var alike func(a, b value.Value) bool
	alike = func(a, b value.Value) bool {
		return a.Kind == b.Kind && a.Key == b.Key && (a.Text == b.Text || a.Kind == value.Number) && slices.EqualFunc(a.Items, b.Items, alike)
	}
	if same := a.hash == b.hash; same || a.IsCharter() || !slices.Equal(a.compiled.Schemas, b.compiled.Schemas) {
		return same && slices.Equal(a.compiled.Schemas, b.compiled.Schemas)
	}
	return alike(*a.document(), *b.document())
}

// markChanged marks the entries of p that its other version may prepare differently.
func (s *Set) markChanged(p, other *Policy, varies []bool) {
	if p.hash == other.hash {
		return
	}
	settings, rules, _ := split(p)
	otherSettings, otherRules, _ := split(other)
	for i, e := range s.entries {
		// A limit's numbers are not read until the call is decided.
		if e.policy == p.compiled && e.Limit == nil && !varies[i] {
			varies[i] = rules[e.ID].Fingerprint() != otherRules[e.ID].Fingerprint() ||
				e.Must != nil && (readsChanged(e.Must.Rule, &settings, &otherSettings) || readsChanged(e.Must.AppliesWhen, &settings, &otherSettings))
		}
	}
}

// readsChanged reports whether an expression names something that two versions of a mandate set differently.
func readsChanged(expression *expr.Node, settings, otherSettings *value.Value) bool {
	for n := range expression.All() {
		if n.Op != expr.Name || n.Path[0] != "mandate" && n.Path[0] != "case" {
			continue
		}
		one, other, path := settings, otherSettings, n.Path
		if path[0] == "mandate" {
			path = path[1:]
		}
		for _, key := range path {
			one, other = one.Get(key), other.Get(key)
		}
		if one != nil && one.Fingerprint() != other.Fingerprint() {
			return true
		}
	}
	return false
}

// Preparer is Set.Preparer for all the sets. What it returns is for a Picker, not for Decide.
func (v *Variants) Preparer() func(*events.Call) Input { return v.joined.Preparer() }

// Picker returns a function that takes from a prepared call what set k would have prepared. It is for one
// goroutine at a time, and each result is good until the next.
func (v *Variants) Picker(k int) func(*Input) *Input {
	s, own := v.sets[k], new(Input)
	return func(all *Input) *Input {
		hits := own.hits[:0]
		for _, h := range all.hits {
			if at := v.places[h.entry]; at.set == k || at.set == everySet {
				h.entry = &s.entries[at.entry]
				hits = append(hits, h)
			}
		}
		*own = *all
		own.set, own.hits = s, hits
		if n := len(s.covenants); all.views.list != nil {
			own.views.list = all.views.list[k*n : (k+1)*n]
		}
		return own
	}
}
