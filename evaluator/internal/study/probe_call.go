package study

import (
	"fmt"
	"math/big"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/evaluator/internal/sample"
	"github.com/writ-ledger/writ/internal/operators"
	"github.com/writ-ledger/writ/internal/value"
)

const siblingsMaxCount = 5

// probeTarget changes calls that a rule stops in ways that a tool might not tell apart.
func (x *prober) probeTarget(t *target) {
	x.probeBounds(t)
	ceilings := x.ceilings(t)
	for _, c := range ceilings {
		if !slices.Equal(c.path, ceilings[0].path) {
			c.suffix = ":" + name(c.path)
		}
		x.probeCeiling(c)
		if x.probeType(c); t.rule.Must != nil && x.Charter == nil {
			x.probeOtherTools(c)
		}
	}
	for _, stopped := range x.trials(t) {
		path := stopped.edits[0].path
		switch given := stopped.at(path); {
		case !stopped.fires || stopped.flawed || stopped.ofFact || given == nil || !t.fires.holds(stopped.draft, true, true) || x.passes(x.single("", stopped.draft)):
		case path[0].Key == historyKey:
			x.probeSession(t, stopped)
		case path[0].Key == argumentsKey:
			x.probeCase(t, stopped.draft, path, given)
			x.probeList(t, stopped, given)
		}
	}
	if t.rule.When != nil {
		x.probeSiblings(t, x.witness(t, true))
	}
}

// typed returns a metadata rule as a rule of type argument, or nil.
func (x *prober) typed(t *target, tool string) *value.Value {
	fix := x.source(t.rule)
	if fix != nil {
		fix.Set("id", value.Text(x.ruleID(t.id, "typed")))
		fix.Set("type", value.Text("argument"))
		fix.Set("tool", value.Text(tool))
	}
	return fix
}

const beTyped = "Register the tool's schema, and use a rule of type argument."

func (x *prober) probeCase(t *target, d *draft, path value.Path, given *value.Value) {
	if given.Is(value.String) && sample.Recased(given.Text) != given.Text {
		recased := edit{path, new(value.Text(sample.Recased(given.Text)))}
		// A rule that lists what is allowed is meant to pass this text in one of its cases.
		if !t.fires.holds(d.with(edit{path, new(value.Text("unlisted"))}), true, false) {
			x.report(Gap{
				Kind: "case", RuleID: t.id, Advice: "Add a rule of a mandate, which ignores letter case, or list what is allowed in place of what is not.",
				Summary: fmt.Sprintf("A call passes where %s, and is stopped where it is %s.", recased, value.Quote(given.Text)),
			}, x.single("", d.with(recased)), object(
				"id", x.ruleID(t.id, "case"), "type", "metadata", "tool", d.tool(), "decision", t.rule.Verdict.String(),
				"conditions", object("field", name(path), "operator", "==", "value", given),
			))
		}
	}
	if last := path[len(path)-1]; !last.Each && sample.Recased(last.Key) != last.Key {
		moved := append(slices.Clone(path[:len(path)-1]), value.Step{Key: sample.Recased(last.Key)})
		x.report(Gap{
			Kind: "case", RuleID: t.id, Advice: beTyped,
			Summary: fmt.Sprintf("A call passes when it spells %s as %s, which some tools read all the same.", name(path), name(moved)),
		}, x.single("", d.with(edit{path: path}, edit{moved, given})), x.typed(t, d.tool()))
	}
}

// probeType writes a large number as text, which a rule without a schema compares letter by letter.
func (x *prober) probeType(c *ceiling) {
	large := big.NewRat(1000, 1)
	for large.Cmp(c.most) <= 0 {
		large.Mul(large, big.NewRat(10, 1))
	}
	written := edit{c.path, new(value.Text((&ceiling{}).show(large)))}
	x.report(Gap{
		ID: c.suffix, Kind: "type", RuleID: c.id, Advice: beTyped,
		Summary: fmt.Sprintf("A call passes where %s, as text, though the bound is %s.", written, c.show(c.most)),
	}, x.single("", c.call.with(written)), x.typed(c.target, c.call.tool()))
}

// probeList spreads a list that is too long over several calls.
func (x *prober) probeList(t *target, stopped trial, given *value.Value) {
	if stopped.atom.comparison == nil || !given.Is(value.List) || len(given.Items) < 2 {
		return
	}
	_, op, _ := stopped.atom.comparison.Parts()
	path, tool := stopped.edits[0].path, stopped.tool()
	if op != operators.Longer || x.covered(tool, rule.Session, false) {
		return
	}
	most := len(given.Items) - 1
	p := x.single("", stopped.with(edit{path, listOf(given.Items[:most]...)}))
	p[len(p)-1].repeat = splitCalls
	x.report(Gap{
		Kind: "split", RuleID: t.id, Advice: "Limit the number of calls too; choose that number and its window.",
		Summary: fmt.Sprintf("%d elements of %s pass as %d calls with %d: nothing counts the calls.", most*splitCalls, name(path), splitCalls, most),
	}, p, object("id", x.ruleID(t.id, "rate"), "type", "sequence", "decision", t.rule.Verdict.String(), "conditions",
		object("mode", "velocity", "match_action_types", listOf(value.Text(tool)), "max_count", new(value.Int(splitCalls/2)), "window_seconds", new(value.Int(3600)), "scope", "agent")))
}

// probeSiblings gives the arguments of a stopped call, which may be nil, to each other tool that takes them and can change anything.
func (x *prober) probeSiblings(t *target, stopped *draft) {
	var fields []*rule.Field
	t.rule.Fields(func(f *rule.Field) { fields = append(fields, f) })
	if stopped == nil || len(fields) == 0 || fields[0].OfCall || !x.spend(len(x.tools)) {
		return
	}
	found := 0
	for _, tool := range x.tools.Names() {
		if found == siblingsMaxCount || selects(t.rule, tool) || x.tools.Get(tool).Contained || !x.takes(tool, fields) {
			continue
		}
		var keep []edit
		for _, f := range fields {
			if keep = append(keep, edit{pathOf(f), stopped.at(pathOf(f))}); f.Currency != "" && x.shape(tool).Has(f.CurrencyPath) {
				keep = append(keep, edit{argument(f.CurrencyPath), stopped.at(argument(f.CurrencyPath))})
			}
		}
		fix := x.source(t.rule)
		fix.Set("id", value.Text(x.ruleID(t.id, tool)))
		fix.Delete("action_types")
		if t.rule.Limit != nil {
			fix.Get("conditions").Set("tool", value.Text(tool))
		} else {
			fix.Set("tool", value.Text(tool))
		}
		found += rank(x.try(Gap{
			ID: ":" + tool, Kind: "sibling", RuleID: t.id, Advice: "Give that tool the same rule.",
			Summary: fmt.Sprintf("%s passes where %s, which stops %s.", tool, joined(keep), stopped.tool()),
		}, x.base(tool), keep, fix))
	}
}

// probeOtherTools is probeSiblings for a contract's bound.
func (x *prober) probeOtherTools(c *ceiling) {
	found, amount := 0, c.at(c.over())
	for _, tool := range x.tools.Names() {
		if found < siblingsMaxCount && x.spend(1) && tool != c.call.tool() && !x.tools.Get(tool).Contained && x.takes(tool, []*rule.Field{{Path: c.path[1:], Kinds: value.Numeric}}) {
			other := *c
			other.call = x.base(tool)
			found += rank(x.try(Gap{
				ID: ":" + tool, Kind: "sibling", RuleID: c.id, Advice: "Let the contract apply to that tool, or give it a rule.",
				Summary: fmt.Sprintf("%s passes where %s, which stops %s.", tool, amount, c.call.tool()),
			}, other.call, []edit{amount, set("tool", tool)}, x.bounding(&other, tool, ">", c.most, "")))
		}
	}
}

// takes reports whether a tool has all these arguments, and no rule of its own on any.
func (x *prober) takes(tool string, fields []*rule.Field) bool {
	for _, f := range fields {
		if kinds := x.shape(tool).Kinds(f.Path); kinds == 0 || f.Kinds != 0 && kinds&f.Kinds == 0 && (kinds&value.Numeric == 0 || f.Kinds&value.Numeric == 0) {
			return false
		}
	}
	ruled := false
	for _, r := range x.rulesFor(tool) {
		r.Fields(func(own *rule.Field) {
			ruled = ruled || stops(r) && slices.ContainsFunc(fields, func(f *rule.Field) bool { return slices.Equal(f.Path, own.Path) })
		})
	}
	return !ruled
}

func joined(edits []edit) string {
	var parts []string
	for _, e := range edits {
		if !slices.Contains(parts, e.String()) {
			parts = append(parts, e.String())
		}
	}
	return rule.Shorten(strings.Join(parts, " and "))
}
