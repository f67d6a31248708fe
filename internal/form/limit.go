package form

import (
	"fmt"
	"math/big"
	"slices"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

func limitRule(p part, _ *Card) {
	p.rare(narrowing, p.list)
	p.rare(onMissing, p.text)
	p.conditions(func(p part) {
		if p.choice(Control{Name: "mode", Label: "Limits", Options: Options("velocity", "The number of calls", "sum", "The total of an amount")}) == "velocity" {
			p.list(Control{Name: "match_action_types", Label: "Family of tools", Suggest: "tools", Required: p.items(narrowing.Name) == nil, Hint: toolsHint})
			p.number(Control{Name: "max_count", Label: "Max calls", Required: true})
		} else {
			about := p.tool()
			amount := about.argument(p.pick(Control{Name: "field", Label: "Amount"}, "Choose a field", about.names(value.Numeric)).Value)
			p.number(Control{Name: "max_sum", Label: "Max total", Required: true})
			p.currency(amount, about)
		}
		p.choice(Control{Name: "count", Label: "Counts", Options: Options("", "Calls that went ahead", "attempts", "Every attempt")})
		p.window()
		p.scope()
	})
}

func sequenceRule(p part, _ *Card) {
	p.conditions(func(p part) {
		p.object.Set("mode", value.Text("ordered"))
		p.lines(Control{Name: "steps", Label: "Steps", Required: true, Hint: "A tool on each line, in order; with commas, any of several. The rule fires on the last."},
			func(line string) value.Value { return listValue(Split(line), value.String) })
		p.window()
		p.scope()
	})
}

func (p part) scope() {
	scopes := Options("", "Each agent alone", "session", "Each agent session", "department", "A department together", "workspace", "All agents together")
	if p.choice(Control{Name: "scope", Label: "Scope", Options: scopes}) == "department" {
		p.text(Control{Name: "department_id", Label: "Only this department", Suggest: "departments", Hint: "Leave it empty, and each has its own. Either way, an agent in no department is limited too, alone."})
	}
}

type unit struct {
	name    string
	seconds int64
}

var units = []unit{{"days", 86400}, {"hours", 3600}, {"minutes", 60}, {"seconds", 1}}

func (p part) window() {
	sliding := Options("minutes", "minutes", "hours", "hours", "days", "days", "seconds", "seconds")
	calendar := Options("day", "A calendar day", "week", "A calendar week", "month", "A calendar month")
	measure := Control{Name: "period", Label: "Window unit", Options: slices.Concat(sliding, calendar)}
	if slices.ContainsFunc(calendar, func(o Option) bool { return o.Value == p.given("period") }) {
		measure.Label = "Window"
		p.choice(measure)
		p.text(timezone)
		return
	}
	length, in := p.show(Control{Name: "window", Label: "Window", Required: true}), p.show(measure).Value
	given, ok := value.ParseComparable(length.Value)
	if !ok && length.Value != "" {
		length.Errors = []string{"write a plain number, such as 10, and choose its unit beside it"}
	} else if ok {
		u := units[slices.IndexFunc(units, func(u unit) bool { return u.name == in })]
		seconds := value.FromFraction(new(big.Rat).Mul(value.Fraction(given), big.NewRat(u.seconds, 1)))
		if n, whole := seconds.Int(); !whole || n < 1 || n > limit.WindowMaxSeconds {
			length.Errors = []string{fmt.Sprintf("a window is a whole number of seconds, from one second to %d days", limit.WindowMaxSeconds/units[0].seconds)}
			return
		}
		p.put("window_seconds", length, typed(seconds.String(), value.Number))
	}
}
