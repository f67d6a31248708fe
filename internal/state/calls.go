package state

import (
	"fmt"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/keyed"
)

// Decide judges a prepared call at the event time now. It changes nothing. It fails, deciding
// nothing, if the call needs history that Fill has yet to fill. An escalation that the call would
// open has no id yet. call is as it is stored; in is prepared from the whole call, if that is at hand.
// answers are a model's, for the semantic guards.
func (s *State) Decide(call *events.Call, in *evaluator.Input, now events.Time, answers ...events.GuardAnswer) (d events.DecisionMade, ok bool) {
	if !s.memory.Ready(s.set, in, &s.roster) {
		return d, false
	}
	at, escalation := s.context(call, now), s.escalationOf(call, s.Steady(now))
	if at.Redaction, at.Answers = call.Redaction(), answers; len(s.grants) > 0 {
		at.Grant = s.lent(call.AgentID, in.Task(), at.Time)
	}
	if escalation != nil {
		at.Spared = escalation.Spared
	}
	if escalation != nil && escalation.Status == Approved {
		at.Approval = &evaluator.Approval{EscalationID: escalation.ID, By: escalation.Resolution.By, Waivers: escalation.Terms.Waivers}
	}
	if d = s.set.Decide(in, at, s.memory); d.Decision == events.Escalate && escalation != nil && escalation.Status == Pending {
		d.EscalationID, d.Joined = escalation.ID, true
	}
	if tool := s.Tool(call.ActionType); tool != nil {
		d.ToolSchema = &tool.Current.SchemaRef
	}
	return d, true
}

func (s *State) context(call *events.Call, now events.Time) evaluator.Context {
	agent := s.agents[call.AgentID]
	return evaluator.Context{Workspace: s.workspace, Time: s.Steady(now), Roster: &s.roster, Registered: agent != nil && agent.Registered, Paused: s.paused, OnEscalate: call.OnEscalate}
}

// An Import is how far a file has come.
type Import struct {
	Position int64 // of its last sealed call
	Calls    int64 // sealed so far
	Finished bool
}

// Import returns the progress of the file with that hash.
func (s *State) Import(hash string) Import { return s.imports[hash] }

// Unfinished returns how many sealed calls belong to imports that have not finished.
func (s *State) Unfinished() (calls int64) {
	for _, i := range s.imports {
		if !i.Finished {
			calls += i.Calls
		}
	}
	return calls
}

// advanceImport refuses to reopen a finished import: backtests have rested on it as it was.
func (s *State) advanceImport(hash string, next Import) error {
	if s.imports[hash].Finished {
		return fmt.Errorf("the import %s has finished already", hash)
	}
	put(s, s.imports, hash, next)
	return nil
}

func (s *State) applyCall(first, second *events.Event) error {
	action, decision, err := events.Pair(first, second)
	if err != nil {
		return err
	}
	if action.Import != "" {
		if s.agents[action.AgentID] == nil {
			s.changeAgent(action.AgentID, func(*Agent) {})
		}
		return s.advanceImport(action.Import, Import{Position: action.Position, Calls: s.imports[action.Import].Calls + 1})
	}

	record, err := events.RecordOf(first, second)
	if err == nil && action.Record != nil {
		err = s.applyRecord(first.Seq, *action.Record)
	}
	if err != nil {
		return err
	}
	if s.FirstCall == 0 {
		s.FirstCall = first.Seq
	}
	record.Time = s.Steady(record.Time)
	if s.count(&record); record.WentAhead && record.Evidence != nil {
		s.noteInTask(record.Evidence.CharterID, record.Evidence.TaskID, second)
	}
	if action.RequestID != "" {
		s.onRollback(s.requests.add(keyed.KeyOf(action.AgentID, action.RequestID), first.Seq, record.Time))
	}
	return s.applyEscalation(action, decision, &record)
}

// count takes a record whose time is steady.
func (s *State) count(r *events.Record) {
	if agent := s.agents[r.AgentID]; agent == nil || !agent.Called {
		s.changeAgent(r.AgentID, func(a *Agent) { a.Called = true })
	}
	s.memory.Observe(r)
}
