//go:build stack

package main

import (
	"net/http"
	"strings"
	"testing"
)

func TestANodeWithoutAProjectorReadsWhatAnotherProcessProjects(t *testing.T) {
	t.Parallel()
	h := newHost(t, sharedKafka(t), sharedClickHouse(t))
	key := h.limit(1)
	node := h.serve("--no-projector")
	if status, reply := node.send(t.Context(), "/v1/enforce/intercept", key, `{"agent":"ann","tool":"refund"}`); status != http.StatusOK {
		t.Fatalf("the call got %d: %s", status, reply)
	}
	eventually(t, "the node says that nothing is projected", func() bool {
		_, reply := node.readiness()
		return strings.Contains(reply, `"degraded":["projection"]`) && node.metric(key, "writ_projector_lag_events") > 0
	})

	project := h.another().command("project")
	must(t, project.Start())
	t.Cleanup(func() { _, _ = project.Process.Kill(), project.Wait() })
	if status, reply := node.send(t.Context(), "/v1/enforce/decisions", key, ""); status != http.StatusOK || !strings.Contains(reply, `"ann"`) {
		t.Errorf("the list of decisions is %d: %s", status, reply)
	}
	eventually(t, "the node is healthy", node.healthy)
	if rows := h.run("", "query", "-- a comment is no flag\nSELECT agent_id FROM decisions"); !strings.Contains(rows, "ann") {
		t.Errorf("the query gave %s", rows)
	}
	newHost(t).refuses("needs --clickhouse", "serve", "--no-projector")
}
