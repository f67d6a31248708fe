package mcp_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/mcp"
)

// shop is a server of the SDK's, which checks the headers of each revision.
func shop() *sdk.Server {
	server := sdk.NewServer(&sdk.Implementation{Name: "shop"}, &sdk.ServerOptions{PageSize: 1})
	add := func(name, schema string, do func(context.Context, *sdk.CallToolRequest) error) {
		server.AddTool(&sdk.Tool{Name: name, InputSchema: jsontext.Value(schema)}, func(ctx context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: string(r.Params.Arguments)}}}, do(ctx, r)
		})
	}
	add("refund", `{"type":"object","properties":{"amount":{"type":"number"},"till":{"type":"string","x-mcp-header":"Till"}}}`, func(ctx context.Context, r *sdk.CallToolRequest) error {
		return r.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{ProgressToken: r.Params.GetProgressToken(), Progress: 1})
	})
	add("grow", `{"type":"object"}`, func(context.Context, *sdk.CallToolRequest) error {
		add("sprout", `{"type":"object"}`, nil)
		return nil
	})
	return server
}

func serveShop() { _ = shop().Run(context.Background(), &sdk.StdioTransport{}) }

func TestEachRevisionWorksOnEachPairOfTransports(t *testing.T) {
	for _, revision := range []string{"2025-06-18", "2025-11-25", "2026-07-28"} {
		for _, sides := range []string{"stdio to stdio", "stdio to http", "http to stdio", "http to http"} {
			t.Run(revision+" "+sides, func(t *testing.T) { converse(newRig(t), revision, sides) })
		}
	}
}

func converse(r *rig, revision, sides string) {
	args := []string{"--", os.Args[0], "shop"}
	if strings.HasSuffix(sides, "http") {
		server := shop()
		handler := sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, &sdk.StreamableHTTPOptions{Stateless: revision == "2026-07-28"})
		remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if request.Header.Get("Authorization") != "Bearer hunter2" || request.URL.RawQuery != "a=b" || request.Header.Get("Mcp-Session-Id") != "" && request.Header.Get("Mcp-Protocol-Version") != revision {
				r.Errorf("%s %s came with %v", request.Method, request.URL, request.Header)
			}
			handler.ServeHTTP(w, request)
		}))
		r.Cleanup(remote.Close)
		r.env["TOKEN"], args = "hunter2", []string{"--url", remote.URL + "/?a=b", "--header", "Authorization: Bearer ${TOKEN}"}
	}
	var g *gateway
	var transport sdk.Transport
	if strings.HasPrefix(sides, "http") {
		var address string
		g, address = r.listen(args...)
		transport = &sdk.StreamableClientTransport{Endpoint: address}
	} else {
		g = r.start(args...)
		transport = &sdk.IOTransport{Reader: g.conn, Writer: g.conn}
	}
	ctx, cancel := context.WithTimeout(r.Context(), patience)
	defer cancel()
	session := must(sdk.NewClient(&sdk.Implementation{Name: "test"}, &sdk.ClientOptions{
		ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) { fmt.Fprintln(r, "the list changed") },
		ProgressNotificationHandler: func(_ context.Context, p *sdk.ProgressNotificationClientRequest) {
			fmt.Fprintln(r, "progress of", p.Params.ProgressToken)
		},
	}).Connect(ctx, transport, &sdk.ClientSessionOptions{ProtocolVersion: revision}))
	r.holds(session.InitializeResult().ProtocolVersion, revision)
	for _, err := range session.Tools(ctx, nil) {
		must(0, err)
	}
	call := func(name, arguments string) string {
		result, err := session.CallTool(ctx, &sdk.CallToolParams{Meta: sdk.Meta{"progressToken": "mine"}, Name: name, Arguments: jsontext.Value(arguments)})
		if err != nil {
			r.Fatalf("%v\n%s", err, r.log())
		}
		return fmt.Sprint(result.IsError, " ", result.Content[0].(*sdk.TextContent).Text)
	}
	r.holds(call("refund", `{"amount":5,"till":"Süd"}`), `false {"amount":5,"till":"Süd"}`)
	r.await("progress of mine", r.log)
	r.holds(call("refund", `{"amount":5000}`), "true ", "Refunds stay small.")
	r.await("the list changed", func() string { // the stream for that may open late
		if !strings.Contains(r.log(), "the list changed") {
			call("grow", "{}")
		}
		return r.log()
	})
	r.await("sprout", r.tools)
	_ = session.Close()
	g.interrupt()
	g.status()
	r.holds(r.query("SELECT count(*), count(DISTINCT session_id) FROM decisions WHERE went_ahead = (decision_id IN (SELECT decision_id FROM outcomes WHERE status = 'ok')) AND action_type = 'refund'"), "[[2,1]]")
}

func TestARemoteThatFailsGivesAClearErrorAndShowsNoSecret(t *testing.T) {
	reply := func(status int, kind, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", kind)
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body)
		}
	}
	for want, handler := range map[string]http.HandlerFunc{
		"--header":                  reply(http.StatusUnauthorized, "text/plain", ""),
		"redirect":                  reply(http.StatusTemporaryRedirect, "text/plain", ""),
		"Bad Gateway":               reply(http.StatusBadGateway, "text/html", ""),
		"unsupported content type":  reply(http.StatusOK, "text/html", "<html>"),
		"failed to decode response": reply(http.StatusOK, "application/json", "<html>"),
		"failed to decode event":    reply(http.StatusOK, "text/event-stream", "data: rubbish\n\n"),
		"without response":          reply(http.StatusOK, "text/event-stream", ""),
		"too large":                 reply(http.StatusOK, "application/json", strings.Repeat(" ", limit.MCPMessageMaxBytes+1)),
		"EOF":                       func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"did not answer": func(_ http.ResponseWriter, request *http.Request) {
			_, _ = io.Copy(io.Discard, request.Body)
			<-request.Context().Done()
		},
	} {
		t.Run(want, func(t *testing.T) {
			r, remote, timeout := newRig(t), httptest.NewServer(handler), "1m"
			t.Cleanup(remote.Close)
			if want == "did not answer" {
				timeout = "200ms"
			}
			client := r.start("--url", strings.Replace(remote.URL, "//", "//hunter2:hunter2@", 1)+"/hunter2?key=hunter2", "--header", "X-Key: hunter2", "--timeout", timeout)
			client.refund(1, 5)
			said := client.hear(`"id":1,"error"`, "MCP server", want)
			client.interrupt()
			if client.status(); strings.Contains(said+r.log(), "hunter2") {
				t.Errorf("a secret is in %s%s", said, r.log())
			}
			r.sealed("allow:unknown")
		})
	}
}

const (
	initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{}}`
	modern     = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","progressToken":1}`
)

// fetch sends a request, with headers as names and values in turn. The reply comes later.
func fetch(ctx context.Context, method, address, body string, headers ...string) func() string {
	request := must(http.NewRequestWithContext(ctx, method, address, strings.NewReader(body)))
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	reply := make(chan string, 1)
	go func() {
		response, err := (&http.Client{Timeout: patience}).Do(request)
		if err != nil {
			reply <- err.Error()
			return
		}
		defer response.Body.Close()
		data, _ := io.ReadAll(response.Body)
		reply <- fmt.Sprintf("%s session=%s %s", response.Status, response.Header.Get("Mcp-Session-Id"), data)
	}()
	return func() string { return <-reply }
}

func (r *rig) post(address, body string, headers ...string) func() string {
	return fetch(r.Context(), http.MethodPost, address, body, headers...)
}

func TestAListenerIsNoOpenDoor(t *testing.T) {
	r := newRig(t)
	_, address := r.listen(r.stage().command()...)
	r.holds(r.post(address, initialize, "Origin", "https://elsewhere.example")(), "403", "origin")
	r.holds(r.post(address, initialize, "Origin", "null")(), "403", "origin")
	r.holds(r.post(address, initialize, "Host", "rebound.example", "Origin", "http://rebound.example")(), "403", "Host")
	r.holds(r.post(address, initialize, "Content-Type", "text/plain")(), "415")
	r.holds(r.post(address, initialize, "Mcp-Session-Id", "guessed")(), "404")
	r.holds(r.post(address, "["+initialize+"]")(), "400", "batch")
	r.holds(r.post(address, `{"jsonrpc":"2.0","id":1,"method":"ping"}`)(), "400", "begin with initialize")
	r.holds(r.post(address, strings.Repeat(" ", limit.MCPMessageMaxBytes+1))(), "413", "limit of 32 MiB")
	r.holds(fetch(t.Context(), http.MethodGet, address, "")(), "405")

	err := mcp.ServeHTTP(t.Context(), mcp.Config{}, public{}, "")
	r.holds(fmt.Sprint(err), "WRIT_MCP_TOKEN")
}

// public claims to listen on every address.
type public struct{ net.Listener }

func (public) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4zero, Port: 7434} }

func TestSessionsNeedTheTokenAndAreBounded(t *testing.T) {
	r := newRig(t)
	remote := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if w.Header().Set("Content-Type", "application/json"); request.Header.Get("Authorization") != "" {
			t.Error("the server got the gateway's token")
		}
		_, _ = io.WriteString(w, `{"jsonrpc":"2.0","id":1,"result":{}}`)
	}))
	t.Cleanup(remote.Close)
	r.env["WRIT_MCP_TOKEN"] = "sesame"
	_, address := r.listen("--url", remote.URL)
	r.holds(r.post(address, initialize)(), "401")
	r.holds(r.post(address, initialize, "Authorization", "Bearer barley")(), "401")
	open, key := func() string { return r.post(address, initialize, "Authorization", "Bearer sesame")() }, ""
	for range limit.MCPSessionsMaxCount {
		key = r.await(`200 OK session=(\w+)`, open)
	}
	r.holds(open(), "503", "limit of 64 sessions")
	r.holds(fetch(t.Context(), http.MethodDelete, address, "", "Authorization", "Bearer sesame", "Mcp-Session-Id", key)(), "204")
	r.holds(open(), "200 OK")
}

func TestEachSessionHasItsOwnServerAndApprovals(t *testing.T) {
	r := newRig(t)
	s := r.stage()
	g, address := r.listen(s.command()...)
	open := func() (*wire, string) {
		reply := r.post(address, initialize)
		server, _ := s.next()
		server.answer(server.hear("initialize"), "{}")
		return server, r.await(`session=(\w+)`, reply)
	}
	first, one := open()
	second, two := open()
	const call = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"refund","arguments":{"amount":500}}}`
	r.holds(r.post(address, call, "Mcp-Session-Id", one)(), "must approve")
	r.resolve("approve")
	r.holds(r.post(address, call, "Mcp-Session-Id", two)(), "must approve")

	second.notify("notifications/early", "{}") // before there is a stream for it
	standing := fetch(t.Context(), http.MethodGet, address, "", "Mcp-Session-Id", two)
	reply := r.post(address, call, "Mcp-Session-Id", one)
	first.hear(`"amount":500`)
	first.say("rubbish")
	r.holds(reply(), `"id":1,"error"`, "rubbish")
	first.dies()
	r.await("404", func() string { return r.post(address, call, "Mcp-Session-Id", one)() })
	g.interrupt()
	second.dies()
	r.holds(standing(), "notifications/early")
}

func TestClientsWithoutASessionShareAServerAndNothingElse(t *testing.T) {
	r := newRig(t)
	s := r.stage()
	g, address := r.listen(s.command()...)
	call := func(name string) string {
		return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + name + `",` + modern + `}}`
	}
	ctx, hangUp := context.WithCancel(t.Context())
	defer hangUp()
	first := r.post(address, call("first"))
	server, _ := s.next()
	one := server.hear("first")
	second := r.post(address, call("second"))
	two := server.hear("second")
	fetch(ctx, http.MethodPost, address, call("third"))
	three := server.hear("third")
	hangUp()
	server.hear("cancelled", `"requestId":`+field(three, "id"))

	server.notify("notifications/message", `{"data":"whose"}`)
	server.notify("notifications/progress", `{"progress":22,"progressToken":`+field(two, "params", "_meta", "progressToken")+`}`)
	server.answer(two, `{"is":"second"}`)
	server.answer(one, `{"is":"first"}`)
	if got := first(); !strings.HasSuffix(got, ` {"jsonrpc":"2.0","id":1,"result":{"is":"first"}}`) {
		t.Errorf("the first client got %s", got)
	}
	r.holds(second(), `"progress":22`, `"progressToken":1`, `"id":1,"result":{"is":"second"}`)
	g.interrupt()
	g.status()
	r.sealed("allow:ok allow:ok allow:cancelled")
}
