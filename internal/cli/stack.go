package cli

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/internal/broker"
	"github.com/writ-ledger/writ/internal/limit"
)

// stack is the flags for Kafka and ClickHouse.
type stack struct {
	kafka, kafkaCA, kafkaSASL, kafkaUser, clickHouse string
	kafkaTLS                                         bool
}

var stackFlags = []string{"kafka", "kafka-tls", "kafka-ca", "kafka-sasl", "kafka-user", "clickhouse"}

func (s *stack) addFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVar(&s.kafka, "kafka", "", "keep the ledger on the Kafka at `HOST:PORT,…` (WRIT_KAFKA)")
	flags.BoolVar(&s.kafkaTLS, "kafka-tls", false, "speak TLS to Kafka (WRIT_KAFKA_TLS)")
	flags.StringVar(&s.kafkaCA, "kafka-ca", "", "the same, and trust the certificates in this `file` (WRIT_KAFKA_CA)")
	flags.StringVar(&s.kafkaSASL, "kafka-sasl", "", "plain, scram-sha-256 or scram-sha-512 (WRIT_KAFKA_SASL)")
	flags.StringVar(&s.kafkaUser, "kafka-user", "", "the SASL `user` (WRIT_KAFKA_USER); the password is WRIT_KAFKA_PASSWORD")
	flags.StringVar(&s.clickHouse, "clickhouse", "", "keep the projection in the ClickHouse at this `DSN` (WRIT_CLICKHOUSE)")
}

func (a *app) cluster() (broker.Cluster, error) {
	if a.kafka == "" {
		return broker.Cluster{}, nil
	}
	c := broker.Cluster{SASL: a.kafkaSASL, User: a.kafkaUser, Password: a.Getenv("WRIT_KAFKA_PASSWORD")}
	for address := range strings.SplitSeq(a.kafka, ",") {
		c.Brokers = append(c.Brokers, strings.TrimSpace(address))
	}
	if a.kafkaTLS || a.kafkaCA != "" {
		c.TLS = new(tls.Config)
	}
	if a.kafkaCA != "" {
		certificates, err := os.ReadFile(a.kafkaCA)
		if err != nil {
			return c, fmt.Errorf("--kafka-ca: %w", err)
		}
		if c.TLS.RootCAs = x509.NewCertPool(); !c.TLS.RootCAs.AppendCertsFromPEM(certificates) {
			return c, usagef("%s holds no certificate in PEM form", a.kafkaCA)
		}
	}
	if err := c.Check(); err != nil {
		return c, usageError{err}
	}
	return c, nil
}

// advertised returns the URL at which other nodes reach a listener.
func advertised(given string, listener net.Addr) (string, error) {
	if given != "" {
		if u, err := url.Parse(given); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || u.RawQuery != "" || len(given) > limit.NameMaxBytes {
			return "", usagef("--advertise must look like http://writ-1:7433")
		}
		return strings.TrimSuffix(given, "/"), nil
	}
	host, port, err := net.SplitHostPort(listener.String())
	if err == nil && net.ParseIP(host).IsUnspecified() {
		host, err = os.Hostname()
	}
	return "http://" + net.JoinHostPort(host, port), err
}
