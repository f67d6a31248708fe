package charter

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/writ-ledger/writ/evaluator/internal/rule"
)

// Summaries says what each finding that the charter can make is for, by its id.
func (c *Charter) Summaries(add func(id, summary string)) {
	add(modelID, "block a model that is not among the agent's allowed models")
	add(toolsID, "block a tool that is not among the agent's allowed tools")
	add(operationsID, "block an operation that is not among the agent's allowed operations")
	add(defaultID, "block any call that no permission allows")
	for _, p := range c.Permissions.Deny {
		add(p.ID, p.describe())
	}
	for _, p := range c.pairs() {
		within := " in one " + p.Scope
		if p.Scope == "global" {
			within = ", at any time"
		}
		add(p.ID, fmt.Sprintf("block one actor from being both %s%s", strings.Join(p.Roles, " and "), within))
	}
	for _, b := range c.bindings {
		add(b.ID, rule.Shorten(b.describe()))
	}
}

func (p *Permission) describe() string {
	text := "block " + occasion(p.Action, p.Tools)
	if len(p.Resources) > 0 {
		text += " on " + rule.AnyOf(p.Resources)
	}
	if len(p.Roles) > 0 {
		text += " by the role " + rule.AnyOf(p.Roles)
	}
	return rule.Shorten(text) + " (at the " + p.Scope + " scope)"
}

func (b *Binding) describe() string {
	a, unless := b.Attach, " unless the check "+b.Gate+b.Hook+" passes"
	what := occasion(a.Action, a.Tools)
	if isOwn(a.Action) {
		what = occasion(ToolCall, a.Tools)
	}
	if a.Class != "" {
		what = "a call of any tool of the class " + a.Class
	}
	if !b.JudgesLater() {
		return rule.Verb(verdicts[b.Enforcement]) + " " + what + unless
	}
	if !isOwn(a.Action) {
		unless += " after " + what
	} else if len(a.Tools) > 0 || a.Class != "" {
		unless += " for " + what
	}
	switch {
	case b.Enforcement == hard && a.Action == Emit:
		return "refuse a call's outcome" + unless
	case b.Enforcement == hard:
		return "refuse a task's certificate" + unless
	case b.Enforcement == soft:
		return "require a person's reason for a task's certificate" + unless
	}
	return "flag the evidence" + unless
}

var occasions = map[string]string{ToolCall: "a tool call", Delegate: "a delegation", Mint: "the minting of a certificate", Emit: "the recording of evidence"}

func occasion(action string, tools []string) string {
	what := cmp.Or(occasions[action], "the operation "+action)
	switch {
	case len(tools) == 0:
		return what
	case action == ToolCall:
		return "a call of " + rule.AnyOf(tools)
	}
	return what + " with " + rule.AnyOf(tools)
}
