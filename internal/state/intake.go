package state

import (
	"fmt"
	"maps"

	"github.com/writ-ledger/writ/events"
)

// A Partition is how far the intake has come in one partition of its topic.
type Partition struct {
	Answered int64 // each record before this offset has had its answer published
	Next     int64 // no record before this offset may be decided again

	// Since is an event at or before the action of each record from Answered on, or 0 if there is none.
	Since int64
}

// Intake returns the progress of a partition.
func (s *State) Intake(partition int) Partition { return s.intake[partition] }

func (s *State) applyRecord(seq int64, record events.Place) error {
	p := s.intake[record.Partition]
	if record.Offset < p.Next {
		return fmt.Errorf("record %d of partition %d has been read already", record.Offset, record.Partition)
	}
	if p.Next = record.Offset + 1; p.Since == 0 {
		p.Since = seq
	}
	put(s, s.intake, record.Partition, p)
	return nil
}

func (s *State) applyAnswered(b *events.IntakeAnswered) {
	p := s.intake[b.Partition]
	if p.Answered = max(p.Answered, b.Offset); p.Answered >= p.Next {
		p.Next, p.Since = p.Answered, 0
	}
	put(s, s.intake, b.Partition, p)
}

func (s *State) resetIntake() {
	for partition := range maps.Clone(s.intake) {
		put(s, s.intake, partition, Partition{})
	}
}
