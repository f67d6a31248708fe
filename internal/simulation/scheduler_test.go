package simulation

import (
	"context"
	"errors"
	"slices"
	"testing/synctest"
	"time"
)

// A strand is a goroutine of a process, as far as the scheduler can tell them apart. A process has one for its
// gate's loop, one that fills counters, one that shelves, and one for each request.
type strand struct {
	parked *park
}

// A park is where a strand waits for the scheduler.
type park struct {
	ready  func() bool  // nil for always
	act    func() error // is run by the scheduler, and gives the strand its result
	result chan error
}

var errDead = errors.New("the process is dead")

// park blocks until the scheduler has run act, or the process has died.
func (p *process) park(s *strand, ready func() bool, act func() error) error {
	if p.dead {
		return errDead
	}
	at := &park{ready, act, make(chan error, 1)}
	p.w.mu.Lock()
	twice := s.parked != nil
	s.parked = at
	p.w.mu.Unlock()
	if twice {
		panic("two goroutines share a strand, so the seed no longer decides their order")
	}
	return <-at.result
}

func (p *process) strands() []*strand {
	all := []*strand{&p.loop, &p.filler, &p.shelver}
	for _, r := range p.requests {
		all = append(all, &r.strand)
	}
	return all
}

// atRest reports whether the gate has answered all its commands. A parked loop holds the gate's mutex, and
// synctest cannot wait for a goroutine that wants one.
func (p *process) atRest() bool { return p.loop.parked == nil && p.filler.parked == nil }

func (p *process) idle() bool { return p.atRest() && p.shelver.parked == nil && len(p.requests) == 0 }

// A request is also its own context. The gate asks for Done between queueing a command and waiting for it, so a
// request parks there until the gate is at rest. Otherwise those that one batch answers would race each other,
// and the loop, to queue their next commands.
type request struct {
	context.Context
	strand
	process *process
	hear    func() // set once it has returned
}

func (r *request) Done() <-chan struct{} {
	p := r.process
	_ = p.park(&r.strand, p.atRest, func() error { // a dead gate fails the command itself
		if p.w.chance(p.w.weather.crashes) {
			p.w.crash(p, "before an answer")
		}
		return nil
	})
	return nil
}

// send starts a request. The scheduler runs what that returns, unless the process has died meanwhile.
func (w *world) send(p *process, do func(context.Context) (hear func())) {
	r := &request{Context: context.Background(), process: p}
	p.requests = append(p.requests, r)
	go func() { r.hear = do(r) }()
	w.settle()
}

// settle waits until every goroutine is blocked, and takes what has come of the last step.
func (w *world) settle() {
	synctest.Wait()
	for _, m := range w.machines {
		p := m.process
		if p == nil {
			continue
		}
		if p.dead || p.closed {
			w.kill(m)
			continue
		}
		for i := 0; p.backingOff && p.loop.parked == nil && i < backOffMaxMillis; i++ {
			time.Sleep(time.Millisecond)
			w.slept += time.Millisecond
			synctest.Wait()
		}
		p.backingOff, p.tending = false, p.tending && !p.atRest()
		answers := len(w.answers)
		p.requests = slices.DeleteFunc(p.requests, func(r *request) bool {
			if r.hear != nil {
				r.hear()
			}
			return r.hear != nil
		})
		if len(w.answers) > answers && w.chance(w.weather.crashes) {
			w.crash(p, "after an answer")
			w.kill(m)
		}
	}
}

// backOffMaxMillis covers the gate's longest pause between two tries of an append.
const backOffMaxMillis = 16

// resumeAny lets one strand go on, and reports whether any could.
func (w *world) resumeAny() bool {
	var ready []*strand
	for _, m := range w.machines {
		if m.process == nil {
			continue
		}
		for _, s := range m.process.strands() {
			if at := s.parked; at != nil && (at.ready == nil || at.ready()) {
				ready = append(ready, s)
			}
		}
	}
	if len(ready) == 0 {
		return false
	}
	s := pick(w, ready...)
	at := s.parked
	s.parked = nil
	at.result <- at.act()
	w.settle()
	return true
}

const drainMaxSteps = 5000

// drain runs all that has begun to its end.
func (w *world) drain() {
	for steps := 0; w.resumeAny(); steps++ {
		if steps == drainMaxSteps {
			w.violate("the gates are still busy %d steps after the last request", steps)
			return
		}
	}
	for _, m := range w.machines {
		if p := m.process; p != nil && !p.idle() {
			w.violate("%s has a request that waits for nothing", p.name)
		}
	}
}

// tick lets a second pass, in which each gate begins to tend itself: to catch up, and then to shelve. It
// takes no request until it has caught up, since the shelver would race that for the gate's mutex.
func (w *world) tick() {
	w.drain()
	w.say("a second passes")
	time.Sleep(time.Second)
	for _, m := range w.machines {
		if m.process != nil {
			m.process.tending = true
		}
	}
	w.settle()
}

// mayBackOff is false once the gates' pauses add up to nearly a second, which would be a tick out of turn.
func (w *world) mayBackOff() bool { return w.slept < 900*time.Millisecond }
