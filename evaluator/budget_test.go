package evaluator_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

func (d *desk) budgets() (all []evaluator.Budget, turns int) {
	for from := 0; turns == 0 || from > 0; turns++ {
		var budgets func() []evaluator.Budget
		budgets, from = d.set.Budgets(d.memory, d.at, from)
		all = append(all, budgets()...)
	}
	return all, turns
}

// readBudgets looks ahead, as a request whose batch is then lost may. The calls after it must not notice.
func (r *trial) readBudgets() {
	ahead := *r.desk
	ahead.at.Time = ahead.at.Time.Add(pick(r.dice, 0, time.Second, time.Hour))
	if all, _ := ahead.budgets(); len(all) != len(r.limits) {
		r.Fatalf("got %d budgets of %d limits", len(all), len(r.limits))
	}
}

func groupsOf(b evaluator.Budget) string { return fmt.Sprint(b.Groups, " +", b.GroupsLeftOut) }

// probed returns what calls of every agent and session find under one limit, less those calls.
func (d *desk) probed(t *testing.T, agents []string, scope string) (groups []evaluator.BudgetGroup) {
	seen := map[string]evaluator.BudgetGroup{}
	for _, agent := range agents {
		for _, session := range []string{"", "s", "t"} {
			for _, s := range d.judge(newCall(t, agent, session, "pay", `{"amount":0}`)).Limits {
				g, key := evaluator.BudgetGroup{Group: s.Group, Members: s.Members}, s.Group
				if s.Sum != nil {
					g.Used, g.Remaining = *s.Sum, s.Remaining
				} else if g.Used = value.DecimalOf(s.Count - 1); g.Used.Cmp(s.Limit) < 0 {
					g.Remaining = s.Limit.Sub(g.Used)
				}
				if scope == "session" {
					key += " of " + agent
				}
				seen[key] = g
			}
		}
	}
	return slices.SortedFunc(maps.Values(seen), func(a, b evaluator.BudgetGroup) int {
		return 2*b.Used.Cmp(a.Used) + strings.Compare(a.Group, b.Group)
	})
}

func TestBudgetsAreWhatCallsWouldFind(t *testing.T) {
	agents := strings.Fields("a b c d e f g h i j k l")
	for seed := range uint64(200) {
		r := dice{rand.New(rand.NewPCG(seed, 0))}
		l := modelLimit{scope: pick(r, "agent", "session", "department", "department", "workspace"), sums: r.IntN(2) == 0, attempts: r.IntN(2) == 0, seconds: 20, max: 1 + r.IntN(12)}
		own := map[string]string{"workspace": "w"}[l.scope]
		if l.scope == "department" {
			l.department = pick(r, "", "", "x")
			own = l.department
		}
		mandate := pick(r, object{}, object{"departments": []string{"x"}}, object{"departments": []string{"y"}, "agents": agents[:6]})
		mandate["id"], mandate["rules"] = "p", []object{l.rule(0)}
		d := newDesk(compile(t, asJSON(t, mandate)))
		for _, agent := range agents {
			d.at.Roster.Set(agent, slices.DeleteFunc([]string{"v", "x", "y", "z"}, func(string) bool { return r.IntN(3) > 0 }))
		}
		d.at.Roster.Set("a", []string{"x"})
		for range r.IntN(40) {
			d.decide(newCall(t, pick(r, agents...), pick(r, "", "s", "t"), "pay", `{"amount":`+pick(r, "0", "0.1", "1", "2.5")+`}`))
			d.at.Time = d.at.Time.Add(time.Second)
		}

		var want evaluator.Budget
		room := limit.BudgetMaxGroups - min(len(own), 1)
		for _, g := range d.probed(t, agents, l.scope) {
			switch {
			case g.Group == own:
				want.Groups = append(want.Groups, g)
			case g.Used.Sign() > 0 && room > 0:
				want.Groups, room = append(want.Groups, g), room-1
			case g.Used.Sign() > 0:
				want.GroupsLeftOut++
			}
		}
		if got, _ := d.budgets(); groupsOf(got[0]) != groupsOf(want) {
			t.Errorf("seed %d, %v:\n got %s\nwant %s", seed, mandate, groupsOf(got[0]), groupsOf(want))
		}
	}
}

// crowd has two counters in which each agent has made a call. All are in one department, and each in another of its own.
func crowd(t testing.TB, agents int) *desk {
	rules := []object{modelLimit{scope: "department", seconds: 60, max: 1e6}.rule(0), modelLimit{scope: "agent", seconds: 61, max: 9}.rule(1)}
	d := newDesk(compile(t, asJSON(t, rules)))
	for i := range agents {
		agent := fmt.Sprint("a", i)
		d.at.Roster.Set(agent, []string{"staff", agent})
		d.memory.Observe(&events.Record{Call: events.Call{AgentID: agent, ActionType: "pay"}, Time: start, WentAhead: true})
	}
	return d
}

func TestLargeCountersAreCopiedInATurnEach(t *testing.T) {
	const agents = limit.TurnMaxGroups/2 + 1
	all, turns := crowd(t, agents).budgets()
	got := fmt.Sprint(turns, all[0].Groups[0], all[0].GroupsLeftOut, all[1].Groups[0], all[1].GroupsLeftOut)
	if want := "2 {a0,staff 50001 50001 949999} 49996 {a0 1 1 8} 49996"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func BenchmarkBudgets(b *testing.B) {
	d := crowd(b, limit.AgentsMaxCount)
	b.Run("one turn", func(b *testing.B) {
		for b.Loop() {
			d.set.Budgets(d.memory, d.at, 0)
		}
	})
	b.Run("in all", func(b *testing.B) {
		for b.Loop() {
			d.budgets()
		}
	})
}
