package workspace

import (
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/state"
)

var producer = Producer("writ.actions.shop")

// take reads the records of a partition from an offset on. Each has the request id at its place.
func (p *process) take(partition int, from int, requestIDs ...string) []Outcome {
	var deliveries []Delivery
	for i, id := range requestIDs {
		deliveries = append(deliveries, Delivery{Place: events.Place{Partition: partition, Offset: int64(from + i)}, Call: refund("till", id, 1)})
	}
	return must(p.Take(p.ctx, producer, deliveries))
}

func answersOf(outcomes []Outcome) (answers []Answer) {
	for _, o := range outcomes {
		answers = append(answers, must(o.Answer, o.Err))
	}
	return answers
}

func TestARecordThatIsReadAgainGetsItsFirstAnswer(t *testing.T) {
	s := newSite(t)
	p := s.start()
	p.ratify(paceOf(4))
	first := answersOf(p.take(0, 0, "", "r", "r"))
	p.take(1, 0, "")
	first = append(first, answersOf(p.take(0, 3, "", ""))...)
	same(t, "the retry and the last", []any{first[2].Replayed, first[2].DecisionID, first[4].Decision}, []any{true, first[1].DecisionID, events.Block})
	size := p.size()
	p.stop()

	p = s.start()
	same(t, "all again", answersOf(p.take(0, 0, "", "r", "r", "", "")), first)
	same(t, "events", p.size(), size)
	overlapping := answersOf(p.take(0, 4, "", ""))
	same(t, "the old one, and the new events", []any{overlapping[0], p.size() - size}, []any{first[4], 2})
}

func TestAnAnsweredRecordIsPassedOverUntilAReset(t *testing.T) {
	p := newSite(t).start()
	first := answersOf(p.take(0, 0, "", "", ""))
	must(0, p.Answered(p.ctx, producer, events.Place{Offset: 2}))
	again := p.take(0, 1, "", "")
	same(t, "outcomes", []any{errors.Is(again[0].Err, ErrAnswered), again[1].Answer}, []any{true, first[2]})

	must(0, p.Answered(p.ctx, producer, events.Place{Offset: 5})) // past two that could not be read
	size := p.size()
	must(0, p.Answered(p.ctx, producer, events.Place{Offset: 4}))
	same(t, "the partition, and the events", []any{must(p.Intake(p.ctx, producer, 0)), p.size()}, []any{state.Partition{Answered: 5, Next: 5}, size})

	must(p.ResetIntake(p.ctx, owner))
	answersOf(p.take(0, 0, ""))
	same(t, "calls", len(p.listed()), 4)
}

func TestARecordThatWasRefusedIsNotDecidedLater(t *testing.T) {
	s := newSite(t)
	p := s.start()
	p.one(refund("till", "used", 2))
	refused(t, "the first reading", p.take(0, 0, "used", "")[0].Err, fault.Conflict)
	s.pass(25 * time.Hour) // and the id is forgotten
	refused(t, "the second", p.take(0, 0, "used", "")[0].Err, fault.Conflict)
	same(t, "calls", len(p.listed()), 2)
}

func TestNodesThatReadTheSameRecordsDecideEachOnce(t *testing.T) {
	s := newSite(t)
	nodes, answers := []*process{s.start(), s.start(), s.start()}, make([][]Answer, 3)
	var reading sync.WaitGroup
	for i, p := range nodes {
		reading.Go(func() {
			for offset := 0; offset < 60; offset += i + 1 {
				answers[i] = append(answers[i], answersOf(p.take(0, offset, make([]string, i+1)...))...)
			}
		})
	}
	reading.Wait()
	same(t, "the other nodes' answers", answers[1:], [][]Answer{answers[0], answers[0]})
	same(t, "calls", len(nodes[0].listed()), 60)
}

func TestTheIntakesPlaceSurvivesASnapshot(t *testing.T) {
	s := newSite(t)
	p := s.start()
	first := answersOf(p.take(3, 0, make([]string, 300)...))
	p.stop()
	if s.shelf.Snapshots().Open() == nil {
		t.Fatal("there is no snapshot")
	}
	same(t, "again", answersOf(s.start().take(3, 299, "")), first[299:])
}
