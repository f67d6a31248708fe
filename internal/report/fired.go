package report

import (
	"cmp"
	"maps"
	"slices"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
)

// firedRules counts findings by rule, over all versions of a policy.
type firedRules struct {
	rules     table[ruleID, tally]
	uncounted int64
}

type ruleID struct {
	policy, rule string
	shadow       bool
}

func (f *firedRules) count(findings []events.Finding, shadow bool) {
	for i := range findings {
		found := &findings[i]
		t := f.rules[ruleID{short(found.PolicyID), short(found.RuleID), shadow}]
		if t == nil {
			t = f.rules.put(ruleID{keptName(found.PolicyID), keptName(found.RuleID), shadow}, new(tally))
		}
		if t == nil {
			f.uncounted++
		} else {
			t[found.Decision]++
		}
	}
}

func (f *firedRules) write(p *page) {
	p.section("rules", "Rules that fired most")
	if len(f.rules) == 0 {
		p.none("No rule fired.")
		return
	}
	p.say("Several rules can fire on one call, and the strictest decides it. One that fires to allow only leaves a note.")
	ids := slices.SortedFunc(maps.Keys(f.rules), func(a, b ruleID) int {
		return cmp.Or(cmp.Compare(f.rules[b].sum(), f.rules[a].sum()), cmp.Compare(a.policy, b.policy), cmp.Compare(a.rule, b.rule))
	})
	for _, shadow := range [...]bool{false, true} {
		g, cut := newGrid("figures", "Rule", "#Fired", "#To allow", "#To escalate", "#To block"), int64(0)
		for _, id := range ids {
			switch t := f.rules[id]; {
			case id.shadow != shadow:
			case len(g.rows) == limit.ReportMaxRules:
				cut++
			default:
				g.row(ruleName(id.policy, id.rule), grouped(t.sum()), grouped(t[events.Allow]), grouped(t[events.Escalate]), grouped(t[events.Block]))
			}
		}
		p.grid(when(shadow, "In shadow, changing no verdict"), g)
		if cut > 0 {
			p.notice("This list is cut: it leaves out {} that fired no more often. {}", count(cut, "rule"), p.inCSV())
		}
	}
	if f.uncounted > 0 {
		p.notice("Only the first {} rules to fire are ranked. Later ones fired {}.", int64(limit.ReportMaxCounted), count(f.uncounted, "time"))
	}
}

func ruleName(policy, rule string) html { return h("{} / <b>{}</b>", policy, rule) }
