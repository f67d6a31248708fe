package main

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"

	"github.com/writ-ledger/writ/internal/broker"
)

// A site is a workspace on Kafka and ClickHouse, with the workload's rules in force.
type site struct {
	*bench
	name string
}

func (b *bench) newSite(w workload) (*site, error) {
	if b.kafka == "" || b.clickhouse == "" {
		return nil, errors.New("this part needs -kafka and -clickhouse")
	}
	s := &site{b, "bench-" + strings.ToLower(rand.Text()[:8])}
	tools, toolsErr := b.file("tools.json", w.schemas())
	mandate, err := b.file("bench.yaml", w.mandate())
	for _, args := range [][]string{{"tools", "register", tools}, {"ratify", mandate, "--yes"}} {
		if err = cmp.Or(toolsErr, err); err == nil {
			_, err = output(b.writ, s.on("first", args...)...)
		}
	}
	return s, err
}

// on returns the arguments of a command on one node's folder.
func (s *site) on(node string, args ...string) []string {
	return append(args, "--data", filepath.Join(s.dir, s.name+node), "--signing-key", filepath.Join(s.dir, s.name+".key"),
		"--workspace", s.name, "--kafka", s.kafka, "--clickhouse", s.clickhouse)
}

func (b *bench) intake() error {
	w := withRules(100)
	peer := &engine{calls: w.calls()}
	if err := loadOPA(w, peer); err != nil {
		return err
	}
	var alone, projecting, peers series
	records := b.calls / 5
	for range min(b.rounds, 3) {
		shared, err := b.drain(w, records, true)
		if err != nil {
			return err
		}
		peer.measure(b.spell / 2) // which also checks its verdicts
		rate, err := b.drain(w, records, false)
		if err != nil {
			return err
		}
		alone, projecting, peers = append(alone, rate), append(projecting, shared), append(peers, 1e9/peer.nanos[len(peer.nanos)-1])
	}
	fmt.Printf("From the Kafka intake, %d records in one partition, 100 rules (every verdict checked)\n", records)
	const row = "  %-46s %6.0f a second\n"
	fmt.Printf(row+row+row, "Writ, sealed and answered, --no-projector", alone.median(), "With the projector, until ClickHouse has all", projecting.median(),
		"OPA in process, one core, no record", peers.median())
	atLeast("Writ over OPA", alone.over(peers), 1.5)
	aside("The same, with projection on these cores", projecting.over(peers))
	return nil
}

// drain fills the topic of a new workspace, then times a server from its first answer to its last.
// With project, the time runs on until ClickHouse shows every call.
func (b *bench) drain(w workload, records int, project bool) (perSecond float64, err error) {
	s, err := b.newSite(w)
	if err != nil {
		return 0, err
	}
	ctx, actions, decisions := context.Background(), "writ.actions."+s.name, "writ.decisions."+s.name
	client, err := broker.Dial(broker.Cluster{Brokers: strings.Split(b.kafka, ",")}, actions, decisions)
	if err != nil {
		return 0, err
	}
	defer client.Close()
	err = errors.Join(client.Ensure(ctx, actions, nil), client.Ensure(ctx, decisions, nil))
	calls := w.calls()
	for sent := 0; sent < records && err == nil; {
		var batch []broker.Record
		for ; len(batch) < 2000 && sent < records; sent++ {
			batch = append(batch, broker.Record{Value: []byte("{" + calls[sent%len(calls)].fields() + "}")})
		}
		_, err = client.Produce(ctx, actions, 0, batch...)
	}
	address, addressErr := freeAddress()
	if err = cmp.Or(err, addressErr); err != nil {
		return 0, err
	}
	stop, err := b.start("intake.log", "http://"+address+"/healthz", b.writ, s.on("first", "serve", "--listen", address, fmt.Sprint("--no-projector=", !project))...)
	if err != nil {
		return 0, err
	}
	defer stop()

	var first, answered int64
	var began time.Time
	for deadline := time.Now().Add(5 * time.Minute); answered < int64(records); time.Sleep(10 * time.Millisecond) {
		if answered, err = client.End(ctx, decisions, 0); err != nil || time.Now().After(deadline) {
			return 0, cmp.Or(err, fmt.Errorf("only %d of %d records were answered", answered, records))
		}
		if first == 0 {
			first, began = answered, time.Now()
		}
	}
	if project {
		if err := s.awaitProjection(ctx, records); err != nil {
			return 0, err
		}
	}
	perSecond = float64(answered-first) / time.Since(began).Seconds()
	for next := int64(0); next < answered; {
		fetched, err := client.Fetch(ctx, broker.Fetch{Topic: decisions, Offset: next, MaxBytes: 8 << 20})
		if err != nil {
			return 0, err
		}
		if i := slices.IndexFunc(fetched.Records, func(r broker.Record) bool {
			return !bytes.Contains(r.Value, verdicts[calls[int(r.Offset)%len(calls)].blocked])
		}); i >= 0 {
			return 0, fmt.Errorf("answer %d is %s", fetched.Records[i].Offset, fetched.Records[i].Value)
		}
		next = fetched.Next
	}
	return perSecond, nil
}

func (s *site) awaitProjection(ctx context.Context, calls int) error {
	server, err := dial(s.clickhouse)
	if err != nil {
		return err
	}
	defer server.Close()
	var shown uint64
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(200 * time.Millisecond) {
		if err := server.QueryRow(ctx, "SELECT count() FROM decisions WHERE workspace = ?", s.name).Scan(&shown); err != nil || shown == uint64(calls) {
			return err
		}
	}
	return fmt.Errorf("ClickHouse shows %d of %d calls", shown, calls)
}

// loadOPA prepares the query, and parses each input beforehand.
func loadOPA(w workload, e *engine) error {
	ctx := context.Background()
	query, err := rego.New(rego.Query("data.gate.decision"), rego.Module("gate.rego", w.rego())).PrepareForEval(ctx)
	if err != nil {
		return err
	}
	inputs := make([]ast.Value, len(e.calls))
	for i, c := range e.calls {
		if inputs[i], err = ast.ValueFromReader(strings.NewReader("{" + c.fields() + "}")); err != nil {
			return err
		}
	}
	e.name, e.blocks = "OPA", func(i int) bool {
		results, err := query.Eval(ctx, rego.EvalParsedInput(inputs[i]))
		if err != nil {
			panic(err)
		}
		return results[0].Expressions[0].Value == "block"
	}
	return nil
}
