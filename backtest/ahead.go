package backtest

import (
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

// prepareAhead hands each call to use, one at a time and in order. Meanwhile other goroutines
// prepare those that follow, if they are not before from.
func prepareAhead(calls iter.Seq2[*events.Record, error], set *evaluator.Set, from events.Time, use func(*prepared)) error {
	free := make(chan *batch, min(runtime.GOMAXPROCS(0)+2, batchesMaxCount))
	for range cap(free) {
		free <- &batch{prepare: set.Preparer()}
	}
	var working sync.WaitGroup
	defer working.Wait()

	// Each batch takes its turn from the one before, and with it the first failure.
	turn := make(chan error, 1)
	turn <- nil
	launch := func(b *batch) {
		mine, next := turn, make(chan error, 1)
		turn = next
		working.Go(func() {
			failure := catch(func() {
				for i := range b.calls {
					if c := &b.calls[i]; c.Time >= from {
						c.input = b.prepare(&c.Call)
					}
				}
			})
			if earlier := <-mine; earlier != nil {
				failure = earlier
			} else if failure == nil {
				failure = catch(func() {
					for i := range b.calls {
						use(&b.calls[i])
					}
				})
			}
			next <- failure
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
	return <-turn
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
