package study

import (
	"slices"
	"strings"
	"time"

	"github.com/writ-ledger/writ/evaluator/internal/charter"
	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/evaluator/internal/sample"
	"github.com/writ-ledger/writ/internal/value"
)

// hookChecks returns the constraints that a charter's hooks hold a call to.
func (s *Study) hookChecks() (checks []*rule.Rule) {
	for i := 0; s.Charter != nil && i < len(s.Charter.Bindings); i++ {
		if !s.Charter.Bindings[i].JudgesLater() {
			checks = append(checks, s.Charter.Checks(i)...)
		}
	}
	return checks
}

func (s *Study) permissions() []charter.Permission {
	return slices.Concat(s.Charter.Permissions.Allow, s.Charter.Permissions.Deny)
}

// places returns the resources that the charter tells apart for a tool: one in each folder, and some that only seem to be.
func (s *Study) places(tool string) (inside, near []string) {
	var named []string
	for _, p := range s.permissions() {
		if s.spend(1) && (len(p.Tools) == 0 || slices.Contains(p.Tools, tool)) {
			named = append(named, p.Resources...)
		}
	}
	for _, e := range s.Charter.Registry {
		if e.Category == "path_prefix" {
			named = append(named, e.Value)
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(named))) {
		if folder, ok := strings.CutSuffix(name, "/"); ok {
			inside, near = append(inside, name+"file"), append(near, folder+"-old/file", name+"../file")
		} else {
			inside, near = append(inside, name), append(near, name+"-old")
		}
	}
	return inside, near
}

// errand returns an agent's call of a tool or for an operation, which is allowed if any such is.
func (s *Study) errand(a *charter.Agent, operation, tool string) *draft {
	d := s.apply(&draft{}, []edit{set("agent", a.ID), set("tool", tool), inDepartments(), set(a.ActorKey(), "actor-1"), set("task_id", "t1"), set("session", "s1")})
	if len(a.Models) > 0 {
		d = d.with(set("model", a.Models[0]))
	}
	if operation != charter.ToolCall {
		d = d.with(set("operation", operation))
	}
	if quiet := s.hush(d, nil, nil); quiet != nil {
		d = quiet
	}
	if !s.Complete() {
		return d
	}
	settings := []*draft{d}
	for _, e := range s.Charter.Registry {
		if (e.Scope == "tenant" || e.Scope == "session") && (e.Value == tool || e.Category != "tool") {
			settings = append(settings, d.with(set(e.Scope, e.ScopeID)))
		}
	}
	inside, _ := s.places(tool)
	for _, setting := range settings {
		for _, place := range append([]string{""}, inside...) {
			if placed := setting.with(s.place(setting, place)); s.passes(s.single("", placed)) {
				return placed
			} else if !s.Complete() {
				return d
			}
		}
	}
	return d
}

// place puts a resource where the tool's schema has it. With "", the call names none.
func (s *Study) place(d *draft, resource string) edit {
	e := set("resource", resource)
	for _, key := range []string{"path", "file_path"} {
		if s.shape(d.tool()).Has(keys(key)) {
			e.path = argument(keys(key))
		}
	}
	if resource == "" {
		e.to = nil
	}
	return e
}

// errands returns those that an agent is allowed.
func (s *Study) errands(a *charter.Agent) []*draft {
	if s.errandsOf[a.ID] == nil {
		for _, tool := range a.Tools {
			s.errandsOf[a.ID] = append(s.errandsOf[a.ID], s.errand(a, charter.ToolCall, tool))
		}
		for _, operation := range a.Operations {
			s.errandsOf[a.ID] = append(s.errandsOf[a.ID], s.errand(a, operation, operation))
		}
	}
	return s.errandsOf[a.ID]
}

func (s *Study) charterPlays() (plays []play) {
	for i := range s.Charter.Agents {
		plays = append(plays, s.agentPlays(&s.Charter.Agents[i])...)
	}
	for _, t := range s.hooks() {
		plays = append(plays, s.targetPlays(t)...)
	}
	for _, pair := range s.Charter.Duties.Rules {
		plays = append(plays, s.dutyPlays(pair)...)
	}
	return append(plays, s.glassPlays()...)
}

func (s *Study) agentPlays(a *charter.Agent) (plays []play) {
	add := func(what string, d *draft, edits ...edit) {
		plays = append(plays, s.single(a.ID+": "+what, d.with(edits...)))
	}
	vary := func(d *draft, e edit) { add(d.tool()+", where "+e.String(), d, e) }
	for i, d := range s.errands(a) {
		if add(d.tool(), d); !s.Complete() {
			return plays
		}
		inside, near := s.places(d.tool())
		for _, place := range slices.Concat(inside, near, []string{"", "relative/file"}[:2*min(len(inside), 1)]) {
			vary(d, s.place(d, place))
		}
		for _, e := range s.callEdits(a, d, i == 0) {
			vary(d, e)
		}
	}
	tools, operations := []string{otherTool}, []string{charter.Delegate}
	for _, p := range s.permissions() {
		if tools = append(tools, p.Tools...); p.Action != charter.ToolCall {
			operations = append(operations, p.Action)
		}
	}
	for _, tool := range slices.Compact(slices.Sorted(slices.Values(tools))) {
		if !slices.Contains(a.Tools, tool) && s.Complete() {
			add(tool+", which it is not allowed", s.errand(a, charter.ToolCall, tool))
		}
	}
	for _, operation := range slices.Compact(slices.Sorted(slices.Values(operations))) {
		if !slices.Contains(a.Operations, operation) {
			add(operation+", which it is not allowed", s.errand(a, operation, operation))
		}
	}
	return plays
}

// callEdits vary what gates read of a call and, for an agent's first, what holds for all its calls.
func (s *Study) callEdits(a *charter.Agent, d *draft, first bool) (edits []edit) {
	if first {
		edits = []edit{unset("model"), unset(a.ActorKey()), unset("task_id"), unset("session"), set("tool", sample.Recased(d.tool()))}
		for _, model := range append(slices.Clip(a.Models), sample.Other("other-model", a.Models...)) {
			edits = append(edits, set("model", model))
		}
	}
	for _, e := range s.Charter.Registry {
		if first && (e.Category == "url" || e.Category == "mcp_endpoint") {
			edits = append(edits, set(e.Category, e.Value), set(e.Category, e.Value+"-other"))
		}
	}
	if d.Get("tenant") != nil {
		edits = append(edits, set("tenant", "other"))
	}
	if !slices.ContainsFunc(s.Charter.Bindings, func(b charter.Binding) bool { return b.Gate == charter.ValidInput }) {
		return edits
	}
	for _, given := range d.Get(argumentsKey).Items {
		path := argument(keys(given.Key))
		edits = append(edits, edit{path: path}, edit{path, mistyped(&given, s.shape(d.tool()).Kinds(path[1:]))})
	}
	return append(edits, edit{argument(keys("undeclared")), new(value.Int(1))})
}

// hooks returns a target for each constraint of a hook, which starts from the calls that the hook is attached to.
func (s *Study) hooks() (targets []*target) {
	for i, b := range s.Charter.Bindings {
		if !s.Complete() {
			break
		}
		var attached []*draft
		for j := range s.Charter.Agents {
			for _, d := range s.errands(&s.Charter.Agents[j]) {
				isTool := d.Get("operation") == nil
				if (d.text("operation") == b.Attach.Action || isTool && b.Attach.Action == charter.ToolCall || isTool && b.Attach.Class != "") &&
					(len(b.Attach.Tools) == 0 || slices.Contains(b.Attach.Tools, d.tool())) && len(attached) < castMaxTried {
					attached = append(attached, d)
				}
			}
		}
		for _, check := range s.Charter.Checks(i) {
			if !b.JudgesLater() && len(attached) > 0 {
				t := s.target(check)
				t.id, t.from = b.ID, attached
				targets = append(targets, t)
			}
		}
	}
	return targets
}

// holder returns a call that an agent in a role is allowed, or nil.
func (s *Study) holder(role string) (*charter.Agent, *draft) {
	for i := range s.Charter.Agents {
		for j := 0; s.Complete() && s.Charter.Agents[i].Role == role && j < len(s.errands(&s.Charter.Agents[i])); j++ {
			if d := s.errands(&s.Charter.Agents[i])[j]; s.passes(s.single("", d)) {
				return &s.Charter.Agents[i], d
			}
		}
	}
	return nil, nil
}

func (s *Study) dutyPlays(pair charter.Pair) (plays []play) {
	for i, role := range pair.Roles {
		_, first := s.holder(role)
		a, second := s.holder(pair.Roles[1-i])
		if first == nil || second == nil {
			return nil
		}
		then := func(what string, edits ...edit) {
			plays = append(plays, play{{draft: first}, {draft: second.with(edits...), name: pair.ID + ": " + role + ", then " + a.Role + what}})
		}
		then(", by one actor")
		then(", by another actor", set(a.ActorKey(), "actor-2"))
		then(", in another task", set("task_id", "t2"))
		then(", in another session", set("session", "s2"))
	}
	return plays
}

func (s *Study) glassPlays() (plays []play) {
	b := s.Charter.BreakGlass
	for i := 0; b != nil && b.Enabled && i < len(s.Charter.Agents) && s.Complete(); i++ {
		a, lasts := &s.Charter.Agents[i], time.Duration(b.Seconds)*time.Second
		for _, tool := range b.Tools {
			if d := s.errand(a, charter.ToolCall, tool); a.Role != b.ApproverRole {
				name := "break-glass for " + a.ID + ": "
				plays = append(plays, play{
					{draft: d, name: name + tool, glass: "open"},
					{draft: d.with(set("task_id", "t2")), name: name + "another task"},
					{draft: s.errand(a, charter.ToolCall, otherTool), name: name + "another tool"},
					{draft: d, name: name + "just before it ends", at: lasts - time.Millisecond},
					{draft: d, name: name + "as it ends", at: lasts},
				})
			}
		}
	}
	return plays
}
