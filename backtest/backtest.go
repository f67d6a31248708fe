// Package backtest answers one question: had these drafts been ratified at the start of a window,
// what would have changed? It streams recorded calls through the evaluator once, in memory that
// grows with the drafts' counters, the live agent sessions and the number of agents, not with history.
package backtest

import (
	"cmp"
	"iter"
	"slices"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/sieve"
)

// Options say what to replay.
type Options struct {
	Workspace  string
	Drafts     []*evaluator.Policy // each takes the place of the policy with its id, as if it were enforced
	Agents     map[string][]string // every agent of the workspace, with its departments
	Registered map[string]bool     // those that an admin has set
	From, To   events.Time         // the window is [From, To); a zero To leaves it open
	Alone      bool                // drop the recorded findings of other policies

	// SamplesOf, unless it is empty, makes the samples a page of that agent's changed calls: those after
	// the first SamplesSkip, whatever their causes.
	SamplesOf   string
	SamplesSkip int

	// Cases, unless it is nil, yields all that admins have set for agent sessions, in a history's order.
	// It is read only if a draft needs it.
	Cases iter.Seq2[*events.Case, error]

	// Settled are the calls of the window that the history leaves out, as Sieve allows.
	Settled []sieve.Settled
}

func (o *Options) set() *evaluator.Set {
	enforced := make([]*evaluator.Policy, len(o.Drafts))
	for i, draft := range o.Drafts {
		enforced[i] = draft.Enforced()
	}
	return evaluator.NewSet(enforced...)
}

// Start returns the time of the first call that can matter: limits and contracts look back before the window.
func (o *Options) Start() events.Time {
	return max(o.From.Add(-o.set().Lookback()), 0)
}

// A History yields the recorded calls in [from, to), by time and then in the ledger's order. A zero
// to leaves it open. A record need only be good until the next is yielded.
type History func(from, to events.Time) iter.Seq2[*events.Record, error]

const forgetEveryCalls = 1024

// Run replays the window.
func Run(o Options, history History) (*Report, error) {
	if err := evaluator.Clash(o.Drafts...); err != nil {
		return nil, err
	}
	r := newReplay(o)
	defer r.cases.close()
	err := prepareAhead(history(o.Start(), o.To), r.set.Preparer, o.From, func(c *prepared) { r.take(&c.Record, &c.input) })
	if err = cmp.Or(err, r.cases.err); err != nil {
		return nil, err
	}
	return r.tally.finish(), nil
}

type replay struct {
	set    *evaluator.Set
	memory *evaluator.Memory
	at     evaluator.Context
	from   events.Time
	alone  bool
	tally  *tally

	registered map[string]bool
	resends    resends
	cases      *cases
	counted    int
}

// newReplay leaves it to the caller to close its cases.
func newReplay(o Options) *replay {
	set := o.set()
	r := &replay{
		set: set, memory: evaluator.NewMemory(set, nil), from: o.From, alone: o.Alone, registered: o.Registered, cases: openCases(o.Cases, set),
		at: evaluator.Context{Workspace: o.Workspace, Roster: new(evaluator.Roster), Unguarded: true}, tally: newTally(o),
	}
	for agent, departments := range o.Agents {
		r.at.Roster.Set(agent, departments)
	}
	for _, s := range o.Settled {
		r.tally.settle(s)
	}
	return r
}

// take replays the next call. Before the window, it has no input.
func (r *replay) take(recorded *events.Record, input *evaluator.Input) {
	r.cases.putBefore(recorded, r.memory)
	if recorded.Time >= r.from && !r.decide(recorded, input) {
		return
	}
	// Before the window, a call counts as it really went. Only calls that count move the
	// counters on, so it makes no difference to them which others a sieve took out.
	if r.memory.Observe(recorded) {
		if r.counted++; r.counted%forgetEveryCalls == 0 {
			r.memory.Forget(recorded.Time)
		}
	}
}

// decide changes a recorded call to how it would have gone, and reports whether it would have been made.
func (r *replay) decide(recorded *events.Record, input *evaluator.Input) (made bool) {
	if input.Unreadable() {
		r.tally.skip(recorded)
		return true
	}

	others := events.Allow
	if recorded.Import != "" {
		others = recorded.Decision
	}
	r.at.Time, r.at.Paused, r.at.Registered = recorded.Time, r.at.Paused[:0], r.registered[recorded.AgentID]
	r.at.OnEscalate, r.at.Grant, r.at.Answers = recorded.Door, evaluator.GrantOf(recorded), recorded.Guards
	for _, f := range recorded.Findings {
		switch {
		case r.set.Policy(f.PolicyID) == nil:
			others, r.tally.usedOthers = min(others, f.Decision), !r.alone
		case f.RuleID == evaluator.PausedRuleID && !r.alone:
			// Ratifying does not lift a pause, so the draft would have been paused too.
			r.at.Paused, r.tally.sawPause = append(r.at.Paused, f.PolicyID), true
		}
	}
	if r.alone {
		others = events.Allow
	}

	d := events.DecisionMade{Decision: events.Allow}
	if made = !r.resends.has(recorded); made {
		if input.Lacks(r.at) {
			r.tally.skip(recorded)
			r.tally.redacted++
			return true
		}
		d = r.set.Decide(input, r.at, r.memory)
		r.tally.countAnswers(d.Guards)
	}
	if d.Decision == events.Escalate && !slices.ContainsFunc(d.Findings, func(f events.Finding) bool { return f.Decision == events.Escalate && !recorded.Waives(f) }) {
		d.Decision, r.tally.sawApproval = events.Allow, true
	}
	before, after := recorded.Decision, min(d.Decision, others)
	recorded.Decision, recorded.WentAhead, recorded.Findings = after, recorded.GoesAhead(after), d.Findings
	if d.Decision == events.Escalate && after == events.Escalate && !recorded.WentAhead && len(d.Limits) > 0 {
		r.tally.sawUnapproved = true
	}
	if recorded.Evidence = d.Evidence; recorded.WentAhead || !made {
		r.resends.spare(recorded)
	}
	r.tally.add(before, recorded)
	return made
}
