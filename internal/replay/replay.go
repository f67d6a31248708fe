// Package replay decides a ledger's calls again, to check that the gate was honest. It folds the ledger
// as a gate would, and asks the evaluator before each call is folded in. The state follows what was
// recorded, so one wrong decision is reported once and does not taint those after it.
package replay

import (
	"context"
	"errors"
	"fmt"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/state"
	"github.com/writ-ledger/writ/ledger"
	"github.com/writ-ledger/writ/vault"
)

// A Result accounts for every call.
type Result struct {
	Replayed      int64      `json:"replayed"`
	NotReplayable int64      `json:"not_replayable" jsonschema:"The sum of imported and redacted"`
	Imported      int64      `json:"imported" jsonschema:"Calls that Writ did not decide"`
	Redacted      int64      `json:"redacted" jsonschema:"Calls of which a rule needs an argument that was not kept"`
	Mismatched    int64      `json:"mismatched"`
	Mismatches    []Mismatch `json:"mismatches" jsonschema:"The first 100"`
}

// A Mismatch is a recorded decision that the policies would not have given.
type Mismatch struct {
	Seq        int64           `json:"seq"`
	DecisionID string          `json:"decision_id"`
	Time       events.Time     `json:"time"`
	AgentID    string          `json:"agent_id"`
	ActionType string          `json:"action_type"`
	Recorded   events.Verdict  `json:"recorded"`
	Replayed   *events.Verdict `json:"replayed,omitzero"`
	Why        string          `json:"why"`
}

const commitEveryEvents = 256

// Run replays the first size events of a log that has been verified. progress hears how many are done.
// Events that no honest gate could have folded end it with a *vault.BadEvent.
func Run(ctx context.Context, workspace string, log ledger.Reader, size int64, progress func(done int64)) (*Result, error) {
	r := &replay{log: log, state: state.New(workspace), openers: map[string]*events.Call{}}
	for b, err := range log.Read(ctx, 0) {
		for i := 0; err == nil && i < len(b.Entries) && r.next < size; i++ {
			err = r.add(ctx, b.Entries[i])
		}
		if err != nil {
			return nil, err
		}
		if progress(r.next); r.next == size {
			break
		}
	}
	if r.next < size || r.action != nil {
		return nil, &vault.BadEvent{Seq: r.next, Cause: errors.New("it is missing")}
	}
	return &r.Result, nil
}

type replay struct {
	Result
	log       ledger.Reader
	state     *state.State
	next      int64
	prev      events.Hash
	action    *events.Event // waits for its decision
	committed int64

	openers map[string]*events.Call // of the open escalations, and of some that have closed
	pruned  int                     // how many were left when those were last dropped
}

func (r *replay) add(ctx context.Context, entry events.Entry) error {
	e, err := events.Parse(entry)
	if err == nil {
		err = vault.Follows(&e, r.next, r.prev)
	}
	if err != nil {
		return r.refuse(r.next, err)
	}
	action := r.action
	r.next, r.prev, r.action = r.next+1, e.Hash, nil
	switch {
	case action != nil:
		if err := r.check(ctx, action, &e); err != nil {
			return err
		}
		err = r.state.Apply(action)
	case e.Type == (*events.ActionProposed)(nil).EventType():
		r.action = &e
		return nil
	}
	if err == nil {
		err = r.state.Apply(&e)
	}
	if err == nil && r.next-r.committed >= commitEveryEvents {
		r.committed, err = r.next, r.state.Commit()
	}
	return r.refuse(e.Seq, err)
}

func (r *replay) refuse(seq int64, cause error) error {
	if cause == nil {
		return nil
	} else if errors.Is(cause, events.ErrUnknown) {
		return fmt.Errorf("%w; a later version wrote it, so upgrade Writ to replay it", cause)
	}
	return &vault.BadEvent{Seq: seq, Cause: fmt.Errorf("no honest gate could have sealed it: %w; the replay ends here, after %d other mismatches", cause, r.Mismatched)}
}

func (r *replay) check(ctx context.Context, first, second *events.Event) error {
	action, recorded, err := events.Pair(first, second)
	switch {
	case err != nil:
		return r.refuse(second.Seq, err)
	case imported(action, recorded):
		r.Imported, r.NotReplayable = r.Imported+1, r.NotReplayable+1
		return nil
	case recorded.Semantics > evaluator.Semantics:
		return r.refuse(second.Seq, fmt.Errorf("event %d was decided under semantics %d, which are %w", second.Seq, recorded.Semantics, events.ErrUnknown))
	}
	if recorded.EscalationID == first.ID {
		r.remember(first.ID, &action.Call, second.Time)
	}
	m := Mismatch{Seq: second.Seq, DecisionID: second.ID, Time: second.Time, AgentID: action.AgentID, ActionType: action.ActionType, Recorded: recorded.Decision}
	if m.Why = r.doubt(first, second, action, recorded); m.Why == "" {
		input := r.state.Set().Prepare(&action.Call)
		due, err := r.decide(ctx, &action.Call, &input, second.Time, recorded.Guards)
		if err != nil {
			return err
		}
		if due.Decision == events.Escalate && !due.Joined && !due.WentAhead {
			due.EscalationID = first.ID
		}
		switch {
		case recorded.Approval != nil && !r.approved(recorded.Approval.EscalationID, &action.Call):
			m.Why = "it uses an approval that was given for another call"
		case r.state.Replayable(&input):
			m.Replayed, m.Why = &due.Decision, differ(recorded, due)
		default:
			if m.Why = differInPart(recorded, due, input.Stands); m.Why == "" {
				r.Redacted, r.NotReplayable = r.Redacted+1, r.NotReplayable+1
				return nil
			}
		}
	}
	if r.Replayed++; m.Why != "" {
		if r.Mismatched++; len(r.Mismatches) < limit.ReplayMaxListed {
			r.Mismatches = append(r.Mismatches, m)
		}
	}
	return nil
}

func (r *replay) decide(ctx context.Context, call *events.Call, input *evaluator.Input, at events.Time, answers []events.GuardAnswer) (*events.DecisionMade, error) {
	for {
		if due, ok := r.state.Decide(call, input, at, answers...); ok {
			return &due, nil
		}
		gap := r.state.Gap()
		if err := r.state.Commit(); err != nil || gap == nil {
			return nil, errors.Join(err, errors.New("a counter could not be filled"))
		}
		if err := gap.Read(ctx, r.log); err != nil {
			return nil, err
		}
		r.state.Fill(gap)
	}
}
