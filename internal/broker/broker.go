// Package broker is the little of Kafka's protocol that Writ needs. It works on kafka-go's requests,
// not on its Reader and Writer, which hide offsets, gaps and aborted transactions. No write
// is retried, and no request waits longer than limit.BrokerMaxWait.
package broker

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/sasl"
	"github.com/segmentio/kafka-go/sasl/plain"
	"github.com/segmentio/kafka-go/sasl/scram"

	"github.com/writ-ledger/writ/internal/limit"
)

// A Cluster says how to reach Kafka.
type Cluster struct {
	Brokers []string    // HOST:PORT of one or more
	TLS     *tls.Config // nil for plain text

	// SASL is "", "plain", "scram-sha-256" or "scram-sha-512".
	SASL, User, Password string
}

// Check refuses settings that can never work.
func (c Cluster) Check() error {
	if len(c.Brokers) == 0 {
		return errors.New("no Kafka broker is named")
	}
	for _, address := range c.Brokers {
		// The address is not quoted: written as a URL, it may hold a password.
		if host, port, err := net.SplitHostPort(address); err != nil || host == "" || port == "" || strings.ContainsAny(address, "/@ ") {
			return errors.New("name each Kafka broker as HOST:PORT, with commas between them")
		}
	}
	_, err := c.mechanism()
	return err
}

func (c Cluster) mechanism() (sasl.Mechanism, error) {
	name := strings.ToLower(c.SASL)
	algorithm := map[string]scram.Algorithm{"scram-sha-256": scram.SHA256, "scram-sha-512": scram.SHA512}[name]
	switch {
	case name == "" && c.User == "" && c.Password == "":
		return nil, nil
	case name != "plain" && algorithm == nil:
		return nil, errors.New("give Kafka's SASL mechanism as plain, scram-sha-256 or scram-sha-512")
	case c.User == "" || c.Password == "":
		return nil, errors.New("SASL needs a user and a password for Kafka")
	case name == "plain":
		return plain.Mechanism{Username: c.User, Password: c.Password}, nil
	}
	mechanism, err := scram.Mechanism(algorithm, c.User, c.Password)
	if err != nil { // which would quote the password
		return nil, errors.New("the Kafka user or password holds a character that SCRAM forbids")
	}
	return mechanism, nil
}

// A Client may be used from any number of goroutines.
type Client struct {
	kafka     kafka.Client
	transport *kafka.Transport
}

// metadataMaxAge is how soon a new leader of a partition is noticed.
const metadataMaxAge = time.Second

// Dial returns a client for these topics alone. It connects when it is first used.
func Dial(cluster Cluster, topics ...string) (*Client, error) {
	if err := cluster.Check(); err != nil {
		return nil, err
	}
	mechanism, _ := cluster.mechanism()
	transport := &kafka.Transport{ClientID: "writ", TLS: cluster.TLS, SASL: mechanism, DialTimeout: limit.BrokerMaxWait, MetadataTTL: metadataMaxAge, MetadataTopics: topics}
	return &Client{kafka.Client{Addr: kafka.TCP(cluster.Brokers...), Transport: transport, Timeout: limit.BrokerMaxWait}, transport}, nil
}

// Close drops the connections.
func (c *Client) Close() { c.transport.CloseIdleConnections() }

func (c *Client) explain(ctx context.Context, step, topic string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(ctx.Err(), context.Canceled):
		return ctx.Err()
	case errors.Is(err, context.DeadlineExceeded):
		err = errors.New("no answer in time")
	case errors.Is(err, kafka.SASLAuthenticationFailed) || errors.Is(err, kafka.UnsupportedSASLMechanism):
		err = errors.New("the broker refused to let Writ in: check the user, the password and the mechanism")
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		err = fmt.Errorf("the broker hung up, as it does when it stops or expects TLS or SASL: %w", err)
	}
	return fmt.Errorf("%s the topic %s on Kafka at %s: %w", step, topic, c.kafka.Addr, err)
}
