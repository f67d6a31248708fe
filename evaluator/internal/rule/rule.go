// Package rule is the form that policies compile to, and the logic of conditions on a call's
// arguments. Nothing in it changes after compilation, so any number of goroutines may share it.
package rule

import (
	"slices"
	"time"

	"github.com/writ-ledger/writ/evaluator/internal/redact"
	"github.com/writ-ledger/writ/events"
)

// Ids of the findings that a policy makes without any rule.
const (
	StatusID       = "status"
	PausedID       = "paused"
	UnknownAgentID = "unknown_agent"
)

// UnknownToolID is the id of the rule that the setting of that name stands for.
const UnknownToolID = "unknown_tool"

// A Policy is a compiled policy.
type Policy struct {
	ID                   string
	Description          string
	Agents               map[string]bool // with Departments, who is governed; both empty means everyone
	Departments          map[string]bool
	Status               string // empty when active
	Shadow               bool
	Wary                 bool           // it blocks every agent that no admin has set, governed or not
	ResolveWait, UseWait time.Duration  // of its escalations
	Fallback             events.Verdict // of those, where nobody can be asked
	Rules                []*Rule
	Schemas              []events.SchemaRef
	Setting              *Setting     // nil unless a rule is a constraint
	Redact               *redact.List // nil unless it keeps arguments out of the ledger
}

// Governs reports whether the policy judges the calls of an agent in these departments.
func (p *Policy) Governs(agent string, departments []string) bool {
	return len(p.Agents)+len(p.Departments) == 0 || p.Agents[agent] ||
		slices.ContainsFunc(departments, func(d string) bool { return p.Departments[d] })
}

// A Rule gives its verdict on the calls that it selects, if its body fires.
type Rule struct {
	ID      string
	Verdict events.Verdict
	Reason  string // the author's; may be empty

	Actions Patterns
	Only    Patterns // narrows Actions, unless it is empty

	// The body is at most one of these. With none, the rule fires on every call that it selects.
	When   Condition
	Limit  *Limit
	During *Schedule
	Must   *Constraint
	Guard  *Guard
}

// Fields yields every argument that the rule reads.
func (r *Rule) Fields(yield func(*Field)) {
	switch {
	case r.When != nil:
		r.When.fields(yield)
	case r.Limit != nil && r.Limit.Tally.Amount != nil:
		yield(r.Limit.Tally.Amount)
	}
}
