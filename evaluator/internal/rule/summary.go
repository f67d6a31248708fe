package rule

import (
	"fmt"
	"strings"

	"github.com/writ-ledger/writ/events"
)

// No decision seals what this file says, so its words may change. Those of a finding may not.

// Describe says what the rule does, in a sentence that lacks only its capital and its full stop.
func (r *Rule) Describe() string {
	if r.Must != nil {
		return Verb(r.Verdict) + " " + r.Must.Summary
	}
	text := Verb(r.Verdict) + " " + r.Actions.describe()
	if len(r.Only) > 0 {
		text += " (only " + r.Only.describe() + ")"
	}
	switch {
	case r.When != nil:
		return text + " when " + r.When.describe(false)
	case r.Guard != nil:
		return text + " " + r.Guard.describe()
	case r.During != nil:
		return text + " " + r.During.String()
	case r.Limit != nil && r.Limit.Tally.Steps != nil:
		return text + " when it follows " + r.Limit.describeSteps()
	case r.Limit != nil:
		return text + " past " + r.Limit.Describe()
	}
	return text
}

// Verb says what a finding with this verdict does to a call. One that allows overrides nothing.
func Verb(v events.Verdict) string {
	if v == events.Allow {
		return "flag"
	}
	return v.String()
}

// AnyOf joins alternatives: "a, b or c".
func AnyOf(texts []string) string {
	last := len(texts) - 1
	if last < 1 || len(texts) > listMaxShown {
		return list(texts)
	}
	return strings.Join(texts[:last], ", ") + " or " + texts[last]
}

func (ps Patterns) describe() string {
	if len(ps) == 1 {
		return ps.String()
	}
	return AnyOf(ps.texts())
}

// Describe says what a limit without steps allows: "12 calls in 10 minutes for the workspace".
func (l *Limit) Describe() string {
	return l.quantity() + " in " + l.span() + " for " + l.group()
}

func (l *Limit) describeSteps() string {
	steps := make([]string, len(l.Tally.Steps))
	for i, step := range l.Tally.Steps {
		steps[i] = step.describe()
	}
	return strings.Join(steps, " and then ") + " within " + l.span() + " for " + l.group()
}

func (l *Limit) span() string {
	if l.Tally.Period != nil {
		return l.Tally.Period.String()
	}
	const minute, hour, day = 60, 60 * 60, 24 * 60 * 60
	n, unit := l.Tally.WindowSeconds, "second"
	switch {
	case n%day == 0 && n > day: // "1 day" could be taken for the calendar's
		n, unit = n/day, "day"
	case n%hour == 0:
		n, unit = n/hour, "hour"
	case n%minute == 0:
		n, unit = n/minute, "minute"
	}
	if n == 1 {
		return "1 " + unit
	}
	return fmt.Sprintf("%d %ss", n, unit)
}
