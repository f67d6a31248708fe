// Package tracetest is an OTLP receiver on loopback, for tests.
package tracetest

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	common "go.opentelemetry.io/proto/otlp/common/v1"
	otlp "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
)

// A caller's span, and its traceparent.
const (
	TraceID     = "0af7651916cd43dd8448eb211c80319c"
	SpanID      = "b7ad6b7169203331"
	Traceparent = "00-" + TraceID + "-" + SpanID + "-01"
)

// A Receiver takes http/protobuf and grpc at one address.
type Receiver struct {
	collector.UnimplementedTraceServiceServer
	URL string

	mu     sync.Mutex
	spans  []Span
	header http.Header
}

// A Span is one that was received, with its own attributes and its resource's as text.
type Span struct {
	*otlp.Span
	Has, Resource map[string]string
}

// Start returns a receiver that stops with the test.
func Start(t testing.TB) *Receiver {
	r, rpc := new(Receiver), grpc.NewServer()
	collector.RegisterTraceServiceServer(rpc, r)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.mu.Lock()
		r.header = request.Header.Clone()
		r.mu.Unlock()
		if strings.HasPrefix(request.Header.Get("Content-Type"), "application/grpc") {
			rpc.ServeHTTP(w, request)
			return
		}
		var sent collector.ExportTraceServiceRequest
		if body, err := io.ReadAll(request.Body); err != nil || request.URL.Path != "/v1/traces" || proto.Unmarshal(body, &sent) != nil {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		_, _ = r.Export(request.Context(), &sent)
	}))
	server.Config.Protocols = new(http.Protocols)
	server.Config.Protocols.SetHTTP1(true)
	server.Config.Protocols.SetUnencryptedHTTP2(true)
	server.Start()
	t.Cleanup(server.Close)
	r.URL = server.URL
	return r
}

// Export implements collector.TraceServiceServer.
func (r *Receiver) Export(_ context.Context, sent *collector.ExportTraceServiceRequest) (*collector.ExportTraceServiceResponse, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, resource := range sent.GetResourceSpans() {
		for _, scope := range resource.GetScopeSpans() {
			for _, span := range scope.GetSpans() {
				r.spans = append(r.spans, Span{span, texts(span.GetAttributes()), texts(resource.GetResource().GetAttributes())})
			}
		}
	}
	return new(collector.ExportTraceServiceResponse), nil
}

func texts(attributes []*common.KeyValue) map[string]string {
	all := map[string]string{}
	for _, a := range attributes {
		all[a.GetKey()] = a.GetValue().GetStringValue()
	}
	return all
}

// Header returns that of the last request, or nil if there has been none.
func (r *Receiver) Header() http.Header {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.header
}

// Take returns the spans that have come since it was last called.
func (r *Receiver) Take() (spans []Span) {
	r.mu.Lock()
	defer r.mu.Unlock()
	spans, r.spans = r.spans, nil
	return spans
}

// Await takes spans until one has that name or, given none, until there are some.
func (r *Receiver) Await(t testing.TB, name string) (spans []Span) {
	t.Helper()
	for until := time.Now().Add(30 * time.Second); len(spans) == 0 || name != "" && !slices.Contains(Names(spans), name); spans = append(spans, r.Take()...) {
		if time.Now().After(until) {
			t.Fatalf("there is no %s among %s", name, Names(spans))
		}
		time.Sleep(5 * time.Millisecond)
	}
	return spans
}

// Names returns those of spans, in their order.
func Names(spans []Span) (names []string) {
	for _, span := range spans {
		names = append(names, span.GetName())
	}
	return names
}
