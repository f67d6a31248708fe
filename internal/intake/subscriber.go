package intake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/broker"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/pause"
)

const (
	pollInterval = 500 * time.Millisecond // also the longest that a fetch waits for a record
	markInterval = time.Second

	// A node that does not lead begins to read once records have waited this long with no progress.
	takeoverWait = 2500 * time.Millisecond
)

// subscriber is the topic of actions as a Watermill subscriber. A message is a whole group of records.
type subscriber struct{ *Intake }

// Subscribe gives each partition a reader, also those that are added later.
func (s subscriber) Subscribe(ctx context.Context, _ string) (<-chan *message.Message, error) {
	messages := make(chan *message.Message)
	s.running.Go(func() {
		var readers sync.WaitGroup
		defer close(messages)
		defer readers.Wait()
		for started := 0; ctx.Err() == nil; pause.For(ctx, 2*pollInterval) {
			partitions, err := s.client.Partitions(ctx, s.actions)
			if err == nil && partitions == 0 {
				err = fmt.Errorf("the topic %s is gone", s.actions)
			}
			for s.report(ctx, wholeTopic, err); started < partitions; started++ {
				r := &reader{Intake: s.Intake, partition: started, messages: messages}
				readers.Go(func() { r.run(ctx) })
			}
		}
	})
	return messages, nil
}

// Close does nothing: the subscription ends with its context.
func (subscriber) Close() error { return nil }

// A reader serves one partition.
type reader struct {
	*Intake
	partition int
	messages  chan<- *message.Message

	seen      [2]int64 // the progress in the ledger at the last look
	seenSince time.Time
}

func (r *reader) run(ctx context.Context) {
	for ; ctx.Err() == nil; pause.For(ctx, pollInterval) {
		from, due, err := r.watch(ctx)
		if err == nil && due {
			err = r.read(ctx, from)
		}
		r.report(ctx, r.partition, err)
	}
}

// watch returns where reading would begin, and whether it is for this node to read.
func (r *reader) watch(ctx context.Context) (from int64, due bool, err error) {
	p, err := r.Workspace.Intake(ctx, r.caller, r.partition) // before the end, which is never behind it
	if err != nil {
		return 0, false, err
	}
	end, err := r.client.End(ctx, r.actions, r.partition)
	if err != nil {
		return 0, false, err
	}
	if end < p.Next {
		return 0, false, fmt.Errorf("partition %d of %s ends at offset %d, but the ledger has records up to %d from it: if the topic was made anew, run `writ intake reset`", r.partition, r.actions, end, p.Next)
	}
	r.setLag(end - p.Next)
	if progress := [2]int64{p.Answered, p.Next}; progress != r.seen || p.Answered == end || r.seenSince.IsZero() {
		r.seen, r.seenSince = progress, time.Now()
	}
	return p.Answered, r.Leads() || time.Since(r.seenSince) >= takeoverWait, nil
}

func (r *reader) setLag(records int64) {
	r.lag.WithLabelValues(strconv.Itoa(r.partition)).Set(float64(max(records, 0)))
}

// read goes on until another node leads, or something fails.
func (r *reader) read(ctx context.Context, next int64) (err error) {
	line := &pipeline{messages: r.messages, answered: next}
	marked, markedAt := next, time.Now()
	mark := func(ctx context.Context) (err error) {
		if line.answered > marked {
			err = r.Workspace.Answered(ctx, r.caller, events.Place{Partition: r.partition, Offset: line.answered})
		}
		marked, markedAt = line.answered, time.Now()
		return err
	}
	defer func() { // so that the next reader need not publish these answers again
		err = cmp.Or(err, line.settle(ctx, 0))
		last, cancel := context.WithTimeout(context.WithoutCancel(ctx), limit.BrokerMaxWait)
		defer cancel()
		if err == nil || ctx.Err() != nil {
			err = mark(last)
		}
	}()

	for takingOver := !r.Leads(); ctx.Err() == nil; takingOver = false {
		fetched, err := r.client.Fetch(ctx, broker.Fetch{Topic: r.actions, Partition: r.partition, Offset: next, MaxBytes: limit.MiB, MaxWait: pollInterval, Committed: true})
		if errors.Is(err, broker.ErrOutOfRange) {
			fetched.Next, err = r.skipExpired(ctx, next, err)
		}
		if err != nil {
			return err
		}
		if len(fetched.Records) > 0 && !r.Workspace.Writes() { // another node may have begun to, during the fetch
			if _, err := r.Workspace.Intake(ctx, r.caller, r.partition); err != nil {
				return err
			}
		}
		if !takingOver && !r.Leads() {
			return nil
		}
		for records := range slices.Chunk(fetched.Records, groupMaxRecords) {
			if err := line.deliver(ctx, records); err != nil {
				return err
			}
		}
		// A mark with no group in hand spares a recovery from reading the ledger before it.
		due := time.Since(markedAt) >= markInterval
		if next = fetched.Next; due || takingOver || len(fetched.Records) == 0 || next >= fetched.End {
			if err := line.settle(ctx, 0); err != nil {
				return err
			}
			line.answered = next
		}
		r.setLag(fetched.End - line.answered)
		r.report(ctx, r.partition, nil)
		if due {
			if err := mark(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// skipExpired says aloud which records Kafka dropped before they were answered, and goes on after them.
func (r *reader) skipExpired(ctx context.Context, next int64, outOfRange error) (int64, error) {
	start, err := r.client.Start(ctx, r.actions, r.partition)
	if err != nil || start <= next {
		return 0, errors.Join(outOfRange, err)
	}
	lost := fmt.Sprintf("Kafka dropped the records at offsets %d to %d before their answers were published: raise the topic's retention", next, start-1)
	r.Logger.Error(lost, "topic", r.actions, "partition", r.partition)
	return start, r.bury(ctx, deadLetter(broker.Record{Partition: r.partition, Offset: next}, errExpired.Errorf("%s", lost)))
}
