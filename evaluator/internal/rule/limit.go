package rule

import (
	"fmt"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/internal/value"
)

// A Scope says whose calls a limit counts together.
type Scope string

// The scopes.
const (
	Agent      Scope = "agent"
	Session    Scope = "session"
	Department Scope = "department"
	Workspace  Scope = "workspace"
)

// A Limit fires when a total, the current call included, passes Max; or, if its tally has
// steps, when those have been taken in order.
type Limit struct {
	Tally      *Tally
	Scope      Scope
	Department string // the one department that is counted; empty for the acting agent's own
	Max        value.Decimal
}

// A Tally is what a counter counts. It knows nothing of thresholds, verdicts or who is governed,
// so rules that differ only in those share a counter.
type Tally struct {
	Key           string
	Actions       Patterns
	By            Scope // Agent, Session or Workspace; departments are sums over agents
	WindowSeconds int64
	Period        *Period    // unless it is nil, the window begins with it, and WindowSeconds is a bound
	Steps         []Patterns // those of an ordered sequence before its last
	Shadow        string     // the policy by whose shadow verdicts it counts
	Attempts      bool       // count the calls that were stopped, too
	Amount        *Field     // nil for a count of calls
	IgnoreMissing bool
}

// NewTally returns t with its key set.
func NewTally(t Tally) *Tally {
	if t.By == Department {
		t.By = Agent
	}
	patterns := make([]string, len(t.Actions))
	for i, p := range t.Actions {
		patterns[i] = fmt.Sprintf("%q", p.parts)
	}
	slices.Sort(patterns)
	t.Key = fmt.Sprintf("%s %d %t %s", t.By, t.WindowSeconds, t.Attempts, strings.Join(slices.Compact(patterns), ""))
	if t.Period != nil {
		t.Key += " " + t.Period.Unit + " " + t.Period.Zone.String()
	}
	for _, step := range t.Steps {
		t.Key += " then"
		for _, p := range step {
			t.Key += fmt.Sprintf("%q", p.parts)
		}
	}
	if t.Amount != nil {
		t.Key += fmt.Sprintf(" %s %t", t.Amount.Signature(), t.IgnoreMissing)
	}
	return &t
}

// Measure returns what a call adds to a sum: nothing, if there is a violation.
func (t *Tally) Measure(r *Reader) (value.Decimal, Violation) {
	var sum value.Decimal
	g := r.read(t.Amount)
	switch {
	case g.violation != None:
		return sum, g.violation
	case g.missing && !t.IgnoreMissing:
		return sum, Missing
	}
	for _, amount := range r.leaves[g.first:g.end] {
		switch {
		case amount.Kind != value.Number:
			return value.Decimal{}, Unfit
		case amount.number.Sign() < 0:
			return value.Decimal{}, Negative
		}
		sum = sum.Add(amount.number)
	}
	return sum, None
}

// Cite names the limit as a finding's reason does, which is sealed: "12 calls in 600 seconds for the workspace".
func (l *Limit) Cite() string {
	t := l.Tally
	quantity, span := l.quantity(), fmt.Sprintf("%d seconds", t.WindowSeconds)
	if t.WindowSeconds == 1 {
		span = "a second"
	} else if t.Period != nil {
		span = t.Period.String()
	}
	if t.Steps != nil {
		steps := make([]string, len(t.Steps))
		for i, step := range t.Steps {
			steps[i] = step.String()
		}
		quantity = "after " + strings.Join(steps, ", then ") + ","
	}
	return quantity + " in " + span + " for " + l.group()
}

func (l *Limit) quantity() string {
	t := l.Tally
	quantity := l.Max.String() + " calls"
	switch {
	case t.Amount != nil:
		quantity = "a total " + t.Amount.Path.String() + " of " + strings.TrimSpace(l.Max.String()+" "+t.Amount.Currency)
	case t.Attempts:
		quantity = l.Max.String() + " attempts"
	}
	if strings.HasPrefix(quantity, "1 ") {
		return strings.TrimSuffix(quantity, "s")
	}
	return quantity
}

func (l *Limit) group() string {
	if l.Department != "" {
		return "the department " + l.Department
	}
	return map[Scope]string{Agent: "one agent", Session: "one session", Department: "a department", Workspace: "the workspace"}[l.Scope]
}
