package workspace

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/projector"
)

func lookUp() *events.Call {
	return must(events.ParseCall([]byte(`{"agent":"till","tool":"look_up"}`)))
}

func TestANewLimitCountsEarlierCalls(t *testing.T) {
	for _, ratifier := range []string{"this process", "another process"} {
		t.Run(ratifier, func(t *testing.T) {
			s := newSite(t)
			p := s.start()
			p.all(refunds(4)...) // these will have left the window
			s.pass(6 * time.Minute)
			p.all(refunds(2)...)
			s.pass(5 * time.Minute)
			if ratifier == "this process" {
				p.ratify(paceOf(3))
			} else {
				s.start().ratify(paceOf(3))
			}
			next := p.all(refunds(2)...)
			same(t, "counts", []int64{next[0].Limits[0].Count, next[1].Limits[0].Count}, []int{3, 4})
			same(t, "verdicts", []events.Verdict{next[0].Decision, next[1].Decision}, []string{"allow", "block"})
		})
	}
}

func TestABatchStaysInOrderWhileItsCounterFills(t *testing.T) {
	s := newSite(t)
	var historyEnd atomic.Int64
	reading, release := make(chan struct{}), make(chan struct{})
	var once sync.Once
	p := s.start((&hookedLog{beforeRead: func(from int64) {
		if from < historyEnd.Load() {
			once.Do(func() { close(reading); <-release })
		}
	}}).install)
	p.all(refunds(2)...)
	historyEnd.Store(p.size())
	s.start().ratify(paceOf(3))

	done := make(chan []Outcome)
	go func() { done <- p.all(lookUp(), refunds(1)[0], lookUp(), refunds(1)[0]) }()
	<-reading
	meanwhile := p.one(lookUp()) // it needs no counter, so it does not wait
	close(release)
	batch := <-done

	var order []string
	for _, d := range p.listed()[:5] {
		order = append([]string{d.DecisionID}, order...)
	}
	same(t, "the ledger's order", order, []string{batch[0].DecisionID, meanwhile.DecisionID, batch[1].DecisionID, batch[2].DecisionID, batch[3].DecisionID})
	same(t, "verdicts", []events.Verdict{batch[1].Decision, batch[3].Decision}, []string{"allow", "block"})
}

func TestAProjectionThatHangsDelaysNoDecision(t *testing.T) {
	s := newSite(t)
	opened, release := make(chan struct{}), make(chan struct{})
	p := s.start(func(c *Config) {
		c.OpenStore = func(context.Context) (projector.Store, error) {
			close(opened)
			<-release
			return nil, errors.New("the disk is gone")
		}
	})
	p.all(refunds(1)...)
	s.start().ratify(paceOf(1))
	read := make(chan error)
	go func() { read <- errOf(p.Decisions(p.ctx, owner, DecisionFilter{})) }()
	<-opened
	same(t, "a call that needs a counter filled", p.one(refunds(1)[0]).Decision, events.Block)
	close(release)
	if <-read == nil {
		t.Error("a read without a projection succeeded")
	}
}
