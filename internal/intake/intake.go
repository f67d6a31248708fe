// Package intake is the door for producers. It reads calls from writ.actions.<workspace>, publishes
// their answers to writ.decisions.<workspace>, and puts what it cannot read in writ.dead.<workspace>.
//
// It keeps no consumer group: its place is in the ledger. Each action is sealed with its record's
// partition and offset, so no record is decided twice. About once a second an event says up to where
// the answers have been published, and after a crash the intake reads on from there. So each answer
// is published at least once.
package intake

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"sync"

	"github.com/ThreeDotsLabs/watermill"
	"github.com/ThreeDotsLabs/watermill/message"
	"github.com/ThreeDotsLabs/watermill/message/router/middleware"
	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/semaphore"

	"github.com/writ-ledger/writ/internal/broker"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/workspace"
)

// Config is what an intake is made of.
type Config struct {
	Cluster   broker.Cluster
	Workspace *workspace.Workspace
	Logger    *slog.Logger

	// Leads reports whether this node should read now. One that does not still takes over from a
	// node that lets records wait.
	Leads func() bool
}

// An Intake serves one workspace.
type Intake struct {
	Config
	client                   *broker.Client
	caller                   *workspace.Caller
	actions, decisions, dead string
	deciding                 *semaphore.Weighted

	lag         *prometheus.GaugeVec
	deadLetters prometheus.Counter

	router  *message.Router
	stop    context.CancelFunc
	running sync.WaitGroup

	mu       sync.Mutex
	failures map[int]error // by partition, or under wholeTopic
}

const wholeTopic = -1

// Start makes the topics if they are missing, and begins to read.
func Start(ctx context.Context, config Config) (*Intake, error) {
	name := config.Workspace.Name
	in := &Intake{Config: config, actions: "writ.actions." + name, decisions: "writ.decisions." + name, dead: "writ.dead." + name, failures: map[int]error{}}
	var err error
	if in.client, err = broker.Dial(config.Cluster, in.actions, in.decisions, in.dead); err != nil {
		return nil, err
	}
	// A call of the greatest size must fit, and so must an answer.
	for topic, bytes := range map[string]int{in.actions: 2 * limit.CallMaxBytes, in.decisions: limit.BatchMaxBytes, in.dead: limit.MiB} {
		if err == nil {
			err = in.client.Ensure(ctx, topic, map[string]string{"max.message.bytes": strconv.Itoa(bytes), "unclean.leader.election.enable": "false"})
		}
	}
	if err == nil {
		in.router, err = message.NewRouter(message.RouterConfig{}, watermill.NopLogger{})
	}
	if err != nil {
		in.client.Close()
		return nil, fmt.Errorf("starting the intake: %w", err)
	}

	in.caller, in.deciding = workspace.Producer(in.actions), semaphore.NewWeighted(decidingMaxGroups)
	metrics := config.Workspace.Metrics
	in.lag = metrics.NewGaugeVec(prometheus.GaugeOpts{Name: "writ_intake_lag_records", Help: "Records in the topic of actions that have not been decided."}, []string{"partition"})
	in.deadLetters = metrics.NewCounter(prometheus.CounterOpts{Name: "writ_intake_dead_total", Help: "Dead letters that this node published."})

	ctx, in.stop = context.WithCancel(context.WithoutCancel(ctx))
	in.router.AddMiddleware(recordFailure, middleware.Recoverer)
	in.router.AddHandler("intake", in.actions, subscriber{in}, in.decisions, publisher{in}, in.answer)
	in.running.Go(func() { in.report(ctx, wholeTopic, in.router.Run(ctx)) })
	<-in.router.Running() // subscribing cannot fail
	return in, nil
}

// report logs a failure when it begins and when it ends, not at every try.
func (in *Intake) report(ctx context.Context, partition int, err error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	switch was := in.failures[partition]; {
	case ctx.Err() != nil:
		return
	case err != nil && was == nil:
		in.Logger.Error("the intake is not advancing", "workspace", in.Workspace.Name, "error", err)
	case err == nil && was != nil:
		in.Logger.Info("the intake is advancing again", "workspace", in.Workspace.Name)
	}
	in.failures[partition] = err
}

// Err returns why the intake is not advancing, or nil.
func (in *Intake) Err() (err error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, failure := range in.failures {
		err = errors.Join(err, failure)
	}
	return err
}

// Close stops reading, and waits for the records in hand.
func (in *Intake) Close() error {
	in.stop()
	err := in.router.Close()
	in.running.Wait()
	in.client.Close()
	return err
}
