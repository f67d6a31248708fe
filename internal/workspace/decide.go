package workspace

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/gate"
	"github.com/writ-ledger/writ/internal/state"
	"github.com/writ-ledger/writ/internal/trace"
	"github.com/writ-ledger/writ/internal/value"
)

// An Answer is a decision as its caller sees it.
type Answer struct {
	Decision   events.Verdict      `json:"decision"`
	DecisionID string              `json:"decision_id"`
	RequestID  string              `json:"request_id,omitempty"`
	CreatedAt  events.Time         `json:"created_at"`
	Reasoning  string              `json:"reasoning"`
	Findings   []events.Finding    `json:"policies_triggered"`
	Limits     []events.LimitState `json:"collective_limits"`
	events.Annex
	Replayed bool `json:"replayed,omitzero" jsonschema:"This is the first answer to a call that was sent again under its request_id"`
}

func answerOf(call *events.Call, sealed *events.Event, d *events.DecisionMade) Answer {
	return Answer{d.Decision, sealed.ID, call.RequestID, sealed.Time, d.Reasoning, d.Findings, d.Limits, untold(d.Annex), false}
}

// An Outcome is an answer or, if Err is set, why there is none.
type Outcome struct {
	Answer
	Err error

	fresh bool // it was decided for this request
}

// A turn is one call on its way through the gate.
type turn struct {
	call  *events.Call
	input evaluator.Input
	place *events.Place // of a call from the intake
	spans *watch
	asked *inquiry // nil unless a guard applies

	// The last run of its command sets one of these.
	answer  Answer
	earlier int64 // the action that first used its request id
	stalled bool  // it, or a call before it, needs a counter that is not filled yet, or a model's answer

	read      bool // its record has been read before, when its partition stood here
	partition state.Partition
}

// Decide judges calls in their order, and returns once every answer is durable. An error means that
// there is no answer to any of them.
func (w *Workspace) Decide(ctx context.Context, c *Caller, calls ...*events.Call) ([]Outcome, error) {
	if len(calls) == 0 {
		_, err := w.head(ctx, c) // the key must stand all the same
		return nil, err
	}
	turns, set, spans := make([]turn, len(calls)), w.hint(), w.watch(trace.ParentOf(ctx))
	for i, call := range calls {
		if err := c.mayActAs(call.AgentID); err != nil {
			return nil, err
		}
		turns[i] = turn{call: call, input: set.Prepare(call), spans: spans}
	}
	outcomes := w.decideAll(ctx, c, turns)
	for i := range outcomes {
		if o := &outcomes[i]; o.fresh && o.GoesAhead(o.Decision) && o.Evidence == nil {
			w.recent.add(c, calls[i], &o.Answer)
		}
	}
	return outcomes, commonFailure(outcomes)
}

// hint returns the policies that were last seen in force.
func (w *Workspace) hint() *evaluator.Set {
	if set := w.set.Load(); set != nil {
		return set
	}
	return evaluator.NewSet()
}

func (w *Workspace) decideAll(ctx context.Context, c *Caller, turns []turn) []Outcome {
	outcomes, began := make([]Outcome, 0, len(turns)), time.Now()
	var err error
	for fills := 0; ; {
		if outcomes, err = w.takeTurns(ctx, c, turns[len(outcomes):], outcomes); err != nil || len(outcomes) == len(turns) {
			break
		}
		if open := openInquiries(turns[len(outcomes):]); open != nil {
			err = w.inquire(ctx, open)
		} else {
			err, fills = w.fill(ctx, fills), fills+1
		}
		if err != nil {
			break
		}
	}
	for len(outcomes) < len(turns) {
		outcomes = append(outcomes, Outcome{Err: err})
	}
	w.Metrics.decided(outcomes, began)
	return outcomes
}

// takeTurns adds an outcome for each call up to the first that stalls.
func (w *Workspace) takeTurns(ctx context.Context, c *Caller, turns []turn, outcomes []Outcome) ([]Outcome, error) {
	commands, bytes := make([]gate.Command, len(turns)), 0
	for i := range turns {
		t := &turns[i]
		bytes += len(t.call.Payload)
		commands[i] = func(tx *gate.Tx) error {
			if t.earlier, t.stalled = 0, i > 0 && turns[i-1].stalled; t.stalled {
				w.lookAhead(tx, c, t)
				return nil
			}
			return w.decide(tx, c, t)
		}
	}
	errs, err := w.gate.DoAll(ctx, bytes, commands...)
	if err != nil {
		return outcomes, err
	}
	first := lookup{Workspace: w}
	for i := range turns {
		t := &turns[i]
		switch {
		case errs[i] != nil:
			outcomes = append(outcomes, Outcome{Err: errs[i]})
		case t.stalled:
			return outcomes, nil
		case t.earlier > 0:
			answer, err := first.answer(ctx, t.call, t.earlier)
			outcomes = append(outcomes, Outcome{Answer: answer, Err: err})
		default:
			outcomes = append(outcomes, Outcome{Answer: t.answer, fresh: !t.read})
		}
	}
	return outcomes, nil
}

func (w *Workspace) decide(tx *gate.Tx, c *Caller, t *turn) error {
	if err := w.admit(tx, c); err != nil {
		return err
	}
	if set := tx.State.Set(); set != w.set.Load() {
		w.set.Store(set)
	}
	if t.place != nil {
		t.partition = tx.State.Intake(t.place.Partition)
		if t.read = t.place.Offset < t.partition.Next; t.place.Offset < t.partition.Answered {
			return nil
		}
	}
	if t.earlier, _ = tx.State.Request(t.call, tx.Time); t.earlier > 0 || t.read {
		return nil
	}
	if err := cmp.Or(tx.State.RoomForAgents(t.call.AgentID), tx.State.RoomForSession(t.call, tx.Time)); err != nil {
		return err
	}
	stored, err := tx.State.Stored(t.call, tx.Time, w.tags)
	if err != nil {
		return err
	}
	d, ok := tx.State.Decide(stored, &t.input, tx.Time, t.answers()...)
	if t.stalled = !ok || d.Guards != nil && t.awaits(tx, stored, &d); t.stalled {
		return nil
	}
	if d.Approval != nil && c.key != nil && d.Approval.By == c.By {
		return fault.Forbidden.Errorf("this key approved the call, so it cannot also make it: let the agent send it again")
	}
	if e := d.Evidence; e != nil && e.BreakGlass != "" && c.key != nil && tx.State.GrantFor(t.call.AgentID, e.TaskID).Opened.By == c.By {
		return fault.Forbidden.Errorf("this key opened the break-glass, so it cannot also use it: let the agent send the call")
	}
	opens := d.Decision == events.Escalate && !d.Joined && !d.WentAhead
	if opens {
		if err := tx.State.RoomForEscalation(t.call.AgentID, tx.Time); err != nil {
			return err
		}
	}
	if err := cmp.Or(tx.State.RoomForTask(&d, tx.Time), w.sealExpiries(tx)); err != nil {
		return err
	}
	tx.Claim()
	action, err := tx.Append(&events.ActionProposed{Call: *stored, By: c.By, Record: t.place})
	if err != nil {
		return err
	} else if opens {
		d.EscalationID = action.ID
	}
	sealed, err := tx.Append(&d)
	if err == nil {
		t.answer = answerOf(t.call, sealed, &d)
		t.spans.decided(tx, stored, sealed, &d)
	}
	return err
}

// answer returns what was said to the action at seq, if call is the same call.
func (l *lookup) answer(ctx context.Context, call *events.Call, seq int64) (Answer, error) {
	pair, err := l.at(ctx, seq, 2)
	if err != nil {
		return Answer{}, err
	}
	action, decision, err := events.Pair(&pair[0], &pair[1])
	if err != nil {
		return Answer{}, damaged(seq, err)
	}
	if same, err := l.repeats(call, &action.Call); err != nil {
		return Answer{}, fmt.Errorf("reading the first call under this request_id: %w", err)
	} else if !same {
		return Answer{}, fault.Conflict.Errorf("the request_id %s was used for another call, decision %s: give each new call a new id", value.Quote(call.RequestID), pair[1].ID)
	}
	answer := answerOf(call, &pair[1], decision)
	answer.Replayed = true
	return answer, nil
}

// commonFailure returns the error that kept every call from an answer, unless it lay with the calls.
func commonFailure(outcomes []Outcome) (err error) {
	for _, o := range outcomes {
		if o.Err == nil {
			return nil
		}
		if err = o.Err; fault.Of(err) == fault.Conflict || fault.Of(err) == fault.AtCapacity {
			return nil
		}
	}
	return err
}
