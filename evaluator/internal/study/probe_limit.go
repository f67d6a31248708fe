package study

import (
	"fmt"
	"math/big"
	"slices"

	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/evaluator/internal/sample"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

// scopes are in the order of their width.
var scopes = []rule.Scope{rule.Session, rule.Agent, rule.Department, rule.Workspace}

// covered reports whether a limit on a tool counts, for every governed agent, over this scope or a wider one.
func (x *prober) covered(tool string, scope rule.Scope, sums bool) bool {
	return slices.ContainsFunc(x.rulesFor(tool), func(r *rule.Rule) bool {
		return r.Limit != nil && stops(r) && r.Limit.Tally.Steps == nil && slices.Index(scopes, r.Limit.Scope) >= slices.Index(scopes, scope) &&
			(r.Limit.Tally.Amount != nil || !sums) && x.spared(r.Limit) == nil
	})
}

// spared returns a governed agent that a limit on one department leaves alone, or nil.
func (x *prober) spared(l *rule.Limit) []edit {
	for n := 0; l.Department != "" && n < 2; n++ {
		if agent, found := x.neighbour(n); found && !slices.Contains(departmentsOf((&draft{}).with(agent...)), l.Department) {
			return agent
		}
	}
	return nil
}

// probeLimit spreads calls over sessions and agents, unless a wider limit says how far that may go.
func (x *prober) probeLimit(r *rule.Rule) {
	l, tools := r.Limit, x.toolsOf(r)
	spread := func(kind, over string, wider rule.Scope, turn func(int) ([]edit, bool)) {
		open := slices.IndexFunc(tools, func(tool string) bool { return l.Tally.Steps != nil || !x.covered(tool, wider, l.Tally.Amount != nil) })
		if slices.Index(scopes, l.Scope) >= slices.Index(scopes, wider) || open < 0 {
			return
		}
		fix := x.source(r)
		fix.Set("id", value.Text(x.ruleID(r.ID, string(wider))))
		fix.Get("conditions").Set("scope", value.Text(string(wider)))
		fix.Get("conditions").Delete("department_id")
		fix.Delete("reason") // it speaks of the narrower limit
		p, summary := x.spreading(r, tools[open], over, turn)
		x.report(Gap{Kind: kind, RuleID: r.ID, Summary: summary, Advice: "Add a wider limit; choose how much more it allows."}, p, fix)
	}
	spread("sessions", "sessions of one agent", rule.Agent, session)
	switch {
	case l.Scope == rule.Department && x.Wary:
	case l.Scope == rule.Department:
		spread("agents", "agents in no department, each of which is counted alone", rule.Workspace, x.loner)
	case len(x.Departments) > 0 && len(x.Agents) == 0:
		for _, department := range x.departments[:min(len(x.departments), castMaxTried)] {
			if !slices.ContainsFunc(x.rulesFor(tools[0]), func(r *rule.Rule) bool { return r.Limit != nil && r.Limit.Department == department }) {
				spread("agents", "agents", rule.Department, func(n int) ([]edit, bool) { return x.member(n, department) })
			}
		}
	default:
		spread("agents", "agents", rule.Workspace, func(n int) ([]edit, bool) { return x.member(n, "") })
	}
	if f := l.Tally.Amount; f != nil {
		t := x.sum(r)
		if c := x.ceilingAt(t, x.loads(r, x.base(tools[0]))[0].piece, pathOf(f), value.Fraction(l.Max)); c.most.Sign() > 0 {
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
	if !found || r.Limit.Tally.Steps != nil && len(x.plays(r)) == 0 {
		return nil, ""
	} else if r.Limit.Tally.Steps != nil {
		p = x.plays(r)[0].with(first...)
		p[len(p)-1].draft = p[len(p)-1].with(second...)
		return p, "The steps pass when they are spread over two " + over + "."
	}
	l := x.loads(r, x.base(tool))[0]
	if x.untried = x.untried || l.count >= limit.StudyMaxFill; l.count == 0 || l.count >= limit.StudyMaxFill {
		return nil, ""
	}
	p = slices.Concat(x.surge(r, l, 1, turn), x.surge(r, l, 1, turn).with(second...))
	p[1].repeat = min(l.count, limit.StudyMaxFill-l.count)
	what := fmt.Sprint(p.calls(), " calls pass")
	if f := r.Limit.Tally.Amount; f != nil {
		c := &ceiling{named: f.Currency}
		what = "A total of " + c.show(new(big.Rat).Mul(sample.Rat(l.piece.at(pathOf(f))), big.NewRat(p.calls(), 1))) + " passes"
	}
	return p, fmt.Sprintf("%s at once when the calls are spread over two %s. The limit is %s.", what, over, r.Limit.Describe())
}

// probeSession begins a new agent session where a contract counts a session's calls.
func (x *prober) probeSession(t *target, stopped trial) {
	count := stopped.edits[0].path
	if !slices.Contains([]string{"calls", "egress_calls", "commands_run"}, count[1].Key) || stopped.at(count).Text == "0" || x.covered(stopped.tool(), rule.Agent, false) {
		return
	}
	p := x.single("", stopped.with(set("session", "s1")))
	p[len(p)-1].draft = stopped.with(set("session", "s2"))
	x.report(Gap{
		Kind: "sessions", RuleID: t.id, Advice: "Limit the agent's calls too; choose their number and its window.",
		Summary: fmt.Sprintf("A call that is stopped once %s passes in a new session.", stopped.edits[0]),
	}, p, object("id", x.ruleID(t.id, "agent"), "type", "sequence", "decision", t.rule.Verdict.String(), "conditions",
		object("mode", "velocity", "match_action_types", listOf(value.Text("*")), "max_count", stopped.at(count), "window_seconds", new(value.Int(3600)), "scope", "agent")))
}
