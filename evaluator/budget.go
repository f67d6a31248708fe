package evaluator

import (
	"cmp"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/evaluator/internal/window"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
)

// A Budget is how full one collective limit is.
type Budget struct {
	PolicyID      string         `json:"policy_id"`
	RuleID        string         `json:"rule_id"`
	Summary       string         `json:"summary"`
	Scope         string         `json:"scope"`
	Limit         events.Decimal `json:"limit"`
	Sums          bool           `json:"sums" jsonschema:"It adds up an argument. If not, it counts calls"`
	Currency      string         `json:"currency,omitempty"`
	Window        int64          `json:"window" jsonschema:"In seconds"`
	Period        string         `json:"period,omitempty"`
	ResetsAt      events.Time    `json:"resets_at,omitzero"`
	Groups        []BudgetGroup  `json:"groups" jsonschema:"The fullest first, of those that the mandate could govern"`
	GroupsLeftOut int            `json:"groups_left_out" jsonschema:"Further groups that have used something"`
}

// A BudgetGroup is what the next call of a group would find, before it is counted itself.
type BudgetGroup struct {
	Group     string         `json:"group"`
	Members   int            `json:"members"`
	Used      events.Decimal `json:"used"`
	Remaining events.Decimal `json:"remaining"`
}

// Budgets reads the enforced limits that count or add up, in the order of their policies and rules. It only
// copies from m and the roster, and stops once it has copied much: begin with from at 0, and go on from next until
// that is 0. budgets does the rest of the work, on any goroutine. It is nil if a counter has yet to be filled.
func (s *Set) Budgets(m *Memory, at Context, from int) (budgets func() []Budget, next int) {
	var gauges []*gauge
	var census *window.Census
	readings, copied := map[*counter]*window.Reading{}, 0
	for i := from; i < len(s.entries); i++ {
		e := &s.entries[i]
		if e.Limit == nil || e.Limit.Tally.Steps != nil || e.policy.Shadow {
			continue
		}
		if !m.ready(e.Limit.Tally) {
			return nil, from
		}
		c := m.counters[e.Limit.Tally.Key]
		if readings[c] == nil {
			if copied += c.Size(); copied > limit.TurnMaxGroups && gauges != nil {
				next = i
				break
			}
			readings[c] = c.Read(int64(at.Time))
		}
		if census == nil && e.goesByDepartments() {
			census = window.CensusOf(at.Roster)
		}
		g := &gauge{entry: e, reading: readings[c], census: census, workspace: at.Workspace, agents: at.Roster.Len()}
		g.budget.Window, g.budget.Period, g.budget.ResetsAt = c.span(at.Time)
		gauges = append(gauges, g)
	}
	return func() (list []Budget) {
		for _, g := range gauges {
			list = append(list, g.finish())
		}
		return list
	}, next
}

func (e *entry) goesByDepartments() bool {
	return e.Limit.Scope == rule.Department || e.Limit.Scope != rule.Workspace && len(e.policy.Departments) > 0
}

// A gauge is one limit with the copies that its budget is made from.
type gauge struct {
	*entry
	reading   *window.Reading
	census    *window.Census // nil unless the limit goes by departments
	workspace string
	agents    int
	budget    Budget
}

func (g *gauge) finish() Budget {
	l, b := g.Limit, g.budget
	b.PolicyID, b.RuleID, b.Summary, b.Scope, b.Limit = g.policy.ID, g.ID, g.Describe(), string(l.Scope), l.Max
	if b.Sums = g.sums(); b.Sums {
		b.Currency = l.Tally.Amount.Currency
	}
	shown, leftOut := g.fullest()
	for _, u := range shown {
		group, full := BudgetGroup{Group: u.group, Members: 1, Used: u.used}, g.reading.Full
		if u.departments != nil {
			group.Members, full = g.census.Members(u.departments), g.reading.CirclesFull
		} else if l.Scope == rule.Workspace {
			group.Members = g.agents
		}
		if !full && u.used.Cmp(l.Max) < 0 {
			group.Remaining = l.Max.Sub(u.used)
		}
		b.Groups = append(b.Groups, group)
	}
	b.GroupsLeftOut = leftOut
	return b
}

// A usage is what one group has used.
type usage struct {
	group       string
	used        events.Decimal
	departments []string // nil unless it is their members
}

func fullerFirst(a, b usage) int {
	if order := b.used.Cmp(a.used); order != 0 {
		return order
	}
	return cmp.Or(strings.Compare(a.group, b.group), cmp.Compare(len(b.departments), len(a.departments)))
}

func (g *gauge) fullest() (shown []usage, leftOut int) {
	own, room := g.own(), limit.BudgetMaxGroups
	if own != nil {
		room--
	}
	for u := range g.others {
		i, _ := slices.BinarySearchFunc(shown, u, fullerFirst)
		if shown = slices.Insert(shown, i, u); len(shown) > room {
			shown, leftOut = shown[:room], leftOut+1
		}
	}
	if own != nil {
		shown = append(shown, *own)
		slices.SortFunc(shown, fullerFirst)
	}
	return shown, leftOut
}

// own returns the workspace or the department that the limit names, or nil.
func (g *gauge) own() *usage {
	u, department := &usage{group: g.workspace}, g.Limit.Department
	if department != "" {
		u.group, u.departments = department, []string{department}
	} else if g.Limit.Scope != rule.Workspace {
		return nil
	}
	for _, use := range g.reading.Uses {
		if department == "" || slices.Contains(g.census.Departments(use.Agent), department) {
			u.used = u.used.Add(use.Used)
		}
	}
	return u
}

// others yields every further group that has used something, and in which a governed agent is counted.
func (g *gauge) others(yield func(usage) bool) {
	l := g.Limit
	if l.Scope == rule.Workspace {
		return
	}
	for _, use := range g.reading.Uses {
		departments := g.census.Departments(use.Agent)
		alone := l.Scope != rule.Department || len(departments) == 0
		if alone && g.policy.Governs(use.Agent, departments) && !yield(usage{group: cmp.Or(use.Session, use.Agent), used: use.Used}) {
			return
		}
	}
	if l.Scope != rule.Department || l.Department != "" {
		return
	}
	for _, union := range g.census.Unions(g.reading, g.policy.Governs) {
		if union.Used.Sign() > 0 && !yield(usage{window.NameOf(union.Departments), union.Used, union.Departments}) {
			return
		}
	}
}
