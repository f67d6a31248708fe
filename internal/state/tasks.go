package state

import (
	"encoding/binary"
	"slices"
	"time"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/keyed"
	"github.com/writ-ledger/writ/internal/limit"
)

// A Task is where the evidence of one task under one charter lies: its decisions that went ahead, their
// outcomes, its grants and its certificates. A certificate rests on this, not on the projection, which
// nobody has signed.
type Task struct {
	Last events.Time // steady
	Seqs []int64     // it stops growing one past the limit
}

// Append implements keyed.Entry.
func (t Task) Append(to []byte) []byte {
	to = binary.AppendVarint(to, int64(t.Last))
	for _, seq := range t.Seqs {
		to = binary.AppendVarint(to, seq)
	}
	return to
}

// Decode implements keyed.Entry.
func (t Task) Decode(data []byte) Task {
	last, size := binary.Varint(data)
	for data = data[size:]; len(data) > 0; data = data[size:] {
		var seq int64
		seq, size = binary.Varint(data)
		t.Seqs = append(t.Seqs, seq)
	}
	t.Last = events.Time(last)
	return t
}

// Bytes implements keyed.Entry.
func (t Task) Bytes() int { return 8 * len(t.Seqs) }

func idle(now events.Time) func(Task) bool {
	return func(t Task) bool { return t.Last <= now.Add(-limit.TaskMaxIdle) }
}

func (s *State) task(key keyed.Key, now events.Time) Task {
	if t, found := s.tasks.Get(key); found && !idle(now)(t) {
		return t
	}
	return Task{}
}

// Task returns the events of one, at the event time now. The slice is the caller's own.
func (s *State) Task(charter, task string, now events.Time) []int64 {
	return slices.Clone(s.task(keyed.KeyOf(charter, task), s.Steady(now)).Seqs)
}

func (s *State) noteInTask(charter, task string, e *events.Event) {
	if task == "" {
		return
	}
	key, now := keyed.KeyOf(charter, task), s.Steady(e.Time)
	t := s.task(key, now)
	if t.Last = now; len(t.Seqs) <= limit.TaskMaxEvents {
		t.Seqs = append(t.Seqs, e.Seq)
	}
	s.onRollback(s.tasks.Put(key, t))
}

// RoomForTask refuses a call that would take the tasks past their limits.
func (s *State) RoomForTask(d *events.DecisionMade, now events.Time) error {
	if !d.WentAhead || d.Evidence == nil || d.Evidence.TaskID == "" {
		return nil
	}
	now = s.Steady(now)
	full := func() bool {
		return s.tasks.Bytes() >= limit.TasksMaxBytes || s.tasks.Len() >= limit.TasksMaxCount && s.task(keyed.KeyOf(d.Evidence.CharterID, d.Evidence.TaskID), now).Seqs == nil
	}
	if full() && now > s.tasksSwept.Add(time.Minute) {
		s.tasksSwept = now
		s.tasks.SweepAll(idle(now.Add(-2 * limit.ClockMaxBehind))) // another writer may yet win with an earlier time
	}
	if full() {
		return fault.AtCapacity.Errorf("the workspace has reached its limit of %d tasks, or of %d MiB for them; one is forgotten after %.0f idle days", limit.TasksMaxCount, limit.TasksMaxBytes/limit.MiB, limit.TaskMaxIdle.Hours()/24)
	}
	return nil
}

// Conclude gives an outcome its evidence. It is not ready if Decide would not be.
func (s *State) Conclude(call *events.Call, in *evaluator.Input, decided *events.Evidence, o *events.OutcomeRecorded, tools []string, now events.Time) (ready bool, err error) {
	if !s.memory.Ready(s.set, in, &s.roster) {
		return false, nil
	}
	o.Evidence, err = s.set.Conclude(in, s.context(call, now), s.memory, decided, o, tools)
	return true, err
}

// Finish ends the review of a task.
func (s *State) Finish(r *evaluator.Review, now events.Time) (items []events.Item, ready bool, err error) {
	return r.Finish(s.set, s.context(new(events.Call), now), s.memory)
}
