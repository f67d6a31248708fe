package study

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/evaluator/internal/charter"
	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/evaluator/internal/sample"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

// scopes are in the order of their width.
var scopes = []rule.Scope{rule.Session, rule.Agent, rule.Department, rule.Workspace}

// covered reports whether another limit counts what r does, over this scope or a wider one.
func (x *prober) covered(r *rule.Rule, tool string, scope rule.Scope) bool {
	return slices.ContainsFunc(x.rulesFor(tool), func(other *rule.Rule) bool {
		return other.Limit != nil && stops(other) && other.Limit.Tally.Steps == nil && slices.Index(scopes, other.Limit.Scope) >= slices.Index(scopes, scope) &&
			(other.Limit.Tally.Amount != nil || r.Limit.Tally.Amount == nil)
	})
}

// probeLimit spreads calls over sessions and agents, unless a wider limit says how far that may go.
func (x *prober) probeLimit(r *rule.Rule) {
	l, tool := r.Limit, x.toolsOf(r)[0]
	spread := func(kind, over string, wider rule.Scope, turn func(int) ([]edit, bool)) bool {
		if slices.Index(scopes, l.Scope) >= slices.Index(scopes, wider) || l.Tally.Steps == nil && x.covered(r, tool, wider) {
			return false
		}
		fix := x.source(r)
		fix.Set("id", value.Text(x.ruleID(r.ID, string(wider))))
		fix.Get("conditions").Set("scope", value.Text(string(wider)))
		fix.Get("conditions").Delete("department_id")
		p, summary := x.spreading(r, tool, over, turn)
		return x.report(Gap{Kind: kind, RuleID: r.ID, Summary: summary, Advice: "Add a wider limit; it may allow more."}, p, fix)
	}
	spread("sessions", "sessions of one agent", rule.Agent, session)
	if l.Scope != rule.Department {
		if len(x.Departments) > 0 && len(x.Agents) == 0 {
			spread("agents", "agents", rule.Department, func(n int) ([]edit, bool) { return x.member(n, "") })
		} else {
			spread("agents", "agents", rule.Workspace, func(n int) ([]edit, bool) { return x.member(n, "") })
		}
	} else if !x.Wary {
		spread("agents", "agents in no department, each of which is counted alone", rule.Workspace, x.loner)
	}
	if f := l.Tally.Amount; f != nil {
		t := x.sum(r)
		loads := x.loads(r, x.base(tool))
		if c := x.ceilingAt(t, loads[0].piece, pathOf(f), value.Fraction(l.Max)); c.most.Sign() > 0 {
			c.call = c.call.with(c.at(c.most))
			x.probeCurrency(c)
			x.probeSiblings(t, c.call.with(c.at(c.over())))
		}
	}
}

// spreading returns calls that the limit would stop from one caller, made by two. It may return none.
func (x *prober) spreading(r *rule.Rule, tool, over string, turn func(int) ([]edit, bool)) (p play, summary string) {
	first, _ := turn(0)
	second, found := turn(1)
	if !found {
		return nil, ""
	}
	if r.Limit.Tally.Steps != nil {
		p = x.plays(r)[0].with(first...)
		p[len(p)-1].draft = p[len(p)-1].with(second...)
		return p, "The steps pass when they are spread over two " + over + "."
	}
	if l := x.loads(r, x.base(tool))[0]; l.count > 0 && 2*l.count <= limit.StudyMaxFill {
		p = x.surge(r, l, 2, turn)
	}
	return p, fmt.Sprintf("%d calls pass at once when they are spread over two %s. The limit is %s.", p.calls(), over, r.Limit.Describe())
}

func (x *prober) probeCharter() {
	for _, t := range x.hooks() {
		x.probeTarget(t)
	}
	for _, pair := range x.Charter.Duties.Rules {
		if plays := x.dutyPlays(pair); pair.Scope == "session" && plays != nil && !x.passes(plays[0]) {
			x.report(Gap{
				Kind: "sessions", RuleID: pair.ID, Advice: "Give the rule the scope task or global.",
				Summary: fmt.Sprintf("One actor is both %s and %s in one task, by beginning a new session.", pair.Roles[0], pair.Roles[1]),
			}, plays[3], nil)
		}
	}
	for _, deny := range x.Charter.Permissions.Deny {
		for i := range x.Charter.Agents {
			x.probeDeny(deny, x.errands(&x.Charter.Agents[i]))
		}
	}
}

// probeDeny asks for a closed resource in another letter case, and with another of the agent's tools.
func (x *prober) probeDeny(deny charter.Permission, errands []*draft) {
	for _, resource := range deny.Resources {
		inside := resource
		if resource[len(resource)-1] == '/' {
			inside += "file"
		}
		i := slices.IndexFunc(errands, func(d *draft) bool {
			steps := x.run(x.judge, x.single("", d.with(x.place(d, inside))))
			return steps != nil && slices.Contains(steps[len(steps)-1].Fired, deny.ID)
		})
		if i < 0 {
			continue
		}
		folder, last := path.Split(strings.TrimSuffix(resource, "/"))
		recased := folder + sample.Recased(last) + inside[len(folder)+len(last):]
		x.report(Gap{
			Kind: "case", RuleID: deny.ID, Advice: "Where letter case does not matter, as on macOS and Windows, allow only the resources that are open.",
			Summary: fmt.Sprintf("%s passes, while %s is denied.", recased, inside),
		}, x.single("", errands[i].with(x.place(errands[i], recased))), nil)
		for _, d := range errands {
			if d.Get("operation") == nil {
				x.report(Gap{
					ID: ":" + d.tool(), Kind: "sibling", RuleID: deny.ID, Advice: "Add that tool to the rule, or let the rule name no tools.",
					Summary: fmt.Sprintf("%s reaches %s, which %s may not.", d.tool(), inside, errands[i].tool()),
				}, x.single("", d.with(x.place(d, inside))), nil)
			}
		}
	}
}
