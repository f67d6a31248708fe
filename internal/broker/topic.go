package broker

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/segmentio/kafka-go"

	"github.com/writ-ledger/writ/internal/limit"
)

// Partitions returns how many a topic has, which is 0 if there is no such topic.
func (c *Client) Partitions(ctx context.Context, topic string) (int, error) {
	cluster, err := c.metadata(ctx, topic)
	if err == nil && len(cluster.Topics) > 0 && !errors.Is(cluster.Topics[0].Error, kafka.UnknownTopicOrPartition) {
		return len(cluster.Topics[0].Partitions), c.explain(ctx, "looking for", topic, cluster.Topics[0].Error)
	}
	return 0, c.explain(ctx, "looking for", topic, err)
}

// metadata gives a slow broker as long as for any other request. kafka-go gives it only
// metadataMaxAge, and then repeats that failure until its own next try has succeeded.
func (c *Client) metadata(ctx context.Context, topic string) (*kafka.MetadataResponse, error) {
	for deadline := time.Now().Add(limit.BrokerMaxWait); ; time.Sleep(pollInterval) {
		cluster, err := c.kafka.Metadata(ctx, &kafka.MetadataRequest{Topics: []string{topic}})
		late := errors.Is(err, context.DeadlineExceeded) || errors.Is(err, os.ErrDeadlineExceeded)
		if !late || ctx.Err() != nil || time.Now().After(deadline) {
			return cluster, err
		}
	}
}

const pollInterval = 20 * time.Millisecond

const replicasWanted = 3

// Ensure makes a topic of one partition with these settings, unless there is one. It has three
// replicas, of which two must hold a record, or as many as the cluster can give.
func (c *Client) Ensure(ctx context.Context, topic string, settings map[string]string) error {
	if partitions, err := c.Partitions(ctx, topic); partitions > 0 || err != nil {
		return err
	}
	cluster, err := c.metadata(ctx, topic)
	if err != nil {
		return c.explain(ctx, "creating", topic, err)
	}
	replicas := min(len(cluster.Brokers), replicasWanted)
	wanted := kafka.TopicConfig{Topic: topic, NumPartitions: 1, ReplicationFactor: replicas}
	add := func(name, setting string) {
		wanted.ConfigEntries = append(wanted.ConfigEntries, kafka.ConfigEntry{ConfigName: name, ConfigValue: setting})
	}
	for name, setting := range settings {
		add(name, setting)
	}
	if add("min.insync.replicas", strconv.Itoa(min(replicas, 2))); replicas == 1 {
		add("flush.messages", "1") // Kafka counts on replicas, not on syncs, and here there is no other
	}
	created, err := c.kafka.CreateTopics(ctx, &kafka.CreateTopicsRequest{Topics: []kafka.TopicConfig{wanted}})
	if err == nil && !errors.Is(created.Errors[topic], kafka.TopicAlreadyExists) {
		err = created.Errors[topic]
	}
	if err != nil {
		return c.explain(ctx, "creating", topic, err)
	}

	// A new topic takes a moment to get its leader.
	for deadline := time.Now().Add(limit.BrokerMaxWait); ; time.Sleep(pollInterval) {
		c.transport.CloseIdleConnections() // and with them the metadata from before it
		partitions, err := c.Partitions(ctx, topic)
		if err == nil && partitions == 0 {
			err = c.explain(ctx, "creating", topic, kafka.LeaderNotAvailable)
		} else if err == nil {
			_, err = c.End(ctx, topic, 0)
		}
		if err == nil || ctx.Err() != nil || time.Now().After(deadline) {
			return err
		}
	}
}

// Settings returns a topic's configuration.
func (c *Client) Settings(ctx context.Context, topic string) (map[string]string, error) {
	described, err := c.kafka.DescribeConfigs(ctx, &kafka.DescribeConfigsRequest{Resources: []kafka.DescribeConfigRequestResource{{ResourceType: kafka.ResourceTypeTopic, ResourceName: topic}}})
	settings := map[string]string{}
	for i := 0; err == nil && i < len(described.Resources); i++ {
		for _, entry := range described.Resources[i].ConfigEntries {
			settings[entry.ConfigName] = entry.ConfigValue
		}
		err = described.Resources[i].Error
	}
	return settings, c.explain(ctx, "reading the settings of", topic, err)
}

// Start returns the first offset that a partition still holds.
func (c *Client) Start(ctx context.Context, topic string, partition int) (int64, error) {
	found, err := c.offsets(ctx, topic, kafka.FirstOffsetOf(partition))
	return found.FirstOffset, err
}

// End returns the offset after every record that has been acknowledged. A new leader refuses to say
// until it knows, which a fetch does not: so this is the way to be sure of having read everything.
func (c *Client) End(ctx context.Context, topic string, partition int) (int64, error) {
	found, err := c.offsets(ctx, topic, kafka.LastOffsetOf(partition))
	return found.LastOffset, err
}

func (c *Client) offsets(ctx context.Context, topic string, request kafka.OffsetRequest) (found kafka.PartitionOffsets, err error) {
	listed, err := c.kafka.ListOffsets(ctx, &kafka.ListOffsetsRequest{Topics: map[string][]kafka.OffsetRequest{topic: {request}}})
	if err == nil && len(listed.Topics[topic]) != 1 {
		err = fmt.Errorf("it has no partition %d", request.Partition)
	} else if err == nil {
		found, err = listed.Topics[topic][0], listed.Topics[topic][0].Error
	}
	if err == nil && max(found.FirstOffset, found.LastOffset) < 0 {
		err = kafka.OffsetNotAvailable
	}
	return found, c.explain(ctx, "reading", topic, err)
}
