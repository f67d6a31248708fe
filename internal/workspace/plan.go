package workspace

import (
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/internal/bundle"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/state"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/schemas"
)

// A folderPlan is all that applying a folder would change.
type folderPlan struct {
	Application
	changes  string // their digest
	tools    []*schemas.Tool
	previews []*preview          // one for each mandate
	drafts   []*evaluator.Policy // what may give other verdicts afterwards
}

// plan compares a folder with the outlook, and leaves the outlook with the folder's tools and departments.
func (o *outlook) plan(folder *bundle.Folder, prune bool) (*folderPlan, error) {
	b, err := bundle.Read(folder)
	if err != nil {
		return nil, err
	}
	p := &folderPlan{tools: b.Tools, Application: Application{Tools: o.assume(b.Tools), Scenarios: b.Scenarios}}
	policies, err := b.Compile(o.tools)
	if err != nil {
		return nil, &Refused{err, b.Warnings}
	}
	if p.Warnings = b.Warnings; b.Roster != nil {
		if p.Agents, err = o.staff(b.Roster, prune); err != nil {
			return nil, err
		}
	}
	kept := o.policies
	if prune {
		kept = nil
	}
	if err := clash(kept, policies...); err != nil {
		return nil, err
	}
	for _, policy := range policies {
		next := o.compare(policy)
		p.previews, p.Changed = append(p.previews, next), p.Changed || next.Changed
		if !next.Shadow && (next.Changed || moves(p.Agents, policy)) {
			p.drafts = append(p.drafts, policy)
		}
	}
	if err := p.sortOut(o, prune); err != nil {
		return nil, err
	}
	p.Changed = p.Changed || len(p.Agents)+len(p.Retired) > 0 || slices.ContainsFunc(p.Tools, func(t RegisteredTool) bool { return t.Changed })
	return p, nil
}

// staff gives each department of the roster exactly its members. With prune, any other is emptied.
func (o *outlook) staff(roster *bundle.Roster, prune bool) (changes []Move, err error) {
	for id := range roster.Agents {
		if _, known := o.agents[id]; !known {
			o.agents[id] = nil
		}
	}
	for _, id := range slices.Sorted(maps.Keys(o.agents)) {
		before := o.agents[id]
		given, named := roster.Agents[id]
		kept := slices.DeleteFunc(slices.Clone(before), func(d string) bool { return prune || roster.Departments[d] })
		after := slices.Sorted(slices.Values(append(kept, given...)))
		if len(after) > limit.AgentMaxDepartments {
			return nil, fault.TooLarge.Errorf("with those that it has already, the agent %s would pass the limit of %d departments", value.Quote(id), limit.AgentMaxDepartments)
		}
		if isNew := named && !o.registered[id]; isNew || !slices.Equal(before, after) {
			changes, o.agents[id], o.registered[id] = append(changes, Move{id, isNew, before, after}), after, true
		}
	}
	return changes, nil
}

// moves reports whether the changes could alter what a policy decides.
func moves(changes []Move, policy *evaluator.Policy) bool {
	named := audienceOf(policy)
	return slices.ContainsFunc(changes, func(m Move) bool {
		return m.New && named.UnknownAgent != "" || named.everyDepartment && !slices.Equal(m.Before, m.After) ||
			slices.ContainsFunc(named.Departments, func(d string) bool { return slices.Contains(m.Before, d) != slices.Contains(m.After, d) })
	})
}

// sortOut deals with the policies in force that the folder lacks.
func (p *folderPlan) sortOut(o *outlook, prune bool) error {
	recognised := false
	for _, old := range o.policies {
		if old.Retired {
			continue
		}
		recognised = recognised || slices.ContainsFunc(p.previews, func(next *preview) bool { return next.PolicyID == old.ID() })
		if slices.ContainsFunc(p.previews, func(next *preview) bool { return next.PolicyID == old.ID() && next.Shadow == old.Shadow() }) {
			continue
		}
		if err := p.leftOut(o, old, prune); err != nil {
			return err
		}
	}
	if len(p.Retired) > 0 && !recognised {
		return fault.Conflict.Errorf("the folder has none of the policies in force, so pruning would retire them all: check its path or, if that is meant, use `writ retire`")
	}
	return nil
}

func (p *folderPlan) leftOut(o *outlook, old *state.Policy, prune bool) error {
	stray := Stray{old.ID(), old.Shadow(), old.Latest().Version, old.Paused}
	if !prune {
		p.Kept = append(p.Kept, stray)
		for _, message := range breaks(old, o.tools) {
			p.Breaks = append(p.Breaks, Break{old.ID(), message})
		}
		if !old.Shadow() && moves(p.Agents, old.Policy) {
			p.drafts = append(p.drafts, old.Policy)
		}
		return nil
	}
	if p.Retired = append(p.Retired, stray); old.Shadow() {
		return nil
	}
	// To a backtest, a retired policy is a version with no rule.
	id := value.Text(old.ID())
	empty, err := evaluator.Load(fmt.Appendf(nil, `{"id":%s}`, id.AppendJSON(nil)), nil)
	p.drafts = append(p.drafts, empty)
	return err
}

// footing is all that a plan rests on, other than history. Calls, and tools that the folder has nothing
// to do with, are no part of it, so that a busy workspace can be applied to.
func (p *folderPlan) footing(tools schemas.Registry, policies []*state.Policy, agents map[string][]string) string {
	var facts []any
	note := func(name string) {
		if tool := tools.Get(name); tool != nil {
			facts = append(facts, tool.SchemaRef)
		}
	}
	for _, tool := range p.tools {
		note(tool.Name)
	}
	for _, next := range p.previews {
		for _, ref := range next.policy.Schemas() {
			note(ref.Name)
		}
	}
	for _, policy := range policies {
		facts = append(facts, policy.Latest().Seq, policy.Retired, policy.Paused)
	}
	whole, _ := json.Marshal(append(facts, agents), json.Deterministic(true)) // all of it has been sealed as JSON
	return value.Hash(whole)
}
