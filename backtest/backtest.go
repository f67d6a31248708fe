// Package backtest answers one question: had these drafts been ratified at the start of a window,
// what would have changed? It streams recorded calls through the evaluator once, in memory that
// grows with the drafts' counters and the number of agents, not with history.
package backtest

import (
	"iter"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
)

// Options say what to replay.
type Options struct {
	Workspace string
	Drafts    []*evaluator.Policy // each takes the place of the policy with its id
	Agents    map[string][]string // every agent of the workspace, with its departments
	From, To  events.Time         // the window is [From, To); a zero To leaves it open
	Alone     bool                // drop the recorded findings of other policies
}

// A History yields the recorded calls in [from, to), by time and then in the ledger's order. A zero
// to leaves it open. A record need only be good until the next is yielded.
type History func(from, to events.Time) iter.Seq2[*events.Record, error]

const forgetEveryCalls = 1024

// Run replays the window.
func Run(o Options, history History) (*Report, error) {
	set := evaluator.NewSet(o.Drafts...)
	r := replay{
		set: set, memory: evaluator.NewMemory(set, nil), alone: o.Alone,
		at: evaluator.Context{Workspace: o.Workspace, Roster: new(evaluator.Roster)}, tally: newTally(o),
	}
	for agent, departments := range o.Agents {
		r.at.Roster.Set(agent, departments)
	}

	seen := 0
	for record, err := range history(max(o.From.Add(-set.Lookback()), 0), o.To) {
		if err != nil {
			return nil, err
		}
		if record.Time >= o.From {
			record = r.decide(record)
		}
		r.memory.Observe(record) // before the window, as it really went
		if seen++; seen%forgetEveryCalls == 0 {
			r.memory.Forget(record.Time)
		}
	}
	return r.tally.finish(), nil
}

type replay struct {
	set     *evaluator.Set
	memory  *evaluator.Memory
	at      evaluator.Context
	alone   bool
	tally   *tally
	changed events.Record
}

// decide returns the call as it would have gone.
func (r *replay) decide(recorded *events.Record) *events.Record {
	r.changed = *recorded
	input := r.set.Prepare(&r.changed.Call)
	if input.Unreadable() {
		r.tally.skip(recorded)
		return recorded
	}

	others := events.Allow
	if recorded.Import != "" {
		others = recorded.Decision
	}
	r.at.Time, r.at.Paused = recorded.Time, r.at.Paused[:0]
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

	d := r.set.Decide(&input, r.at, r.memory)
	r.changed.Decision = min(d.Decision, others)
	approved := recorded.Decision == events.Escalate && recorded.WentAhead && r.changed.Decision == events.Escalate
	r.changed.WentAhead, r.changed.Findings = r.changed.Decision == events.Allow || approved, d.Findings
	r.tally.add(recorded.Decision, &r.changed)
	return &r.changed
}
