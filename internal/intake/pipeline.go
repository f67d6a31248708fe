package intake

import (
	"context"
	"errors"
	"fmt"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/writ-ledger/writ/internal/broker"
	"github.com/writ-ledger/writ/internal/limit"
)

const (
	groupMaxRecords = 2500

	// One group is parsed while the one before it is decided, and the one before that is published.
	pipelineMaxGroups = 3

	// However many partitions there are, half the gate's queue is left for calls over HTTP.
	decidingMaxGroups = limit.QueueMaxCalls / 2 / groupMaxRecords
)

// A pipeline holds the groups of one partition that are with the router, which handles them all at
// once. Each waits for the one before it, to be decided and again to be published. So the order is
// kept, and nothing is decided after a group that failed to be.
type pipeline struct {
	messages chan<- *message.Message
	groups   []*group
	answered int64 // every record before this offset has had its answer published
	failure  error
}

// A group travels in its message's context.
type group struct {
	records []broker.Record
	answers []broker.Record
	failure error // why it was not acknowledged

	stages
	before *stages // of the group before it, unless that had been settled
}

type stages struct {
	message *message.Message // it is acknowledged once the answers are published
	decided chan struct{}
}

type groupKey struct{}

func groupOf(m *message.Message) *group { return m.Context().Value(groupKey{}).(*group) }

func recordFailure(next message.HandlerFunc) message.HandlerFunc {
	return func(m *message.Message) ([]*message.Message, error) {
		produced, err := next(m)
		groupOf(m).failure = err
		return produced, err
	}
}

var errEarlier = errors.New("earlier records were not answered")

func (s *stages) awaitDecided(ctx context.Context) error {
	if s == nil {
		return nil
	}
	return s.await(ctx, s.decided)
}

func (s *stages) awaitPublished(ctx context.Context) error {
	if s == nil {
		return nil
	}
	return s.await(ctx, s.message.Acked())
}

func (s *stages) await(ctx context.Context, stage <-chan struct{}) error {
	select {
	case <-stage:
		return nil
	case <-s.message.Nacked():
		return errEarlier
	case <-ctx.Done():
		return ctx.Err()
	}
}

// deliver hands records to the router once there is room.
func (p *pipeline) deliver(ctx context.Context, records []broker.Record) error {
	if err := p.settle(ctx, pipelineMaxGroups-1); err != nil {
		return err
	}
	g := &group{records: records, stages: stages{message.NewMessage("", nil), make(chan struct{})}}
	if len(p.groups) > 0 {
		g.before = &p.groups[len(p.groups)-1].stages
	}
	g.message.SetContext(context.WithValue(ctx, groupKey{}, g))
	select {
	case p.messages <- g.message:
		p.groups = append(p.groups, g)
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// settle waits until at most keep groups are with the router, and returns the first failure.
func (p *pipeline) settle(ctx context.Context, keep int) error {
	for ; len(p.groups) > keep; p.groups = p.groups[1:] {
		g := p.groups[0]
		switch err := g.awaitPublished(ctx); {
		case err == nil:
			p.answered, g.before = g.records[len(g.records)-1].Offset+1, nil // or each group would keep all before it
		case !errors.Is(err, errEarlier):
			return err
		case p.failure == nil:
			p.failure = fmt.Errorf("answering from offset %d of partition %d: %w", g.records[0].Offset, g.records[0].Partition, g.failure)
		}
	}
	return p.failure
}
