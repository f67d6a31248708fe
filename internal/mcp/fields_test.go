package mcp_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/tracetest"
)

// overhear returns what gateways send to a route of Writ's: the trace headers, and then the body.
func (r *rig) overhear() func(route string) string {
	heard := map[string]chan string{"intercept": make(chan string, 8), "tools": make(chan string, 8), "outcome": make(chan string, 8)}
	r.through(func(w http.ResponseWriter, request *http.Request, writ http.Handler) {
		body := must(io.ReadAll(request.Body))
		request.Body = io.NopCloser(bytes.NewReader(body))
		heard[path.Base(request.URL.Path)] <- request.Header.Get("Traceparent") + " " + request.Header.Get("Tracestate") + " " + string(body)
		writ.ServeHTTP(w, request)
	})
	return func(route string) string { return <-heard[route] }
}

func TestFlagsGiveEveryCharterField(t *testing.T) {
	r := newRig(t)
	heard := r.overhear()
	var flags, want []string
	for _, field := range events.CharterFields {
		flags = append(flags, "--"+strings.NewReplacer("_", "-", "url", "call-url").Replace(field), "my-"+field)
		want = append(want, `"`+field+`":"my-`+field+`"`)
	}
	client, server := r.between(flags...)
	client.refund(1, 5)
	server.answer(server.hear("refund"), done)
	r.holds(heard("intercept"), want...)

	if status := r.start("--model", " ", "--", "true").status(); status != 2 {
		t.Errorf("a blank model gave status %d", status)
	}
	r.holds(r.log(), "--model: model is empty")
}

func TestTheEndpointIsTheServersURLWithoutSecrets(t *testing.T) {
	r := newRig(t)
	heard, remote := r.overhear(), httptest.NewServer(http.NotFoundHandler())
	defer remote.Close()
	address := strings.Replace(remote.URL, "//", "//ann:hunter2@", 1) + "/mcp?key=hunter2#hunter2"
	for want, flags := range map[string][]string{remote.URL + "/mcp": nil, "shop": {"--mcp-endpoint", "shop"}} {
		client := r.start(append(flags, "--url", address)...)
		client.refund(1, 5000)
		client.hear(`"isError":true`)
		r.holds(heard("intercept"), `"mcp_endpoint":"`+want+`"`)
	}
}

func TestAnnotationsAreRegisteredWithTheirTools(t *testing.T) {
	const annotations = `"annotations":{"readOnlyHint":true,"openWorldHint":false}`
	r := newRig(t)
	heard := r.overhear()
	client, server := r.between()
	client.ask(1, "tools/list", "{}")
	server.answer(server.hear(), `{"tools":[{"name":"look","inputSchema":{"type":"object"},`+annotations+`}]}`)
	client.hear("look")
	r.holds(heard("tools"), annotations)
}

func TestACallAndItsOutcomeJoinTheTraceInItsMeta(t *testing.T) {
	r := newRig(t)
	heard := r.overhear()
	client, server := r.between()
	for given, want := range map[string]string{tracetest.Traceparent: tracetest.Traceparent + " a=b {", `no\nheader`: "  {"} {
		client.ask(len(given), "tools/call", `{"name":"refund","arguments":{"amount":5},"_meta":{"traceparent":"`+given+`","tracestate":"a=b"}}`)
		server.answer(server.hear(given), done)
		r.holds(heard("intercept"), want)
		r.holds(heard("outcome"), want)
	}
}
