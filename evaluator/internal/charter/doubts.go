package charter

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
)

// Only so many tools and rules are compared with one another, and so many doubts told.
const (
	doubtsMaxNames = 200
	doubtsMaxCount = 10
)

func few[T any](list []T) []T { return list[:min(len(list), doubtsMaxNames)] }

// Doubts names what is valid, and may well stop less than its author thinks. These are no warnings, which
// would keep the charter from being accepted: each may be meant.
func (c *Charter) Doubts() (doubts []string) {
	say := func(format string, args ...any) {
		if len(doubts) < doubtsMaxCount {
			doubts = append(doubts, c.CharterID+": "+fmt.Sprintf(format, args...))
		}
	}
	usable, delegates := map[string]bool{}, false
	for _, a := range c.Agents {
		for _, tool := range a.Tools {
			usable[tool] = true
		}
		delegates = delegates || slices.Contains(a.Operations, Delegate)
	}
	for i := 0; c.BreakGlass != nil && i < len(c.BreakGlass.Tools); i++ {
		usable[c.BreakGlass.Tools[i]] = true
	}
	names := few(slices.Sorted(maps.Keys(usable)))
	for _, b := range few(c.Bindings) {
		for _, tool := range few(b.Attach.Tools) {
			if !usable[tool] && len(doubts) < doubtsMaxCount {
				say("the constraint %s is attached to %s, which no agent may use%s", b.ID, value.Quote(tool), source.Suggest(tool, names))
			}
		}
	}
	for _, deny := range few(c.Permissions.Deny) {
		for _, tool := range deny.Tools[:min(len(deny.Tools), doubtsMaxCount)] {
			if hint := source.Suggest(tool, names); !usable[tool] && hint != "" {
				say("the rule %s denies %s, which no agent may use anyway%s", deny.ID, value.Quote(tool), hint)
			}
		}
		for _, resource := range deny.Resources {
			switch {
			case path.IsAbs(resource) && !isFolder(resource) && !strings.Contains(path.Base(resource)[1:], ".") && path.Base(resource) != ".env":
				say("the rule %s denies only %s itself: for a folder, end it with a slash", deny.ID, value.Quote(resource))
			case !path.IsAbs(resource) && !strings.Contains(resource, ":") && strings.ContainsAny(resource, "/.~"):
				say("the rule %s denies the name %s, and no file or folder: a path must be absolute", deny.ID, value.Quote(resource))
			}
		}
		if i := slices.IndexFunc(few(c.Permissions.Allow), func(allow Permission) bool { return c.outranks(&allow, &deny, usable) }); i >= 0 {
			say("the rule %s does not stop what %s allows, whose scope is more specific: give it the scope resource", deny.ID, c.Permissions.Allow[i].ID)
		}
	}
	if slices.Contains(c.Evidence, events.Delegation) && !delegates {
		say("no agent may delegate, so no task can have the %s that its certificate needs", events.Delegation)
	}
	if slices.Contains(c.Evidence, events.BreakGlassEvidence) {
		say("only a task with break-glass has the %s that its certificate needs", events.BreakGlassEvidence)
	}
	return doubts
}

// outranks reports whether a deny gives way to an allow that is no exception within its resources. With none, it must name a usable tool.
func (c *Charter) outranks(allow, deny *Permission, usable map[string]bool) bool {
	meet := func(a, b []string) bool {
		return len(a) == 0 || len(b) == 0 || slices.ContainsFunc(few(a), func(name string) bool { _, found := slices.BinarySearch(b, name); return found })
	}
	covered := func(denied string) bool {
		return slices.ContainsFunc(few(allow.Resources), resource{name: path.Clean(denied)}.is)
	}
	order := c.Permissions.Resolution.Order
	if slices.Index(order, allow.Scope) >= slices.Index(order, deny.Scope) || allow.Action != deny.Action || !meet(allow.Roles, deny.Roles) || !meet(allow.Tools, deny.Tools) {
		return false
	}
	if len(deny.Resources) == 0 {
		return slices.ContainsFunc(few(deny.Tools), func(tool string) bool { return usable[tool] })
	}
	return len(allow.Resources) == 0 || slices.ContainsFunc(deny.Resources[:min(len(deny.Resources), doubtsMaxCount)], covered)
}
