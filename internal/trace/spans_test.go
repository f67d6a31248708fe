package trace_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/internal/servetest"
	"github.com/writ-ledger/writ/internal/tracetest"
)

const (
	gates   = "policy.resolve gate.evaluate(registry.lookup) gate.evaluate(registry.lookup) sod.check"
	allowed = "governance.operation(charter.evaluate(" + gates + ") evidence.emit permit.issue)"
)

func inSession(spans string) string { return "governance.session(" + spans + ")" }

func TestEverySpanHasItsMoment(t *testing.T) {
	t.Setenv("OTEL_BSP_SCHEDULE_DELAY", "10")
	r := newRig(t)
	server := servetest.Start(t, "WRIT_DATA="+r.env["WRIT_DATA"], "OTEL_EXPORTER_OTLP_ENDPOINT="+r.URL, "TRACEPARENT=00-"+strings.Repeat("1", 32)+"-"+tracetest.SpanID+"-01")
	admin := strings.TrimSpace(r.writ(0, "", "keys", "create", "--role", "admin", "--json"))
	report := func(answer, status string) {
		r.post(server.URL+"/v1/enforce/decisions/"+r.field(answer, "decision_id")+"/outcome", r.field(admin, "key"), `{"status":"`+status+`"}`)
	}
	r.writ(0, "", "ratify", r.charter(), "--yes")
	r.expect("charter.load")

	first := r.decide(callOf("Read", "/secret/a", `,"flow_id":"f1","adapter_mode":"boundary"`))
	r.expect(inSession("governance.flow(" + allowed + ")"))
	r.writ(-1, "", "certificates", "mint", "t1")
	r.expect("certificate.state(evidence.verify(gate.evaluate sod.check))")
	report(first, "ok")
	report(first, "ok")
	r.expect("permit.consume(evidence.emit)")

	outside := callOf("Read", "/other/secret", "")
	asked := r.decide(outside)
	r.expect(inSession("governance.operation(charter.evaluate(" + gates + ") evidence.emit)"))
	r.writ(0, "", "escalations", "approve", r.field(asked, "escalation_id"), "--reason", "A secret.")
	approved := r.decide(outside)
	r.expect(inSession("governance.operation(charter.evaluate(" + gates + " gate.justify) evidence.emit permit.issue)"))
	report(approved, "cancelled")
	r.expect("permit.revoke(evidence.emit)")

	shell := callOf("Bash", "/secret/a", "")
	r.decide(shell)
	r.expect(inSession("governance.operation(charter.evaluate(policy.resolve gate.evaluate(registry.lookup) sod.check" + strings.Repeat(" charter.violation", 3) + ") evidence.emit)"))
	open := func() string {
		id := r.field(r.writ(0, "", "break-glass", "request", "--agent", "maker", "--task", "t1", "--reason", "A secret.", "--json"), "id")
		r.expect("breakglass.notify")
		r.writ(0, "", "break-glass", "open", id, "--reason", "A secret.")
		return id
	}
	grant := open()
	r.expect("breakglass.open(breakglass.notify)")
	lent := r.decide(shell)
	r.expect(inSession("governance.operation(charter.evaluate(policy.resolve gate.evaluate(registry.lookup gate.bypass) sod.check) evidence.emit permit.issue)"))
	report(lent, "ok")
	r.expect("permit.consume(evidence.emit)")
	r.writ(0, "", "break-glass", "close", grant)
	r.expect("breakglass.close(permit.revoke breakglass.notify)")

	minted := r.writ(0, "", "certificates", "mint", "t1", "--json")
	r.expect("certificate.state(evidence.verify(gate.evaluate sod.check) certificate.mint(evidence.emit))")
	r.writ(0, "", "certificates", "show", r.field(minted, "certificate_id"))
	r.expect("certificate.verify")

	r.writ(0, "", "apply", filepath.Dir(r.charter("30m", "1s")), "--yes")
	r.expect("charter.load")
	open()
	r.seen = append(r.seen, r.Await(t, "breakglass.expire")...)
	r.expectAllThatIsRequired()
}

// expectAllThatIsRequired also looks for what no span may hold.
func (r *rig) expectAllThatIsRequired() {
	met := tracetest.Names(r.seen)
	for _, s := range r.seen {
		for name := range s.Has {
			met = append(met, name)
		}
		if strings.Contains(s.String(), "secret") || s.Has["charter_id"] != "team" || s.Has["policy_release"] != "r1" || !strings.HasPrefix(s.Has["charter_hash"], "sha256:") {
			r.Errorf("a span is %v", s)
		}
	}
	text, err := os.ReadFile("testdata/team.yaml")
	r.must(err)
	for _, list := range regexp.MustCompile(`(?:stamp|require_spans): \[([^]]+)`).FindAllStringSubmatch(string(text), -1) {
		for name := range strings.FieldsSeq(strings.ReplaceAll(list[1], ",", "")) {
			if !slices.Contains(met, name) {
				r.Errorf("there was no %s", name)
			}
		}
	}
}

func TestWhatSealsNothingUnderACharterHasNoSpan(t *testing.T) {
	r := newRig(t)
	file, call := r.charter(), callOf("Read", "/secret/a", `,"request_id":"r1"`)
	r.writ(0, "", "ratify", file, "--yes")
	r.decide(call)
	r.expect("charter.load " + inSession(allowed))

	r.field(r.decide(call), "decision_id")
	r.writ(0, "", "ratify", file, "--yes")
	r.writ(0, callOf("Read", "/secret/b", ""), "preflight", "-")
	r.writ(0, "", "backtest", r.charter("r1", "r2"))
	r.writ(0, `{"time":"2026-01-01",`+callOf("Read", "/secret/c", "")[1:], "import", "-")
	r.field(r.decide(`{"agent":"stranger","tool":"Read"}`), "decision_id")
	r.must(os.RemoveAll(filepath.Join(r.env["WRIT_DATA"], "workspaces/default/cache"))) // so the ledger is folded again
	r.writ(0, "", "policies")
	r.expect("")
}

func TestTheHookAndACommandWithAServerJoinTheirCallersTrace(t *testing.T) {
	t.Setenv("OTEL_BSP_SCHEDULE_DELAY", "10")
	r := newRig(t)
	r.writ(0, "", "hook", "install", "--agent", "maker", "--model", "m1", "--task-id", "t1", "--branch-id", "b1", "--tenant", "acme")
	r.writ(0, "", "ratify", r.charter(), "--yes")
	r.writ(0, `{"hook_event_name":"PreToolUse","session_id":"s1","cwd":"/secret","tool_name":"Read","tool_input":{"file_path":"/secret/a"}}`, "hook", "run")
	r.expect("charter.load " + inSession(allowed))

	server := servetest.Start(t, "WRIT_DATA="+r.env["WRIT_DATA"], "OTEL_EXPORTER_OTLP_ENDPOINT="+r.URL)
	r.env = map[string]string{"WRIT_SERVER": server.URL, "WRIT_API_KEY": server.Key, "TRACEPARENT": tracetest.Traceparent, "TRACESTATE": "a=b"}
	r.decide(callOf("Read", "/secret/a", ""))
	if r.expect(inSession(allowed)); r.seen[len(r.seen)-1].TraceState != "a=b" {
		t.Error("the tracestate was lost")
	}
}

func TestACommandDecidesWhateverIsWrongWithTracing(t *testing.T) {
	r := newRig(t)
	r.writ(0, "", "ratify", r.charter(), "--yes")
	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	defer down.Close()
	for endpoint, want := range map[string]string{down.URL: "spans were lost", "hunter2": "no spans are sent"} {
		r.env["OTEL_EXPORTER_OTLP_ENDPOINT"] = endpoint
		if got := r.writ(0, callOf("Read", "/secret/a", ""), "decide"); r.field(got, "decision") != "allow" || !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("got %s", got)
		}
	}
	r.env["OTEL_EXPORTER_OTLP_ENDPOINT"] = "hunter2"
	if got := r.writ(2, "", "serve", "--listen", "127.0.0.1:0"); !strings.Contains(got, "OTEL_EXPORTER_OTLP_ENDPOINT must look like") {
		t.Errorf("got %s", got)
	}
}
