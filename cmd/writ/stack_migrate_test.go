//go:build stack

package main

import (
	"encoding/json"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func (h host) migrate(args ...string) (moved struct{ Events, Copied int }) {
	h.t.Helper()
	must(h.t, json.Unmarshal([]byte(h.run("", append([]string{"migrate", "--json"}, args...)...)), &moved))
	return moved
}

func (h host) expectExport(want export) {
	h.t.Helper()
	if got := h.export(); !maps.Equal(got, want) {
		h.t.Errorf("the export has changed: it had %d events, and has %d", len(want.lines()), len(got.lines()))
	}
}

func TestAWorkspaceMovesToKafkaAndBack(t *testing.T) {
	t.Parallel()
	const most = 25
	embedded := newHost(t)
	stacked := embedded.with(sharedKafka(t), sharedClickHouse(t))
	c := newCrowd(t, embedded.limit(most))
	c.decide(embedded, 10)
	key := strings.TrimSpace(embedded.run("", "vault", "key"))
	receipt, kept := embedded.run("", "receipt", c.told["r-1"].ID, "--json"), filepath.Join(t.TempDir(), "receipt.json")
	must(t, os.WriteFile(kept, []byte(receipt), 0o600))

	for _, step := range []struct {
		from, to host
		args     []string
	}{{embedded, stacked, nil}, {stacked, embedded, []string{"--to", "embedded"}}} {
		before := step.from.export()
		step.to.refuses("writ migrate", "policies")
		stacked.migrate(step.args...)
		step.from.refuses("writ migrate", "policies")
		step.to.expectExport(before)
		step.to.run("", "verify", kept, "--key", key)
		if c.answered() == 10 && step.to.run("", "receipt", c.told["r-1"].ID, "--json") != receipt {
			t.Error("the receipt has changed")
		}

		node := step.to.serve()
		for id := range maps.Clone(c.told) {
			if status := c.ask(t.Context(), node, id); status != http.StatusOK {
				t.Errorf("%s, sent again, got %d", id, status)
			}
		}
		c.call(node, 10)
		node.stop()
		c.expectLedger(step.to, most)
		step.to.expectViews()
	}
}

func TestAMigrationGoesOnAfterAKill(t *testing.T) {
	t.Parallel()
	const batches = 600
	embedded := newHost(t)
	onKafka := embedded.with(sharedKafka(t))
	c, node := newCrowd(t, embedded.limit(batches)), embedded.serve()
	c.call(node, batches)
	node.stop()

	ledger, cmd := onKafka.topic(), onKafka.command("migrate")
	must(t, ledger.client.Ensure(t.Context(), ledger.name, map[string]string{"retention.ms": "-1", "max.message.bytes": "10000000"}))
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Process.Kill() })
	eventually(t, "the copying has begun", func() bool { return ledger.end() > 5 })
	must(t, cmd.Process.Kill())
	if cmd.Wait() == nil {
		t.Fatal("the migration finished before it could be killed")
	}

	onKafka.refuses("writ migrate", "policies")
	c.decide(embedded, 1) // the old ledger is still the one in use
	before := embedded.export()
	if moved := onKafka.migrate(); moved.Events != len(before.lines()) || moved.Copied == 0 || moved.Copied >= moved.Events {
		t.Errorf("of %d events, the second run gives %+v", len(before.lines()), moved)
	}
	if moved := onKafka.migrate(); moved.Copied != 0 {
		t.Errorf("a third run gives %+v", moved)
	}
	onKafka.another().expectExport(before)
	c.expectLedger(onKafka, batches)
}

func TestAMigrationRefusesAWorkspaceInUseAndAnotherLedger(t *testing.T) {
	t.Parallel()
	embedded := newHost(t)
	embedded.limit(1)
	mover, node := embedded.with(sharedKafka(t)), embedded.serve()
	mover.refuses("another process has the workspace open", "migrate")
	node.stop()

	namesake := mover.another()
	namesake.limit(2)
	ours, theirs := embedded.export(), namesake.export()
	mover.refuses("not a part of this one", "migrate")
	embedded.expectExport(ours)
	namesake.expectExport(theirs)
}

func TestEachBackendWorksWithOrWithoutTheOther(t *testing.T) {
	t.Parallel()
	kafka, clickHouse := sharedKafka(t), sharedClickHouse(t)
	choices := map[string][]string{"neither": nil, "Kafka": {kafka}, "ClickHouse": {clickHouse}, "both": {kafka, clickHouse}}
	for name, env := range choices {
		t.Run(name, func(t *testing.T) {
			bare := newHost(t)
			h := bare.with(env...)
			c := newCrowd(t, h.limit(5))
			c.decide(h, 8)
			for other, env := range choices {
				if other != name {
					bare.with(env...).refuses("writ migrate", "agents", "set", "till")
					bare.with(env...).refuses("writ migrate", "agents", "set", "till", "--workspace", h.workspace+"-2")
				}
			}
			h.expectViews()

			node := h.serve()
			c.start(node)
			c.more(20)
			if said := h.run("", "project", "--rebuild"); !strings.Contains(said, "The projection shows all") {
				t.Errorf("the rebuild said %s", said)
			}
			c.finish()
			eventually(t, "the node has projected everything", func() bool { return node.healthy() && node.metric(c.key, "writ_projector_lag_events") == 0 })
			c.expectLedger(h, 5)
			h.expectViews()
		})
	}
}
