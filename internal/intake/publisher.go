package intake

import (
	"context"
	"strconv"

	"github.com/ThreeDotsLabs/watermill/message"

	"github.com/writ-ledger/writ/internal/broker"
	"github.com/writ-ledger/writ/internal/limit"
)

// publisher is the topic of answers as a Watermill publisher.
type publisher struct{ *Intake }

func (p publisher) Publish(topic string, messages ...*message.Message) error {
	if len(messages) == 0 {
		return nil
	}
	err := p.publish(messages[0].Context(), topic, messages)
	groupOf(messages[0]).failure = err
	return err
}

func (publisher) Close() error { return nil }

// One write stays well below the size that Kafka takes by default.
const (
	writeMaxBytes    = 512 * limit.KiB
	recordFrameBytes = 100
)

// publish writes messages that are about one partition to one partition, so they keep their order.
func (in *Intake) publish(ctx context.Context, topic string, messages []*message.Message) error {
	if len(messages) == 0 {
		return nil
	}
	partitions, err := in.client.Partitions(ctx, topic)
	source, _ := strconv.Atoi(messages[0].Metadata[partitionEntry])
	for err == nil && len(messages) > 0 {
		var records []broker.Record
		for bytes := 0; len(messages) > 0; messages = messages[1:] {
			record, size := recordOf(messages[0])
			if bytes += size; bytes > writeMaxBytes && len(records) > 0 {
				break
			}
			records = append(records, record)
		}
		_, err = in.client.Produce(ctx, topic, source%max(partitions, 1), records...)
	}
	return err
}

func recordOf(m *message.Message) (r broker.Record, size int) {
	r.Value, size = m.Payload, len(m.Payload)+recordFrameBytes
	if key := m.Metadata[keyEntry]; key != "" {
		r.Key, size = []byte(key), size+len(key)
	}
	for _, name := range []string{partitionEntry, offsetEntry, reasonEntry} {
		if text := m.Metadata[name]; text != "" {
			r.Headers, size = append(r.Headers, broker.Header{Key: name, Value: []byte(text)}), size+len(text)
		}
	}
	return r, size
}
