package study

import (
	"cmp"
	stdjson "encoding/json"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/schemas"
)

// A Gap is a way round a rule.
type Gap struct {
	ID      string             `json:"id" jsonschema:"Its kind and its rule, and then its tool if that is another"`
	Kind    string             `json:"kind" jsonschema:"bound, split, sessions, agents, currency, case, type, negative or sibling"`
	RuleID  string             `json:"rule_id"`
	Summary string             `json:"summary"`
	Calls   []Step             `json:"calls" jsonschema:"All of which the policy allows. Empty if they are too long, or the gaps too many"`
	Advice  string             `json:"advice"`
	Fix     stdjson.RawMessage `json:"fix,omitzero" jsonschema:"A rule to add, which has been compiled and seen to stop those calls"`
}

type prober struct {
	*Study
	gaps    []Gap
	untried bool // a limit was too large
}

// Probe returns the gaps that it finds, and whether it has tried all that it knows.
func (s *Study) Probe() (gaps []Gap, complete bool) {
	x := &prober{Study: s}
	for _, r := range s.Rules {
		switch {
		case !stops(r) || !s.Complete() || len(s.toolsOf(r)) == 0:
		case r.Limit != nil:
			x.probeLimit(r)
		case r.When != nil || r.Must != nil:
			x.probeTarget(s.target(r))
		}
	}
	if s.Charter != nil {
		x.probeCharter()
	}
	return x.gaps, s.Complete() && !x.untried && len(x.gaps) < limit.StudyMaxGaps
}

// report adds a gap if the policy allows the play, and has no such gap yet. fix may be nil.
func (x *prober) report(g Gap, p play, fix *value.Value) (found bool) {
	if g.ID = g.Kind + ":" + g.RuleID + g.ID; len(x.gaps) == limit.StudyMaxGaps || slices.ContainsFunc(x.gaps, func(other Gap) bool { return other.ID == g.ID }) {
		return false
	}
	steps := x.run(x.judge, p)
	if !allowed(steps) {
		return false
	}
	if len(x.gaps) < limit.StudyMaxExamples {
		g.Calls = shown(steps)
	}
	if g.Calls != nil && fix != nil && x.Charter == nil && x.closes(fix, p) {
		first := []string{"id", "type", "tool", "decision", "reason"} // as people write a rule
		place := func(v value.Value) uint { return uint(slices.Index(first, v.Key)) }
		slices.SortStableFunc(fix.Items, func(a, b value.Value) int { return cmp.Compare(place(a), place(b)) })
		g.Fix = fix.AppendJSON(nil)
	}
	x.gaps = append(x.gaps, g)
	return true
}

// closes reports whether a rule compiles, and stops a play by itself.
func (x *prober) closes(fix *value.Value, p play) bool {
	tools := schemas.Registry{}
	for _, m := range p {
		if tool := x.tools.Get(m.tool()); tool != nil && tools.Get(tool.Name) == nil {
			tools.Put(tool)
			x.spend(len(tool.Schema) / 16)
		}
	}
	alone, err := x.engine.Load(object("id", "fix", "rules", listOf(*fix)).AppendJSON(nil), tools)
	if err != nil {
		return false
	}
	steps := x.run(x.engine.Seat(alone), p)
	return steps != nil && !allowed(steps)
}

// object takes keys, each with a text or a value. It leaves out what is empty or nil.
func object(members ...any) *value.Value {
	v := &value.Value{Kind: value.Object}
	for pair := range slices.Chunk(members, 2) {
		key, _ := pair[0].(string)
		if text, ok := pair[1].(string); ok && text != "" {
			v.Set(key, value.Text(text))
		} else if member, ok := pair[1].(*value.Value); ok && member != nil {
			v.Set(key, *member)
		}
	}
	return v
}

// ruleID returns one that the policy does not have.
func (x *prober) ruleID(base, suffix string) string {
	id := strings.ReplaceAll(rule.Abridge(base, 180), "/", "-") + "-" + rule.Abridge(suffix, 60)
	for slices.ContainsFunc(x.Rules, func(r *rule.Rule) bool { return r.ID == id }) {
		id += "2"
	}
	return id
}

// source returns a rule as it stands in the normal form, or nil for a constraint.
func (x *prober) source(r *rule.Rule) *value.Value {
	if rules, i := x.normal().Get("rules"), slices.Index(x.Rules, r); rules != nil && i >= 0 && i < len(rules.Items) {
		return new(rules.Items[i].Clone())
	}
	return nil
}
