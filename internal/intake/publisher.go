package intake

import (
	"context"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/writ-ledger/writ/internal/broker"
	"github.com/writ-ledger/writ/internal/limit"
)

// publisher is the topic of answers as a Watermill publisher.
type publisher struct{ *Intake }

func (p publisher) Publish(topic string, messages ...*message.Message) error {
	for _, m := range messages {
		g := groupOf(m)
		if g.failure = p.publish(m.Context(), topic, g.answers); g.failure != nil {
			return g.failure
		}
	}
	return nil
}

func (publisher) Close() error { return nil }

// One write stays well below the size that Kafka takes by default.
const (
	writeMaxBytes    = 512 * limit.KiB
	recordFrameBytes = 100
)

// publish writes records that are about one partition to one partition, so they keep their order.
func (in *Intake) publish(ctx context.Context, topic string, records []broker.Record) error {
	if len(records) == 0 {
		return nil
	}
	partitions, err := in.client.Partitions(ctx, topic)
	for err == nil && len(records) > 0 {
		n := 1
		for bytes := sizeOf(&records[0]); n < len(records); n++ {
			if bytes += sizeOf(&records[n]); bytes > writeMaxBytes {
				break
			}
		}
		_, err = in.client.Produce(ctx, topic, records[0].Partition%max(partitions, 1), records[:n]...)
		records = records[n:]
	}
	return err
}

func sizeOf(r *broker.Record) int {
	size := recordFrameBytes + len(r.Key) + len(r.Value)
	for _, header := range r.Headers {
		size += len(header.Value)
	}
	return size
}
