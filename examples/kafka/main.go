// A producer that publishes calls to Writ's intake and reads their answers. docs/sdk.md says how to run it.
package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"strings"
	"time"

	"github.com/segmentio/kafka-go"

	writ "github.com/writ-ledger/writ/sdk/go"
)

func main() {
	if os.Getenv("WRIT_KAFKA") == "" {
		log.Fatal("set WRIT_KAFKA to the brokers that `writ serve` uses")
	}
	if err := run(strings.Split(os.Getenv("WRIT_KAFKA"), ","), cmp.Or(os.Getenv("WRIT_WORKSPACE"), "default"), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(brokers []string, workspace string, out io.Writer) error {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()

	// A server that has just started may still be making its topics, and a writer would not wait for that.
	if _, err := kafka.LookupPartition(ctx, "tcp", brokers[0], "writ.actions."+workspace, 0); err != nil {
		return fmt.Errorf("finding the topic of actions, which `writ serve` makes: %w", err)
	}

	// Find the end of the answers before publishing, so that none is missed. Writ makes this topic
	// with one partition; if you gave it more, read them all.
	topic := "writ.decisions." + workspace
	leader, err := kafka.DialLeader(ctx, "tcp", brokers[0], topic, 0)
	if err != nil {
		return fmt.Errorf("finding %s, which `writ serve` makes: %w", topic, err)
	}
	defer leader.Close()
	end, err := leader.ReadLastOffset()
	if err != nil {
		return fmt.Errorf("finding the end of %s: %w", topic, err)
	}
	answers := kafka.NewReader(kafka.ReaderConfig{Brokers: brokers, Topic: topic, MaxWait: 250 * time.Millisecond})
	defer answers.Close()
	if err := answers.SetOffset(end); err != nil {
		return err
	}

	var records []kafka.Message
	waiting := map[string]string{} // orders by request id
	for i, amount := range []json.Number{"19.90", "800", "9000"} {
		order := fmt.Sprintf("A-%d", i+1)
		call := writ.Call{
			Agent: "support", Tool: "refund", Arguments: map[string]any{"order": order, "amount": amount, "currency": "USD"},
			RequestID: rand.Text(), // the writer's own retry is another record, and this has it counted once
		}
		value, err := json.Marshal(call)
		if err != nil {
			return err
		}
		// One key keeps an agent's calls in one partition, and so in order.
		records, waiting[call.RequestID] = append(records, kafka.Message{Key: []byte(call.Agent), Value: value}), order
	}
	transport := new(kafka.Transport) // the shared one may hold a list of topics that is older than these
	defer transport.CloseIdleConnections()
	actions := &kafka.Writer{
		Addr: kafka.TCP(brokers...), Topic: "writ.actions." + workspace, Transport: transport,
		Balancer: &kafka.Hash{}, RequiredAcks: kafka.RequireAll, BatchTimeout: 10 * time.Millisecond,
	}
	defer actions.Close()
	if err := actions.WriteMessages(ctx, records...); err != nil {
		return fmt.Errorf("publishing the calls: %w", err)
	}

	for len(waiting) > 0 {
		record, err := answers.ReadMessage(ctx)
		if err != nil {
			return fmt.Errorf("%d calls have no answer, and may not go ahead: %w", len(waiting), err)
		}
		var answer struct {
			writ.Answer
			Error writ.Error `json:"error"`
		}
		if json.Unmarshal(record.Value, &answer) != nil || waiting[answer.RequestID] == "" {
			continue // another producer's, or one that came twice
		}
		verdict := "go ahead"
		if !answer.Allowed() {
			verdict = "stop. " + cmp.Or(answer.Reasoning, answer.Error.Message)
		}
		if _, err := fmt.Fprintf(out, "%s: %s\n", waiting[answer.RequestID], verdict); err != nil {
			return err
		}
		delete(waiting, answer.RequestID)
	}
	return nil
}
