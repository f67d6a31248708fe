package cli

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/writ-ledger/writ/internal/broker"
	"github.com/writ-ledger/writ/internal/node"
	"github.com/writ-ledger/writ/internal/phrase"
	"github.com/writ-ledger/writ/internal/workspace"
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
		if u, err := url.Parse(given); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || u.RawQuery != "" || len(given) > 256 {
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

// openHere is for a command that has no route, and works on the data folder and its backends.
func (a *app) openHere(command string) (name string, err error) {
	if a.server != "" {
		return "", errors.New(command + " works on the storage itself, so it needs the data folder: give --data in place of the server")
	}
	return cmp.Or(a.workspace(), node.DefaultWorkspace), a.openNode(a.commandConfig())
}

func (a *app) projectCommand() *cobra.Command {
	var rebuild, follow bool
	var cmd *cobra.Command
	cmd = command("project", "Run the projector alone, until it is interrupted", func([]string) error {
		name, err := a.openHere("project")
		if err != nil {
			return err
		}
		defer a.interruptible()()
		w, err := a.node.Open(a.ctx, name)
		if err != nil {
			return err
		}
		var reached struct {
			Events int64 `json:"events"`
		}
		reached.Events, err = w.Project(a.ctx, workspace.SystemUser(userName()), rebuild)
		if a.bar.clear(); err == nil {
			err = a.showOwn(&reached, func() { a.out.say("The projection shows all %s of the ledger.", phrase.Count(reached.Events, "event")) })
		}
		if err == nil && (follow || !rebuild && !cmd.Flags().Changed("follow")) {
			a.err.say("Following the ledger. Interrupt to stop.")
			<-a.ctx.Done()
		}
		return err
	})
	cmd.Flags().BoolVar(&rebuild, "rebuild", false, "empty the projection, build it again, and exit")
	cmd.Flags().BoolVar(&follow, "follow", false, "whether to go on once it has caught up; the default without --rebuild")
	return cmd
}

func (a *app) migrateCommand() *cobra.Command {
	var to string
	cmd := command("migrate", "Move a workspace to the backends that the flags name, or back", func([]string) error {
		switch {
		case to != "" && to != "embedded" && to != "kafka":
			return usagef("--to is kafka or embedded")
		case to == "kafka" && a.kafka == "", to == "" && a.kafka == "" && a.clickHouse == "":
			return usagef("say where to: give --kafka, --clickhouse or --to embedded")
		}
		name, err := a.openHere("migrate")
		if err != nil {
			return err
		}
		m, err := a.node.Migrate(a.ctx, name, to == "embedded")
		if a.bar.clear(); err != nil {
			return err
		}
		return a.showOwn(m, func() {
			if m.From.Kafka != m.To.Kafka {
				a.out.say("Copied %s. All %s verify in the new ledger, and the old one is left as it was.", phrase.Count(m.Copied, "event"), m.Events)
			} else if !m.Changed {
				a.out.say("There is nothing to move.")
			}
			a.out.say("In this folder, the workspace %s now opens with %s.", name, m.To)
		})
	})
	cmd.Long = cmd.Short + ".\n\nStop every node first. Every sealed byte is kept, and after an interruption it can be run again."
	cmd.Flags().StringVar(&to, "to", "", "embedded, to move back; --kafka then names the source")
	return cmd
}

func (a *app) intakeCommand() *cobra.Command {
	var yes bool
	reset := command("reset", "Seal that the topic of actions was made anew, so that it is read from its start", func([]string) error {
		if !yes {
			return usagef("on the same topic as before, this would decide every record again: if it is a new one, give --yes")
		}
		return post(a, "intake/reset", nil, func(*workspace.IntakeReset) { a.out.say("The intake reads its topic from the start.") })
	})
	reset.Flags().BoolVarP(&yes, "yes", "y", false, "the topic is a new one")
	return parent("intake", "Recover from a topic of actions that was made anew", reset)
}
