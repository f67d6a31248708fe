package rule

import (
	"fmt"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/internal/limit"
)

// A Condition is a Comparison or a Group.
type Condition interface {
	Match(*Reader) bool

	// account adds what made the condition match. It runs only when the rule has fired.
	account(*Reader, *account)
	remedies(*Reader) [][]Need
	describe(nested bool) string
	fields(yield func(*Field))
}

// A Group matches when all its members do, or when any does.
type Group struct {
	Any     bool
	Members []Condition
}

// Match implements Condition.
func (g *Group) Match(r *Reader) bool {
	for _, member := range g.Members {
		if member.Match(r) == g.Any {
			return g.Any
		}
	}
	return !g.Any
}

type account struct{ facts, violations []string }

const accountMaxFacts = 8

func (g *Group) account(r *Reader, a *account) {
	for _, member := range g.Members {
		if len(a.facts) < accountMaxFacts && (!g.Any || member.Match(r)) {
			member.account(r, a)
		}
	}
}

func (c *Comparison) account(r *Reader, a *account) {
	fact := c.sentence
	_, flaw := c.Judge(r)
	if flaw != None {
		fact = c.field.Explain(flaw)
	}
	if slices.Contains(a.facts, fact) {
		return
	}
	if a.facts = append(a.facts, fact); flaw != None {
		a.violations = append(a.violations, fact)
	}
}

func (g *Group) describe(nested bool) string {
	if len(g.Members) == 1 {
		return g.Members[0].describe(nested)
	}
	parts := make([]string, len(g.Members))
	for i, member := range g.Members {
		parts[i] = member.describe(true)
	}
	text := strings.Join(parts, " and ")
	if g.Any {
		text = strings.Join(parts, " or ")
	}
	if nested {
		return "(" + text + ")"
	}
	return text
}

func (c *Comparison) describe(bool) string { return c.sentence }

func (g *Group) fields(yield func(*Field)) {
	for _, member := range g.Members {
		member.fields(yield)
	}
}

func (c *Comparison) fields(yield func(*Field)) { yield(c.field) }

// Why gives the reason for a rule whose condition has matched.
func (r *Rule) Why(reader *Reader) string {
	var a account
	r.When.account(reader, &a)
	return r.Because(strings.Join(a.facts, " and "), strings.Join(a.violations, " and "))
}

// Because returns the author's reason, or else the given facts. A violation is told either way,
// since the author's words were meant for the ordinary case.
func (r *Rule) Because(facts, violation string) string {
	switch {
	case r.Reason == "":
		return Shorten(facts)
	case violation == "":
		return r.Reason
	}
	return strings.TrimSuffix(r.Reason, ".") + " (" + Shorten(violation) + ")"
}

// Shorten cuts a text to the size of a reason.
func Shorten(text string) string { return Abridge(text, limit.ReasonMaxBytes) }

// Abridge cuts a longer text between two characters, and marks the cut.
func Abridge(text string, maxBytes int) string {
	if len(text) <= maxBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxBytes], "") + "…"
}

const listMaxShown = 8

func list(texts []string) string {
	if len(texts) > listMaxShown {
		return fmt.Sprintf("%s and %d more", strings.Join(texts[:listMaxShown], ", "), len(texts)-listMaxShown)
	}
	return strings.Join(texts, ", ")
}
