package broker

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/protocol"
	"github.com/segmentio/kafka-go/protocol/fetch"

	"github.com/writ-ledger/writ/internal/limit"
)

// A Record is one message of a topic.
type Record struct {
	Partition  int
	Offset     int64
	Key, Value []byte
	Headers    []Header
}

// A Header is a named note on a record.
type Header = protocol.Header

// Produce adds records to a partition, and returns the offset of the first once all replicas in sync
// have them. After an error they may be there all the same.
func (c *Client) Produce(ctx context.Context, topic string, partition int, records ...Record) (offset int64, err error) {
	sent := make([]kafka.Record, len(records))
	for i, r := range records {
		sent[i] = kafka.Record{Key: kafka.NewBytes(r.Key), Value: kafka.NewBytes(r.Value), Headers: r.Headers}
	}
	produced, err := c.kafka.Produce(ctx, &kafka.ProduceRequest{Topic: topic, Partition: partition, RequiredAcks: kafka.RequireAll, Records: kafka.NewRecordReader(sent...)})
	if err == nil {
		offset, err = produced.BaseOffset, produced.Error
	}
	return offset, c.explain(ctx, "writing to", topic, err)
}

// A Fetch asks for the records of a partition from an offset on.
type Fetch struct {
	Topic     string
	Partition int
	Offset    int64
	MaxBytes  int           // the producer's first batch comes whole, even if it is larger
	MaxWait   time.Duration // if there is nothing yet
	Committed bool          // leave out transactions that are open or aborted
}

// Fetched is what one Fetch gave.
type Fetched struct {
	Records []Record
	Next    int64 // where to go on: offsets may hold no record
	End     int64 // of the partition, as the broker knew it
}

// ErrOutOfRange means that a partition does not hold an offset, or no longer.
var ErrOutOfRange error = kafka.OffsetOutOfRange

// Fetch reads records.
func (c *Client) Fetch(ctx context.Context, f Fetch) (Fetched, error) {
	request := &fetch.Request{
		ReplicaID: -1, SessionID: 0, SessionEpoch: -1, MaxWaitTime: int32(f.MaxWait.Milliseconds()), MinBytes: 1, MaxBytes: int32(f.MaxBytes),
		Topics: []fetch.RequestTopic{{Topic: f.Topic, Partitions: []fetch.RequestPartition{
			{Partition: int32(f.Partition), CurrentLeaderEpoch: -1, FetchOffset: f.Offset, LogStartOffset: -1, PartitionMaxBytes: int32(f.MaxBytes)},
		}}},
	}
	if f.Committed {
		request.IsolationLevel = int8(kafka.ReadCommitted)
	}
	bounded, cancel := context.WithTimeout(ctx, limit.BrokerMaxWait)
	defer cancel()
	var fetched Fetched
	response, err := c.transport.RoundTrip(bounded, c.kafka.Addr, request)
	if err == nil {
		fetched, err = unpack(f, response.(*fetch.Response))
	}
	return fetched, c.explain(ctx, "reading", f.Topic, err)
}

func unpack(f Fetch, response *fetch.Response) (Fetched, error) {
	if response.ErrorCode != 0 {
		return Fetched{}, kafka.Error(response.ErrorCode)
	}
	if len(response.Topics) != 1 || len(response.Topics[0].Partitions) != 1 {
		return Fetched{}, errors.New("the broker left the partition out of its answer")
	}
	p := &response.Topics[0].Partitions[0]
	if p.ErrorCode != 0 {
		return Fetched{}, kafka.Error(p.ErrorCode)
	}
	fetched := Fetched{Next: f.Offset, End: p.HighWatermark}
	stream, _ := p.RecordSet.Records.(*protocol.RecordStream)
	if stream == nil {
		return fetched, nil
	}

	// The broker sends aborted records too, with where each such transaction begins. It runs up to
	// its producer's next marker.
	markers := map[int64]int64{}
	aborted := func(b *protocol.RecordBatch) bool {
		marker, ended := markers[b.ProducerID]
		for _, t := range p.AbortedTransactions {
			if b.Attributes.Transactional() && t.ProducerID == b.ProducerID && t.FirstOffset <= b.BaseOffset && (!ended || marker < t.FirstOffset) {
				return true
			}
		}
		return false
	}
	for _, batch := range stream.Records {
		keep := true
		switch b := batch.(type) {
		case *protocol.ControlBatch:
			keep, markers[b.ProducerID] = false, b.BaseOffset
		case *protocol.RecordBatch:
			keep = !aborted(b)
		}
		if err := fetched.add(f, batch, keep); err != nil {
			return Fetched{}, err
		}
	}
	return fetched, nil
}

func (fetched *Fetched) add(f Fetch, batch protocol.RecordReader, keep bool) error {
	for {
		r, err := batch.ReadRecord()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		record := Record{Partition: f.Partition, Offset: r.Offset, Headers: r.Headers}
		var keyErr error
		record.Key, keyErr = take(r.Key)
		if record.Value, err = take(r.Value); err != nil || keyErr != nil {
			return errors.Join(err, keyErr)
		}
		if r.Offset < f.Offset { // a fetch begins with a whole batch
			continue
		}
		if fetched.Next = r.Offset + 1; keep {
			fetched.Records = append(fetched.Records, record)
		}
	}
}

func take(b protocol.Bytes) ([]byte, error) {
	if b == nil {
		return nil, nil
	}
	defer b.Close()
	return protocol.ReadAll(b)
}
