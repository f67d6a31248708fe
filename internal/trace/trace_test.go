package trace

import (
	"encoding/hex"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/tracetest"
)

// open returns a tracer under these variables alone, and its log.
func open(t *testing.T, variables ...string) (*Tracer, *strings.Builder) {
	for _, v := range os.Environ() {
		if name, _, _ := strings.Cut(v, "="); strings.HasPrefix(name, "OTEL_") {
			t.Setenv(name, "")
			_ = os.Unsetenv(name)
		}
	}
	for _, v := range variables {
		name, text, _ := strings.Cut(v, "=")
		t.Setenv("OTEL_"+name, text)
	}
	log := new(strings.Builder)
	tracer, err := Open(Config{Getenv: os.Getenv, Logger: slog.New(slog.NewTextHandler(log, nil)), Version: func() string { return "v1" }})
	if err != nil {
		t.Fatal(err)
	}
	return tracer, log
}

var (
	call, _  = events.ParseCall([]byte(`{"agent":"ada","tool":"read","session":"s1","model":"m1","tenant":"acme","url":"secret","resource":"secret","arguments":{"path":"secret"}}`))
	decision = &events.DecisionMade{Decision: events.Allow, WentAhead: true, Annex: events.Annex{Evidence: &events.Evidence{CharterID: "c", Role: "reader", FlowID: "f1", Items: []events.Item{
		{Type: events.GateResult, Gate: "verify_in_registry", Verdict: events.Pass, Why: "secret"}}}}}
)

func moment(parent Parent, spans ...string) Moment {
	charter := Charter{ID: "c", Stamps: []string{"charter_id", "role", "model", "task_id"}, Spans: spans}
	return Moment{charter, parent, time.Now().Add(-time.Second), time.Now().Add(time.Hour)}
}

func decide(t *Tracer, parent Parent, spans ...string) {
	t.Decided(moment(parent, spans...), call, "D1", decision)
}

func TestSettings(t *testing.T) {
	const at, whole = "EXPORTER_OTLP_ENDPOINT=http://c:1/a ", "EXPORTER_OTLP_TRACES_ENDPOINT=https://d/b "
	for variables, want := range map[string]string{
		"": "{ }", "SERVICE_NAME=a EXPORTER_OTLP_PROTOCOL=grpc": "{ }", at + "SDK_DISABLED=TRUE": "{ }", at + "TRACES_EXPORTER=none": "{ }",
		at:                                 "{http/protobuf http://c:1/a/v1/traces}",
		at + whole:                         "{http/protobuf https://d/b}",
		at + "EXPORTER_OTLP_PROTOCOL=grpc": "{grpc http://c:1/a}",
		"TRACES_EXPORTER=otlp":             "{http/protobuf http://localhost:4318/v1/traces}",

		"TRACES_EXPORTER=zipkin":                    "must be otlp or none",
		at + "EXPORTER_OTLP_TRACES_PROTOCOL=smoke":  "OTLP_TRACES_PROTOCOL must be http/protobuf",
		at + "EXPORTER_OTLP_TRACES_ENDPOINT=d:4318": "OTLP_TRACES_ENDPOINT must look like",
		"EXPORTER_OTLP_ENDPOINT=c:4318":             "OTLP_ENDPOINT must look like",
		"EXPORTER_OTLP_ENDPOINT=http://a:b@c":       "cannot hold a password",
	} {
		s, err := readSettings(func(name string) string {
			_, rest, _ := strings.Cut(" "+variables, " "+strings.TrimPrefix(name, "OTEL_")+"=")
			text, _, _ := strings.Cut(rest, " ")
			return text
		})
		if got := fmt.Sprint(s, err); !strings.Contains(got, want) || (err == nil) != (want[0] == '{') || err != nil && s.endpoint != "" {
			t.Errorf("%s gave %s", variables, got)
		}
	}
}

func TestWithNoExporterThereIsNoTracerAndNoCost(t *testing.T) {
	tracer, _ := open(t, "SERVICE_NAME=gate")
	if tracer != nil {
		t.Fatal("there is a tracer")
	}
	ctx, header, m := t.Context(), http.Header{}, moment(Parent{}, "governance.operation")
	if n := testing.AllocsPerRun(100, func() {
		ParentOf(ParentIn(header).Onto(ctx)).Send(header)
		tracer.Decided(m, call, "D1", decision)
		tracer.Close()
	}); n != 0 {
		t.Errorf("a call allocates %v times", n)
	}
}

func TestNothingStartsBeforeTheFirstSpan(t *testing.T) {
	r := tracetest.Start(t)
	tracer, _ := open(t, "EXPORTER_OTLP_ENDPOINT="+r.URL)
	tracer.Close()
	if decide(tracer, Parent{}, "governance.operation"); tracer.provider != nil || r.Header() != nil {
		t.Error("the SDK was started")
	}
}

func TestRequiredSpansArriveStampedInTheCallersTrace(t *testing.T) {
	for _, protocol := range []string{httpProtobuf, grpc} {
		r := tracetest.Start(t)
		tracer, log := open(t, "EXPORTER_OTLP_ENDPOINT="+r.URL, "EXPORTER_OTLP_PROTOCOL="+protocol, "EXPORTER_OTLP_HEADERS=x-key=a%20b", "SERVICE_NAME=gate", "RESOURCE_ATTRIBUTES=zone=1")
		began := time.Now().Add(-time.Second)
		decide(tracer, Parent{tracetest.Traceparent, "a=b"}, "governance.session", "governance.operation", "registry.lookup", "sod.check")
		tracer.Close()
		spans, parent := r.Take(), tracetest.SpanID
		if got := fmt.Sprint(tracetest.Names(spans)); got != "[governance.session governance.operation registry.lookup]" || r.Header().Get("X-Key") != "a b" {
			t.Fatalf("%s: got %s with %v\n%s", protocol, got, r.Header(), log)
		}
		for _, s := range spans {
			if hex.EncodeToString(s.TraceId) != tracetest.TraceID || hex.EncodeToString(s.ParentSpanId) != parent || s.TraceState != "a=b" || s.Resource["service.name"] != "gate" || s.Resource["zone"] != "1" {
				t.Errorf("%s is misplaced: %v", s.Name, s)
			}
			if got := fmt.Sprint(s.Has); !strings.HasPrefix(got, "map[charter_id:c model:m1 role:reader") || strings.Contains(got, "task_id") || strings.Contains(s.String(), "secret") {
				t.Errorf("%s has %s", s.Name, got)
			}
			if from, to := int64(s.StartTimeUnixNano), int64(s.EndTimeUnixNano); from < began.UnixNano() || to < from || to > time.Now().UnixNano() {
				t.Errorf("%s runs from %d to %d", s.Name, from, to)
			}
			parent = hex.EncodeToString(s.SpanId)
		}
	}
}

func TestWithoutAParentACallAndItsOutcomeShareATrace(t *testing.T) {
	r := tracetest.Start(t)
	tracer, _ := open(t, "EXPORTER_OTLP_ENDPOINT="+r.URL)
	decide(tracer, Parent{Traceparent: "00-rubbish"}, "permit.issue")
	for _, id := range []string{"D1", "D2"} {
		tracer.Concluded(moment(Parent{}, "permit.consume"), call, &events.OutcomeRecorded{DecisionID: id, Evidence: decision.Evidence})
	}
	tracer.Close()
	if s := r.Take(); len(s) != 3 || string(s[0].TraceId) != string(s[1].TraceId) || string(s[0].TraceId) == string(s[2].TraceId) || s[0].Resource["service.name"] != "writ" {
		t.Errorf("got %v", s)
	}
}

func TestRarerMoments(t *testing.T) {
	r := tracetest.Start(t)
	tracer, _ := open(t, "EXPORTER_OTLP_ENDPOINT="+r.URL)
	m := moment(Parent{}, "gate.bypass", "gate.justify", "charter.violation", "permit.revoke", "breakglass.notify")
	failed := []events.Item{{Type: events.GateResult, Verdict: events.Fail, Enforcement: "soft"}, {Type: events.GateResult, Verdict: events.Fail, Enforcement: "hard"}}
	byAMandate := &events.DecisionMade{Annex: events.Annex{Evidence: &events.Evidence{CharterID: "c", BreakGlass: "G1"}}}
	byAMandate.Findings = []events.Finding{{PolicyID: "mandate", Decision: events.Block}}

	tracer.Decided(m, call, "D1", byAMandate)
	tracer.Reviewed(m, "t1", failed[:1], nil)
	tracer.Reviewed(m, "t1", failed[:1], &events.CertificateMinted{Justification: "Fine."})
	tracer.Closed(m, "reader", &events.BreakGlassClosed{GrantID: "G2"}, false)
	tracer.Concluded(m, call, &events.OutcomeRecorded{Evidence: &events.Evidence{Items: failed}})
	tracer.Close()
	if got := fmt.Sprint(tracetest.Names(r.Take())); got != "[gate.bypass gate.justify charter.violation]" {
		t.Errorf("got %s", got)
	}
}

func TestTheSamplerHasItsSay(t *testing.T) {
	r := tracetest.Start(t)
	for sampler, parent := range map[string]string{"always_off": tracetest.Traceparent, "parentbased_always_on": strings.TrimSuffix(tracetest.Traceparent, "1") + "0"} {
		tracer, _ := open(t, "EXPORTER_OTLP_ENDPOINT="+r.URL, "TRACES_SAMPLER="+sampler)
		decide(tracer, Parent{Traceparent: parent}, "permit.issue")
		if tracer.Close(); r.Header() != nil {
			t.Errorf("%s let a span through", sampler)
		}
	}
}

func TestABadCollectorCostsLittleAndLeaksNoHeader(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"HTTP status 401": func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, fmt.Sprint(r.Header), http.StatusUnauthorized)
		},
		"in time":      func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body); <-r.Context().Done() },
		"did not take": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	} {
		server := httptest.NewServer(handler)
		tracer, log := open(t, "EXPORTER_OTLP_ENDPOINT="+server.URL, "EXPORTER_OTLP_HEADERS=x-key=hunter2")
		began := time.Now()
		decide(tracer, Parent{}, "permit.issue")
		if tracer.Close(); time.Since(began) > 4*limit.TraceFlushMaxWait {
			t.Errorf("it took %s", time.Since(began))
		}
		if said := log.String(); !strings.Contains(said, want) || strings.Contains(said, "hunter2") {
			t.Errorf("want %s in: %s", want, said)
		}
		server.CloseClientConnections()
		server.Close()
	}
}
