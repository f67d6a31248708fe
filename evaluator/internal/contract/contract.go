// Package contract compiles a mandate's packs, and the settings that they read, to the rule form. Like
// the mandate compiler it reports every error, and leaves the document in its normal form: there, each
// pack has its contracts written in.
package contract

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/evaluator/internal/expr"
	"github.com/writ-ledger/writ/evaluator/internal/facts"
	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
)

// Trees are parsed expressions, by their text. The parser takes milliseconds to warm up, which a
// process that decides one call is spared if it is handed these.
type Trees map[string]*expr.Node

// A compiled contract keeps its node, for the normal form.
type compiled struct {
	id    string
	node  value.Value
	rules []*rule.Rule
}

// A reader reads the contracts of one file.
type reader struct {
	*source.Report
	*compiler
}

// within names a contract or a constraint in the diagnostics that read records.
func (r reader) within(kind string, v *value.Value, read func(reader)) {
	inner := reader{&source.Report{File: r.File}, r.compiler}
	read(inner)
	place := "a " + kind + " with no id"
	if id := v.Get("id"); id != nil && id.Text != "" {
		place = kind + " " + value.Quote(id.Text)
	}
	for _, list := range [][]source.Diagnostic{inner.Errors, inner.Warnings} {
		for i := range list {
			list[i].Message = place + ": " + list[i].Message
		}
	}
	r.Adopt(inner.Report)
}

// contracts reads one contract, or a list of them.
func (r reader) contracts(v *value.Value) (all []compiled) {
	nodes := []value.Value{*v}
	if v.Is(value.List) {
		nodes = v.Items
	}
	for i := 0; i < len(nodes) && !r.Full() && r.constraints <= limit.PolicyMaxConstraints; i++ {
		if node := &nodes[i]; r.Expect(node, value.Object, "a contract") {
			r.within("contract", node, func(r reader) { all = append(all, r.contract(node)) })
		}
	}
	return all
}

func (r reader) contract(v *value.Value) (c compiled) {
	r.Keys(v, "a contract", "id", "description", "action", "families", "applies_when", "constraints")
	c.id = r.ID(r.Need(v, "it", "id"))
	if first, taken := r.contractIDs[c.id]; taken && c.id != "" {
		r.Errorf(v.Get("id"), "duplicate_id", "its id is taken by the contract at %s", first)
		c.id = ""
	} else if c.id != "" && r.ruleIDs[c.id] {
		r.Errorf(v.Get("id"), "duplicate_id", "its id is taken by a rule of the mandate: rename one of them")
		c.id = ""
	} else if c.id != "" {
		r.contractIDs[c.id] = fmt.Sprintf("%s:%d", r.File, v.Get("id").Line)
	}
	r.text(v, "description")
	r.Name(v.Get("action"), "action")

	shared := rule.Constraint{Contract: c.id, Families: r.families(v.Get("families")), Summary: "any call"}
	if shared.Families == 0 {
		v.Delete("families")
	} else {
		shared.Summary = "a call in the " + rule.AnyOf(namesOf(shared.Families)) + " family"
	}
	if shared.AppliesWhen = r.expression(v.Get("applies_when")); shared.AppliesWhen != nil {
		shared.Summary += " where " + rule.Abridge(clause(shared.AppliesWhen, true), repeatedMaxBytes) + ","
		shared.Stateful = r.check(v.Get("applies_when"), shared.AppliesWhen, nil)
	}

	list := r.Need(v, "it", "constraints")
	if !r.Expect(list, value.List, "constraints") {
		return c
	} else if len(list.Items) == 0 {
		r.Errorf(list, "empty_list", "constraints is empty, so it checks nothing")
	}
	for i := 0; i < len(list.Items) && !r.Full(); i++ {
		if r.constraints++; r.constraints > limit.PolicyMaxConstraints {
			r.Errorf(&list.Items[i], "too_large", "a mandate has a limit of %d constraints", limit.PolicyMaxConstraints)
			break
		}
		if node := &list.Items[i]; r.Expect(node, value.Object, "a constraint") {
			r.within("constraint", node, func(r reader) { c.rules = append(c.rules, r.constraint(node, shared)) })
		}
	}
	c.node = *v
	return c
}

func (r reader) constraint(v *value.Value, must rule.Constraint) *rule.Rule {
	r.Keys(v, "a constraint", "id", "rule", "on_fail", "reason")
	id := r.ID(r.Need(v, "it", "id"))
	made := &rule.Rule{ID: must.Contract + "/" + id, Actions: anyCall, Must: &must, Reason: r.text(v, "reason")}
	if must.Contract != "" && id != "" && r.ruleIDs[made.ID] {
		r.Errorf(v.Get("id"), "duplicate_id", "the id %s is taken", value.Quote(made.ID))
	}
	r.ruleIDs[made.ID] = true
	if len(made.Reason) > limit.ReasonMaxBytes {
		r.Errorf(v.Get("reason"), "too_large", "the reason is longer than the limit of %d bytes", limit.ReasonMaxBytes)
	}
	_ = made.Verdict.UnmarshalText([]byte(r.Choice(r.Need(v, "it", "on_fail"), "block", "escalate", "allow"))) // Choice has reported it
	if must.Rule = r.expression(r.Need(v, "it", "rule")); must.Rule != nil {
		must.Summary += proviso(must.Rule)
		must.Stateful = r.check(v.Get("rule"), must.Rule, must.AppliesWhen) || must.Stateful
	}
	return made
}

var anyCall = rule.Patterns{rule.Glob("*")}

// Each of a contract's constraints repeats its applies_when in words, which must not outgrow the policy.
const repeatedMaxBytes = 200

// text reads words for people that must be there.
func (r reader) text(v *value.Value, key string) string {
	text := r.Prose(v, key)
	r.Need(v, "it", key)
	return text
}

// families leaves the list in one order.
func (r reader) families(v *value.Value) (set facts.Families) {
	if len(r.Names(v)) == 0 {
		return 0
	}
	for i := range v.Items {
		v.Items[i].Key = "a family"
		if at := slices.Index(facts.FamilyNames, r.Choice(&v.Items[i], facts.FamilyNames...)); at >= 0 {
			set |= 1 << at
		}
	}
	v.Items = nil
	for _, name := range namesOf(set) {
		v.Items = append(v.Items, value.Text(name))
	}
	return set
}

// expression takes YAML's true and false for the same words in quotes.
func (r reader) expression(v *value.Value) *expr.Node {
	if v.Is(value.Bool) {
		v.Kind = value.String
	}
	if v == nil || !r.Expect(v, value.String, v.Key) {
		return nil
	}
	if v.Text = strings.TrimSpace(v.Text); r.trees[v.Text] != nil {
		return r.trees[v.Text]
	}
	tree, err := expr.Parse(v.Text)
	switch {
	case errors.Is(err, expr.ErrSubset):
		r.Errorf(v, "outside_subset", "%s %s: %s", v.Key, value.Quote(v.Text), err)
	case err != nil:
		r.Errorf(v, "bad_expression", "%s %s: %s", v.Key, value.Quote(v.Text), err)
	default:
		r.trees[v.Text] = tree
	}
	return tree
}
