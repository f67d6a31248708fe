package suggest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
)

// A Draft is a mandate, and what it rests on.
type Draft struct {
	Learnt, LeftOut int64 // calls; those of runaway sessions are left out
	Rules           []*Rule
	Warnings        []Warning
	Notes           []string

	options     Options
	first, last events.Time
	untyped     []string // tools with rules and no schema
	taken       map[string]int
	unlisted    int64 // warnings
}

// A Rule is one rule of a draft.
type Rule struct {
	RuleID   string `json:"rule_id"`
	Evidence string `json:"evidence"`
	Samples  int64  `json:"samples" jsonschema:"How many values, peaks or calls it rests on"`
	Fired    int64  `json:"fired" jsonschema:"On how many calls it fires in the backtest"`

	tool             *tool  // nil if it is on all calls
	head, conditions string // as YAML
	list             string // the entry in limits that makes it a constraint, and conditions its expression
}

func (d *Draft) add(r *Rule, evidence string, samples int64) {
	if d.taken == nil {
		d.taken = map[string]int{}
	}
	// No slug has a tilde, so a numbered id is never another's.
	if d.taken[r.RuleID]++; d.taken[r.RuleID] > 1 {
		r.RuleID += fmt.Sprint("~", d.taken[r.RuleID])
	}
	if r.Evidence, r.Samples = evidence, samples; samples < thinBelowSamples {
		r.Evidence += " That is little to go by."
	}
	d.Rules = append(d.Rules, r)
}

func (d *Draft) note(applies bool, format string, args ...any) {
	if applies {
		d.Notes = append(d.Notes, fmt.Sprintf(format, args...))
	}
}

func (d *Draft) warn(kind string, at sample, t *tool, format string, args ...any) {
	if len(d.Warnings) == limit.SuggestMaxWarnings {
		d.unlisted++
		return
	}
	d.Warnings = append(d.Warnings, Warning{kind, at.time, at.agent, at.session, t.key(), fmt.Sprintf(format, args...)})
}

func (d *Draft) gauge(g gauge) gauge {
	if d.options.KeepOutliers {
		return nothing
	}
	return g
}

// finish keeps the draft within a policy's size, and puts each tool's rules together.
func (d *Draft) finish() {
	dropped, bytes := map[*Rule]bool{}, 0
	for _, r := range slices.SortedStableFunc(slices.Values(d.Rules), func(a, b *Rule) int { return cmp.Compare(b.Samples, a.Samples) }) {
		if bytes += len(d.entry(r, true)) + len(r.list); bytes > limit.SuggestMaxBytes {
			dropped[r] = true
		}
	}
	d.Rules = slices.DeleteFunc(d.Rules, func(r *Rule) bool { return dropped[r] })
	slices.SortStableFunc(d.Rules, func(a, b *Rule) int { return strings.Compare(a.tool.key(), b.tool.key()) })
	d.note(len(dropped) > 0, "To keep the rules within %d MiB, the %d with the least evidence were left out.", limit.SuggestMaxBytes/limit.MiB, len(dropped))
	d.note(d.unlisted > 0, "The warnings do not list %s.", count(d.unlisted, "more outlier"))
	d.note(len(d.untyped) > 0, "These tools are not registered, so the rules on their arguments check no type: %s.", some(d.untyped))
}

const slugMaxBytes = 48 // of each word

// slug makes an id that is easy to type after --vary.
func slug(words ...string) string {
	var parts []string
	for _, word := range words {
		word = strings.Join(strings.FieldsFunc(strings.ToLower(word), func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "-")
		if word != "" {
			parts = append(parts, strings.ToValidUTF8(word[:min(len(word), slugMaxBytes)], ""))
		}
	}
	return strings.Join(parts, "-")
}

func moment(t events.Time) string { return t.UTC().Format("2006-01-02 15:04:05Z") }

func without(outliers []sample) string {
	if len(outliers) == 0 {
		return ""
	}
	return " (without " + count(int64(len(outliers)), "outlier") + ")"
}
