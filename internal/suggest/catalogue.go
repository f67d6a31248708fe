package suggest

import (
	"maps"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/schemas"
)

// A catalogue has the tools that were called, and what was passed to them.
type catalogue struct {
	registry   schemas.Registry
	byName     map[string]*tool // folded
	quantities int              // arguments that are measured, or one more if some are not
}

type tool struct {
	name        string
	schema      map[string]*schemas.Path // nil unless it is registered
	calls       int64
	departments map[string]int64 // their calls
	root        argument
}

func (c *catalogue) find(action string) (*tool, error) {
	folded := value.Fold(action)
	if t := c.byName[folded]; t != nil {
		return t, nil
	} else if len(c.byName) == limit.SuggestMaxTools {
		return nil, fault.TooLarge.Errorf("history has more than the limit of %d tools: draft for some agents or one department at a time", limit.SuggestMaxTools)
	}
	t := &tool{name: strings.Clone(strings.TrimSpace(action)), departments: map[string]int64{}}
	if registered := c.registry.Get(action); registered != nil {
		paths, err := registered.Paths()
		if err != nil {
			return nil, err
		}
		t.name, t.schema = registered.Name, make(map[string]*schemas.Path, len(paths))
		for i := range paths {
			t.schema[paths[i].Path] = &paths[i]
		}
	}
	c.byName[strings.Clone(folded)] = t
	return t, nil
}

func (c *catalogue) sorted() []*tool {
	return slices.SortedFunc(maps.Values(c.byName), func(a, b *tool) int { return strings.Compare(a.name, b.name) })
}

func (c *catalogue) add(call call, departments []string) {
	call.tool.calls++
	for _, department := range departments {
		call.tool.departments[department]++
	}
	if call.arguments.Is(value.Object) {
		c.walk(call, &call.tool.root, call.arguments, nil)
	}
}

// walk measures v, which is a member of parent or an element of one.
func (c *catalogue) walk(call call, a *argument, v, parent *value.Value) {
	if a == nil || v.Kind == value.Null {
		return
	}
	a.add(call, v, parent)
	for i := range v.Items {
		if v.Kind == value.List {
			c.walk(call, c.below(call.tool, a, ""), &v.Items[i], parent)
		} else if v.Items[i].Key != "" {
			c.walk(call, c.below(call.tool, a, v.Items[i].Key), &v.Items[i], v)
		}
	}
}

// below returns a member or, with no key, the elements. It is nil if no rule could name that, or past the limit.
func (c *catalogue) below(t *tool, a *argument, key string) *argument {
	if known := a.below[key]; known != nil {
		return known
	}
	// Where a call lacks it, a metadata rule would read metadata.arguments in its place.
	if t.schema == nil && a == &t.root && key == "arguments" {
		return nil
	}
	next := &argument{path: a.path + "[]", key: a.key}
	if key != "" {
		next.path, next.key = strings.Clone(value.Child(a.path, key)), strings.Clone(key)
	}
	if next.schema = t.schema[next.path]; t.schema != nil && next.schema == nil || len(next.path) > limit.PathMaxBytes {
		return nil
	}
	// In a list, a condition on the currency would hold for any element, not for the amount's own.
	currency := t.schema[value.Child(a.path, "currency")]
	next.priced = moneyKey().MatchString(key) && !strings.Contains(next.path, "[]") && (t.schema == nil || currency != nil && slices.Contains(currency.Type, "string"))
	if c.quantities = min(c.quantities, limit.SuggestMaxQuantities) + 1; c.quantities > limit.SuggestMaxQuantities {
		return nil
	}
	if a.below == nil {
		a.below = map[string]*argument{}
	}
	a.below[strings.Clone(key)] = next
	return next
}

// nameable reports whether a list of action types would take the tool's name for just that tool.
func (t *tool) nameable() bool {
	return !strings.Contains(t.name, "*") && (t.schema != nil || !strings.Contains(t.name, ",") && !strings.Contains(t.name, "->"))
}

// key sorts all calls, for which t is nil, before any tool.
func (t *tool) key() string {
	if t == nil {
		return ""
	}
	return t.name
}

func (t *tool) of() string {
	if t == nil {
		return ""
	}
	return " of " + value.Quote(t.name)
}
