package workspace

import (
	"context"
	"errors"
	"math"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/gate"
	"github.com/writ-ledger/writ/internal/state"
	"github.com/writ-ledger/writ/internal/trace"
)

// Producer is whoever the broker's ACLs let publish to a topic.
func Producer(topic string) *Caller { return &Caller{By: "kafka:" + topic, Role: Agent} }

// A Delivery is a call that was read from the intake's topic.
type Delivery struct {
	events.Place
	Call   *events.Call
	Parent trace.Parent
}

// ErrAnswered is the outcome of a record whose answer is known to have been published.
var ErrAnswered = errors.New("the record has been answered")

// Take is Decide for records of one partition, in their order. A record is decided once, however
// often and by however many nodes it is read: later it gets the same answer, or ErrAnswered.
func (w *Workspace) Take(ctx context.Context, c *Caller, deliveries []Delivery) ([]Outcome, error) {
	turns, set := make([]turn, len(deliveries)), w.hint()
	for i := range deliveries {
		d := &deliveries[i]
		turns[i] = turn{call: d.Call, input: set.Prepare(d.Call), place: &d.Place, spans: w.watch(d.Parent)}
	}
	outcomes := w.decideAll(ctx, c, turns)
	for _, o := range outcomes {
		if code := fault.Of(o.Err); o.Err != nil && code != fault.Conflict && code != fault.AtCapacity && code != fault.TooLarge {
			return nil, o.Err // and the turns may still be running
		}
	}

	var since int64
	open := map[events.Place]int{} // the records that were read before, and not answered for certain
	for i := range turns {
		switch t := &turns[i]; {
		case !t.read:
		case t.place.Offset < t.partition.Answered:
			outcomes[i] = Outcome{Err: ErrAnswered}
		default:
			if open[*t.place] = i; since == 0 {
				since = t.partition.Since
			}
			if t.earlier == 0 { // unless its action is found
				outcomes[i] = Outcome{Err: fault.Conflict.Errorf("the record was refused when it was first read")}
			}
		}
	}
	if len(open) == 0 {
		return outcomes, nil
	}
	return outcomes, w.findRecords(ctx, since, deliveries[len(deliveries)-1].Place, func(action *events.ActionProposed, sealed *events.Event, d *events.DecisionMade) {
		if i, wanted := open[*action.Record]; wanted {
			outcomes[i] = Outcome{Answer: answerOf(&action.Call, sealed, d)}
		}
	})
}

// findRecords shows found each call from event since on that came from a record, up to last.
func (w *Workspace) findRecords(ctx context.Context, since int64, last events.Place, found func(*events.ActionProposed, *events.Event, *events.DecisionMade)) error {
	for b, err := range w.Log.Read(ctx, since) {
		if err != nil {
			return err
		}
		sealed, err := w.openApart(ctx, b)
		for i := 1; err == nil && i < len(sealed); i++ {
			if sealed[i].Seq <= since || sealed[i].Type != (*events.DecisionMade)(nil).EventType() {
				continue
			}
			action, decision, cause := events.Pair(&sealed[i-1], &sealed[i])
			if err = cause; err != nil || action.Record == nil || action.Record.Partition != last.Partition {
				continue
			}
			if found(action, &sealed[i], decision); action.Record.Offset >= last.Offset {
				return nil
			}
		}
		if err != nil {
			return damaged(b.First, err)
		}
	}
	return nil
}

// Intake returns how far a partition has come.
func (w *Workspace) Intake(ctx context.Context, c *Caller, partition int) (state.Partition, error) {
	return run(ctx, w, c, func(tx *gate.Tx) (state.Partition, error) { return tx.State.Intake(partition), nil })
}

// Answered seals that every record before a place has had its answer published.
func (w *Workspace) Answered(ctx context.Context, c *Caller, before events.Place) error {
	_, err := run(ctx, w, c, func(tx *gate.Tx) (*events.Event, error) {
		if before.Offset <= tx.State.Intake(before.Partition).Answered {
			return nil, nil
		}
		return tx.Append(&events.IntakeAnswered{Place: before})
	})
	return err
}

// A SkipRequest names the last record of a partition that has had its answer.
type SkipRequest struct {
	Partition int    `json:"partition,omitzero"`
	Through   *int64 `json:"through" jsonschema:"Its offset"`
}

// Skipped says where the intake goes on.
type Skipped struct {
	Partition int   `json:"partition"`
	Offset    int64 `json:"offset" jsonschema:"Of the first record that will be answered"`
	Changed   bool  `json:"changed"`
}

// SkipIntake seals that records have been answered which this ledger, restored from a backup, does not hold.
func (w *Workspace) SkipIntake(ctx context.Context, c *Caller, r SkipRequest) (*Skipped, error) {
	if r.Through == nil || *r.Through < 0 || *r.Through == math.MaxInt64 || r.Partition < 0 || r.Partition > math.MaxInt32 {
		return nil, fault.Malformed.Errorf("give the partition and, in through, the offset of its last record that has been answered")
	}
	return run(ctx, w, c, func(tx *gate.Tx) (*Skipped, error) {
		next := *r.Through + 1
		if answered := tx.State.Intake(r.Partition).Answered; answered >= next {
			return &Skipped{r.Partition, answered, false}, nil
		}
		_, err := tx.Append(&events.IntakeAnswered{Place: events.Place{Partition: r.Partition, Offset: next}, By: c.By})
		return &Skipped{r.Partition, next, true}, err
	})
}

// An IntakeReset says when the intake started over.
type IntakeReset struct {
	ResetAt events.Time `json:"reset_at"`
}

// ResetIntake seals that the topic of actions is a new one, so that it is read from its start.
func (w *Workspace) ResetIntake(ctx context.Context, c *Caller) (*IntakeReset, error) {
	return run(ctx, w, c, func(tx *gate.Tx) (*IntakeReset, error) {
		_, err := tx.Append(&events.IntakeReset{By: c.By})
		return &IntakeReset{tx.Time}, err
	})
}
