package charter

import (
	"slices"
	"strings"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

// A reachSearch looks for allow rules that can decide no call. Each step is one look-up in a map.
type reachSearch struct {
	listed  map[listing]bool
	granted nameSet
	denies  []Permission
	naming  map[ruleTerm][]int // the denies that have each term
	named   map[denyTerm]bool
	steps   int
}

// A ruleTerm is a name in one of a permission's lists, or "" for a list that is empty.
type ruleTerm struct {
	action string
	list   int
	name   string
}

type denyTerm struct {
	deny, list int
	name       string
}

const resourceList = 2

func listsOf(p *Permission) [3][]string {
	lists := [3][]string{p.Roles, p.Tools, p.Resources}
	for i := range lists {
		if len(lists[i]) == 0 {
			lists[i] = []string{""}
		}
	}
	return lists
}

func (r *fileReader) checkReach(permissions *value.Value, listed map[listing]bool, granted nameSet) {
	s := reachSearch{listed: listed, granted: granted, denies: r.form.Permissions.Deny, naming: map[ruleTerm][]int{}, named: map[denyTerm]bool{}}
	for i := range s.denies {
		for list, names := range listsOf(&s.denies[i]) {
			for _, name := range names {
				term := ruleTerm{s.denies[i].Action, list, name}
				s.naming[term], s.named[denyTerm{i, list, name}] = append(s.naming[term], i), true
			}
		}
	}
	for i := range r.form.Permissions.Allow {
		allow, why := &r.form.Permissions.Allow[i], ""
		if allow.Action == Mint || allow.Action == Emit {
			why = allow.Action + " is Writ's own operation, which only constraints judge"
		} else if held := s.held(allow); !held && allow.Action == ToolCall {
			why = "no agent that it applies to has one of its tools in allowed_tools"
		} else if !held {
			why = "no agent that it applies to has " + value.Quote(allow.Action) + " in allowed_operations"
			if !r.actions[allow.Action] && len(r.Warnings) < limit.DiagnosticsMaxCount {
				why += r.actions.suggest(allow.Action)
			}
		} else if deny := s.overruling(allow); deny != nil {
			why = value.Quote(deny.ID) + " denies all that it allows, at the same scope or a more specific one"
		}
		if s.spent() {
			r.Errorf(permissions, "too_large", "the permissions take more than the limit of %d steps to compare: use fewer rules, or shorter lists", limit.PermissionsMaxSteps)
			return
		}
		if why != "" {
			r.Warnf(r.allowNodes[i].Get("rule_id"), "unreachable_rule", "the rule %s can allow nothing: %s", value.Quote(allow.ID), why)
		}
	}
}

func (s *reachSearch) spent() bool { return s.steps > limit.PermissionsMaxSteps }

// held reports whether some agent with one of the rule's roles has its operation, or one of its tools.
func (s *reachSearch) held(allow *Permission) bool {
	lists, category := listsOf(allow), "tool"
	if allow.Action != ToolCall {
		lists[1], category = []string{allow.Action}, "operation"
	} else if slices.ContainsFunc(lists[1], func(tool string) bool { return s.granted[tool] || tool == "" && len(s.granted) > 0 }) {
		return true
	}
	scope := "role"
	if len(allow.Roles) == 0 {
		scope = ""
	}
	for _, role := range lists[0] {
		for _, name := range lists[1] {
			if s.steps++; s.spent() || s.listed[listing{scope, role, category, name}] {
				return true
			}
		}
	}
	return false
}

// overruling returns a deny that decides every call to which allow applies, or nil.
func (s *reachSearch) overruling(allow *Permission) *Permission {
	// Such a deny covers each name in each list, so only those that cover the rarest are tried.
	var fewest [][]int
	least := len(s.denies) + 1
	for list, names := range listsOf(allow) {
		for _, name := range names {
			var groups [][]int
			count := 0
			for _, wider := range namesCovering(list, name) {
				group := s.naming[ruleTerm{allow.Action, list, wider}]
				groups, count = append(groups, group), count+len(group)
			}
			if fewest == nil || count < least {
				fewest, least = groups, count
			}
		}
	}
	for _, group := range fewest {
		for _, i := range group {
			if s.steps++; s.spent() || slices.Index(rankWords, s.denies[i].Scope) <= slices.Index(rankWords, allow.Scope) && s.covers(i, allow) {
				return &s.denies[i]
			}
		}
	}
	return nil
}

func (s *reachSearch) covers(deny int, allow *Permission) bool {
	for list, names := range listsOf(allow) {
		for _, name := range names {
			wider := namesCovering(list, name)
			if s.steps += len(wider); !slices.ContainsFunc(wider, func(w string) bool { return s.named[denyTerm{deny, list, w}] }) {
				return false
			}
		}
	}
	return true
}

// namesCovering returns what matches all that name does: any, itself and, for a path, each folder above it.
func namesCovering(list int, name string) []string {
	if name == "" {
		return []string{""}
	}
	names := []string{"", name}
	if list == resourceList && strings.HasPrefix(name, "/") {
		for i := range len(name) - 1 {
			if name[i] == '/' {
				names = append(names, name[:i+1])
			}
		}
	}
	return names
}
