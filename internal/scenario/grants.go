package scenario

import (
	"errors"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
)

// grants has when each one ends, by its agent and task.
type grants map[[2]string]events.Time

// at returns the grant that a step's call has, or nil.
func (g grants) at(set *evaluator.Set, s *step, task string) (*evaluator.Grant, error) {
	key, charter := [2]string{s.call.AgentID, task}, set.Charter(s.call.AgentID)
	switch {
	case s.breakGlass == "":
	case charter == nil || charter.BreakGlass() == nil || task == "" || charter.BreakGlass().ApproverRole == charter.Role(s.call.AgentID):
		return nil, errors.New("break_glass needs a task_id, and an agent whose charter lets it ask for that")
	case s.breakGlass == "open":
		g[key] = s.time.Add(charter.BreakGlass().Lasts)
	default:
		delete(g, key)
	}
	if end, open := g[key]; !open || s.time >= end {
		return nil, nil
	}
	return &evaluator.Grant{ID: "scenario", CharterID: charter.ID(), Tools: charter.BreakGlass().Tools}, nil
}
