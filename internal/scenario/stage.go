package scenario

import (
	"fmt"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
)

// A stage holds all that steps leave behind, until one resets it.
type stage struct {
	*scenario
	set    *evaluator.Set
	memory *evaluator.Memory
	grants grants
	calls  int64

	roster     evaluator.Roster // of the agents that have made a call
	registered map[string]bool
}

// play returns the decision of the step's first call that fails an expectation, or else of its last.
func (s *stage) play(step *step) (shown events.DecisionMade, failure string, err error) {
	if agent := step.call.AgentID; step.departments != nil {
		s.roster.Set(agent, step.departments)
		s.registered[agent] = true
	} else if !s.roster.Has(agent) {
		s.roster.Set(agent, s.agents[agent])
		s.registered[agent] = s.agents[agent] != nil
	}
	if step.putCase != nil {
		c := &events.Case{Time: step.time, AgentID: step.call.AgentID, SessionID: step.call.SessionID}
		if c.Values, err = value.Patch(s.memory.Case(c.AgentID, c.SessionID, c.Time), step.putCase, limit.CaseMaxBytes); err == nil {
			err = s.memory.PutCase(c)
		}
		if err != nil {
			return shown, "", fmt.Errorf("the case: %w", err)
		}
	}
	input, call := s.set.Prepare(step.call), *step
	for i := range step.repeat {
		d, err := s.decide(&call, &input)
		if err != nil {
			return shown, "", err
		}
		if failure == "" {
			if shown, failure = d, step.judge(&d); failure != "" && step.repeat > 1 {
				failure = fmt.Sprintf("%s, at call %d of %d", failure, i+1, step.repeat)
			}
		}
		call.time, call.breakGlass = call.time+call.every, ""
	}
	return shown, failure, nil
}

func (s *stage) decide(step *step, input *evaluator.Input) (events.DecisionMade, error) {
	grant, err := s.grants.at(s.set, step, input.Task())
	if err != nil {
		return events.DecisionMade{}, err
	}
	at := evaluator.Context{Grant: grant, Workspace: "scenario", Time: step.time, Roster: &s.roster, Registered: s.registered[step.call.AgentID], OnEscalate: step.call.OnEscalate}
	at.Answers, at.Unguarded = step.answers, true
	d := s.set.Decide(input, at, s.memory)
	s.calls++
	s.memory.Observe(&events.Record{Call: *step.call, Seq: s.calls, Time: step.time, Decision: d.Decision, WentAhead: d.WentAhead, Findings: d.Findings, Annex: d.Annex})
	return d, nil
}
