package workspace

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/value"
)

func (p *process) budgets() []Budget { return must(p.Budgets(p.ctx, owner)).Budgets }

func TestBudgetsCountEarlierCallsAndSealNothing(t *testing.T) {
	s := newSite(t)
	p := s.start()
	same(t, "without a limit", p.budgets(), []Budget{})
	p.all(refunds(2)...)
	p.ratify(paceOf(3))
	before := p.lines()
	want := Budget{
		PolicyID: "pace", RuleID: "burst", Summary: "block refund past 3 calls in 10 minutes for the workspace", Scope: "workspace", Limit: value.DecimalOf(3), Window: 600,
		Groups: []BudgetGroup{{Group: "shop", Members: 1, Used: value.DecimalOf(2), Remaining: value.DecimalOf(1)}},
	}
	same(t, "of a new counter", p.budgets(), []Budget{want})
	same(t, "the ledger", p.lines(), before)
	same(t, "the next call's count", p.one(refunds(1)[0]).Limits[0].Count, 3)
	same(t, "in another process", fmt.Sprint(s.open().budgets()[0].Groups), "[{shop 1 3 0}]")
	s.pass(10 * time.Minute)
	same(t, "once the window has passed", fmt.Sprint(p.budgets()[0].Groups), "[{shop 1 0 3}]")
}

func TestBudgetsAreOfEnforcedTotalsAlone(t *testing.T) {
	p := newSite(t).start()
	p.ratify(strings.Replace(paceOf(1), "id: pace", "id: pace, mode: shadow", 1))
	p.ratify(strings.Replace(paceOf(1), "pace", "gone", 1))
	must(p.Retire(p.ctx, owner, "gone", RetireRequest{}))
	p.ratify(`{id: desk, rules: [
  {id: leak, type: sequence, decision: block, conditions: {mode: ordered, steps: [read, post], window_seconds: 60}},
  {id: own, type: sequence, decision: block, conditions: {mode: velocity, match_action_types: [refund], max_count: 1, window_seconds: 60}},
  {id: day, type: sequence, decision: block, conditions: {mode: sum, tool: refund, field: amount, currency: USD, currency_field: card, max_sum: 9, period: day, scope: department, department_id: front}}]}`)
	all := p.budgets()
	if len(all) != 2 {
		t.Fatalf("got %v", all)
	}
	same(t, "an unused limit for each agent", []any{all[0].RuleID, len(all[0].Groups)}, []any{"own", 0})
	day := all[1]
	same(t, "a sum by the calendar", []any{day.Sums, day.Currency, day.Window, day.Period, day.ResetsAt, fmt.Sprint(day.Groups)},
		[]any{true, "USD", 86400, "day", events.TimeOf(opening.Add(15 * time.Hour)), "[{front 0 0 9}]"})
}
