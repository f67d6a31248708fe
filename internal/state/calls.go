package state

import (
	"fmt"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
)

// Decide judges a prepared call at the event time now. It changes nothing. It fails, deciding
// nothing, if the call needs a counter that Fill has yet to fill.
func (s *State) Decide(call *events.Call, in *evaluator.Input, now events.Time) (d events.DecisionMade, ok bool) {
	if !s.memory.Ready(s.set, in) {
		return d, false
	}
	d = s.set.Decide(in, evaluator.Context{Workspace: s.workspace, Time: s.Steady(now), Roster: &s.roster, Paused: s.paused}, s.memory)
	if tool := s.Tool(call.ActionType); tool != nil {
		d.ToolSchema = &tool.Current.SchemaRef
	}
	return d, true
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
	action, _, err := events.Pair(first, second)
	if err != nil {
		return err
	}
	agent := s.agents[action.AgentID]
	if action.Import != "" {
		if agent == nil {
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
	if agent == nil || !agent.Called {
		s.changeAgent(action.AgentID, func(a *Agent) { a.Called = true })
	}
	if s.FirstCall == 0 {
		s.FirstCall = first.Seq
	}
	record.Time = s.Steady(record.Time)
	s.memory.Observe(&record)
	if action.RequestID != "" {
		s.onRollback(s.requests.add(request{requestKeyOf(&action.Call), first.Seq, record.Time}))
	}
	return nil
}
