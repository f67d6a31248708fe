//go:build stack

package main

import (
	"encoding/hex"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/internal/tracetest"
)

func TestATraceIsJoinedThroughForwardingAndTheIntake(t *testing.T) {
	t.Parallel()
	const call = `{"agent":"maker","tool":"Read","model":"m1","task_id":"t1","branch_id":"b1","tenant":"acme","arguments":{"path":"/secret/a"}}`
	receiver, kafka := tracetest.Start(t), sharedKafka(t)
	h, file := newHost(t, kafka), filepath.Join(t.TempDir(), "team.yaml")
	text, err := os.ReadFile("../../internal/trace/testdata/team.yaml")
	must(t, err)
	must(t, os.WriteFile(file, text, 0o600))
	h.run("", "charter", "seal", file)
	h.run("", "ratify", file, "--yes")
	key := strings.TrimSpace(h.run("", "keys", "create", "--role", "admin"))
	expect := func(traceID string) {
		t.Helper()
		for _, s := range receiver.Await(t, "permit.issue") {
			if got := hex.EncodeToString(s.TraceId); got != traceID {
				t.Errorf("%s is in the trace %s, not in %s", s.Name, got, traceID)
			}
		}
	}
	send := func(to *peer, traceID string) {
		t.Helper()
		client := host{t: t, workspace: h.workspace, env: []string{"WRIT_SERVER=" + to.url, "WRIT_API_KEY=" + key, "TRACEPARENT=00-" + traceID + "-" + tracetest.SpanID + "-01"}}
		client.run(call, "decide")
		expect(traceID)
	}

	writer := h.with("OTEL_EXPORTER_OTLP_ENDPOINT="+receiver.URL, "OTEL_BSP_SCHEDULE_DELAY=10").serve()
	eventually(t, "the intake", writer.healthy)
	send(writer, strings.Repeat("1", 32))

	producer := exec.Command("kcat", "-P", "-b", strings.TrimPrefix(kafka, "WRIT_KAFKA="), "-t", "writ.actions."+h.workspace, "-H", "traceparent="+tracetest.Traceparent)
	producer.Stdin = strings.NewReader(call)
	must(t, producer.Run())
	expect(tracetest.TraceID)

	send(h.another().serve("--workspace", h.workspace), strings.Repeat("2", 32)) // it has no exporter, so the spans are the writer's
}
