package rule

import (
	"slices"
	"strings"

	"github.com/writ-ledger/writ/internal/value"
)

// A Pattern matches folded action types.
type Pattern struct {
	text  string
	parts []string // the folded text between wildcards
}

// Glob returns the pattern in which * stands for any text.
func Glob(text string) Pattern { return Pattern{text, strings.Split(value.Fold(text), "*")} }

// Exactly returns the pattern that matches one tool, whatever its name holds.
func Exactly(name string) Pattern { return Pattern{name, []string{value.Fold(name)}} }

// Match reports whether a folded action type fits.
func (p Pattern) Match(action string) bool {
	if len(p.parts) == 1 {
		return action == p.parts[0]
	}
	rest, ok := strings.CutPrefix(action, p.parts[0])
	for _, part := range p.parts[1 : len(p.parts)-1] {
		if ok {
			_, rest, ok = strings.Cut(rest, part)
		}
	}
	return ok && strings.HasSuffix(rest, p.parts[len(p.parts)-1])
}

// Parts returns the folded texts between the wildcards. The caller must not change them.
func (p Pattern) Parts() []string { return p.parts }

// Patterns match what any one of them matches.
type Patterns []Pattern

// Match reports whether a folded action type fits.
func (ps Patterns) Match(action string) bool {
	return slices.ContainsFunc(ps, func(p Pattern) bool { return p.Match(action) })
}

func (ps Patterns) String() string {
	if len(ps) == 1 && ps[0].text == "*" {
		return "any call"
	}
	return list(ps.texts())
}

func (ps Patterns) texts() []string {
	texts := make([]string, len(ps))
	for i, p := range ps {
		texts[i] = p.text
	}
	return texts
}

// An Index finds, in a time that does not grow with the number of named tools, the items whose
// patterns match an action type. Items are numbers, added in rising order.
type Index struct {
	exact map[string]named
	wild  []wildcard
	known map[string]int // position in wild, by pattern
}

type named struct {
	items  []int
	screen Screen
}

type wildcard struct {
	Pattern
	items []int
}

// Add files item under each of patterns.
func (x *Index) Add(patterns Patterns, item int) {
	if x.exact == nil {
		x.exact, x.known = map[string]named{}, map[string]int{}
	}
	add := func(items []int) []int {
		if len(items) > 0 && items[len(items)-1] == item {
			return items
		}
		return append(items, item)
	}
	for _, p := range patterns {
		key := strings.Join(p.parts, "*")
		if len(p.parts) == 1 {
			x.exact[key] = named{items: add(x.exact[key].items)}
			continue
		}
		at, ok := x.known[key]
		if !ok {
			at, x.known[key] = len(x.wild), len(x.wild)
			x.wild = append(x.wild, wildcard{Pattern: p})
		}
		x.wild[at].items = add(x.wild[at].items)
	}
}

// AddScreens gives each named tool one, once all items have been added. usual is what Rule.Usual gave.
func (x *Index) AddScreens(ruleOf func(item int) (r *Rule, usual string)) {
	for action, n := range x.exact {
		x.exact[action] = named{n.items, newScreen(n.items, ruleOf)}
	}
}

// Scratch is room on the caller's stack for the items of several patterns.
type Scratch [32]int

// Find returns the items for a folded action type, in rising order. The caller must not change them.
func (x *Index) Find(action string, scratch *Scratch) []int {
	items, _ := x.FindScreened(action, scratch)
	return items
}

// FindScreened also returns the screen for those of the items that name the action type.
func (x *Index) FindScreened(action string, scratch *Scratch) ([]int, Screen) {
	n := x.exact[action]
	items, merged := n.items, false
	for i := range x.wild {
		switch w := &x.wild[i]; {
		case !w.Match(action):
		case len(items) == 0:
			items = w.items
		case !merged:
			items, merged = append(append(scratch[:0], items...), w.items...), true
		default:
			items = append(items, w.items...)
		}
	}
	if merged {
		slices.Sort(items)
		items = slices.Compact(items)
	}
	return items, n.screen
}
