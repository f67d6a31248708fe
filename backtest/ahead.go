package backtest

import (
	"cmp"
	"fmt"
	"iter"
	"runtime"
	"slices"
	"sync"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
)

// A parsed payload takes many times its own size, so few are held at once.
const (
	batchMaxCalls   = 256
	batchMaxBytes   = 64 << 10
	batchesMaxCount = 8
)

// A prepared call is a copy of a record, with the work on it that needs no order.
type prepared struct {
	events.Record
	input evaluator.Input
}

type batch struct {
	calls    []prepared
	payloads []byte
	prepare  func(*events.Call) evaluator.Input
}

func (b *batch) add(r *events.Record) (full bool) {
	b.calls = append(b.calls, prepared{Record: *r})
	c, start := &b.calls[len(b.calls)-1], len(b.payloads)
	b.payloads = append(b.payloads, r.Payload...)
	c.Payload, c.Findings = b.payloads[start:], slices.Clone(r.Findings)
	return len(b.calls) == batchMaxCalls || len(b.payloads) >= batchMaxBytes
}

// prepareAhead hands each call to each use, one at a time and in order. Meanwhile other goroutines
// prepare those that follow, if they are not before from. Two uses may run at once, never on one call.
func prepareAhead(calls iter.Seq2[*events.Record, error], preparer func() func(*events.Call) evaluator.Input, from events.Time, uses ...func(*prepared)) error {
	free := make(chan *batch, min(runtime.GOMAXPROCS(0)+2, batchesMaxCount))
	for range cap(free) {
		free <- &batch{prepare: preparer()}
	}
	var working sync.WaitGroup
	defer working.Wait()

	// Each batch takes its turn at each use from the one before, and with it the first failure.
	turns := make(chan error, len(uses))
	for range uses {
		turns <- nil
	}
	launch := func(b *batch) {
		mine, next := turns, make(chan error, len(uses))
		turns = next
		working.Go(func() {
			failure := catch(func() {
				for i := range b.calls {
					if c := &b.calls[i]; c.Time >= from {
						c.input = b.prepare(&c.Call)
					}
				}
			})
			for _, use := range uses {
				if failure = cmp.Or(<-mine, failure); failure == nil {
					failure = catch(func() {
						for i := range b.calls {
							use(&b.calls[i])
						}
					})
				}
				next <- failure
			}
			clear(b.calls)
			b.calls, b.payloads = b.calls[:0], b.payloads[:0]
			free <- b
		})
	}

	b := <-free
	for record, err := range calls {
		if err != nil {
			return err
		}
		if b.add(record) {
			launch(b)
			b = <-free
		}
	}
	launch(b)
	var failure error
	for range uses {
		failure = cmp.Or(failure, <-turns)
	}
	return failure
}

// catch keeps a panic on a goroutine of the backtest's own from ending a server.
func catch(work func()) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the backtest failed: %v", cause)
		}
	}()
	work()
	return nil
}
