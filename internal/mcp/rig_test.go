package mcp_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/writ-ledger/writ/internal/cli"
	"github.com/writ-ledger/writ/internal/folder"
	"github.com/writ-ledger/writ/internal/node"
	"github.com/writ-ledger/writ/internal/value"
)

const patience = 30 * time.Second

// The test binary is also Writ, under that name, and the servers that the tests start.
func TestMain(m *testing.M) {
	switch {
	case filepath.Base(os.Args[0]) == "writ":
		os.Exit(cli.Run(context.Background(), os.Args[1:], cli.Env{Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, Getenv: os.Getenv}))
	case len(os.Args) > 2 && os.Args[1] == "puppet":
		puppet(os.Args[2], os.Args[3:])
	case len(os.Args) > 1 && os.Args[1] == "shop":
		serveShop()
	default:
		m.Run()
	}
}

// puppet joins its standard input and output to a test, which plays the server, and sees it die
// when the connection ends. A stubborn one needs SIGKILL, and so does its child.
func puppet(address string, traits []string) {
	conn := must(net.Dial("tcp", address))
	fmt.Fprintf(conn, "%q\n", os.Environ())
	if len(traits) > 0 {
		signal.Ignore(syscall.SIGTERM)
		if traits[0] == "stubborn" {
			child := exec.Command(os.Args[0], "puppet", address, "child")
			child.Stdout = os.Stdout
			must(0, child.Start())
		}
	}
	go func() {
		if len(traits) > 0 && traits[0] == "deaf" {
			return
		}
		if _, _ = io.Copy(conn, os.Stdin); len(traits) == 0 {
			syscall.Exit(0)
		}
	}()
	_, _ = io.Copy(os.Stdout, conn)
	os.Exit(3)
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

const (
	refund = `{"name":"refund","inputSchema":{"type":"object","properties":{"amount":{"type":"number"}}}}`
	rules  = `id: refunds
rules:
  - {id: cap, type: argument, tool: refund, decision: block, reason: Refunds stay small., conditions: {field: amount, operator: ">", value: 1000}}
  - {id: ask, type: argument, tool: refund, decision: escalate, conditions: {field: amount, operator: ">", value: 100}}
`
	done = `{"content":[{"type":"text","text":"done"}]}`
)

// A rig is a workspace with those rules, and what its gateways have logged.
type rig struct {
	*testing.T
	data string
	env  map[string]string // of a gateway

	mu     sync.Mutex
	logged strings.Builder
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{T: t, data: t.TempDir()}
	r.env = map[string]string{"WRIT_DATA": r.data, "WRIT_LISTEN": "for serve only"}
	r.writ("tools", "register", r.file("tools.json", refund))
	r.writ("ratify", r.file("refunds.yaml", rules), "--yes")
	return r
}

func (r *rig) file(name, content string) string {
	path := filepath.Join(r.TempDir(), name)
	must(0, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func (r *rig) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.logged.Write(p)
}

func (r *rig) log() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.logged.String()
}

func (r *rig) writ(args ...string) string {
	r.Helper()
	var out strings.Builder
	if cli.Run(context.Background(), append(args, "--data", r.data), cli.Env{Stdout: &out, Stderr: &out, Getenv: func(string) string { return "" }}) != 0 {
		r.Fatalf("writ %s: %s", args, &out)
	}
	return out.String()
}

// await returns the last group of the pattern, once that matches.
func (r *rig) await(pattern string, in func() string) string {
	r.Helper()
	for until := time.Now().Add(patience); time.Now().Before(until); time.Sleep(10 * time.Millisecond) {
		if found := regexp.MustCompile(pattern).FindStringSubmatch(in()); found != nil {
			return found[len(found)-1]
		}
	}
	r.Fatalf("%s never came in:\n%s\nThe log:\n%s", pattern, in(), r.log())
	return ""
}

func (r *rig) holds(text string, parts ...string) {
	r.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			r.Fatalf("there is no %s in:\n%.2000s\nThe log:\n%s", part, text, r.log())
		}
	}
}

func (r *rig) query(sql string) string { return field(r.writ("query", "--json", sql), "rows") }

// sealed checks each decision and its outcome, as in "allow:ok block:".
func (r *rig) sealed(want string) {
	r.Helper()
	rows := r.query("SELECT d.decision || ':' || coalesce(o.status, '') FROM decisions d LEFT JOIN outcomes o USING (decision_id) ORDER BY d.seq")
	if got := strings.NewReplacer("[", "", "]", "", `"`, "", ",", " ").Replace(rows); got != want {
		r.Errorf("the ledger has %q, not %q\n%s", got, want, r.log())
	}
}

// resolve waits for an escalation to be pending.
func (r *rig) resolve(how string) {
	r.Helper()
	id := r.await(`"escalation_id":"(\w+)"`, func() string { return r.writ("escalations", "list", "--json") })
	r.writ("escalations", how, id, "--reason", "I looked.")
}

// through has gateways call a server with an agent's key. Each request to it passes meddle.
func (r *rig) through(meddle func(w http.ResponseWriter, request *http.Request, writ http.Handler)) *httptest.Server {
	key := field(r.writ("keys", "create", "--role", "agent", "--agent", "desk", "--json"), "key")
	n := node.New(node.Config{Folder: folder.Folder{Path: r.data}, Clock: time.Now, Logger: slog.New(slog.DiscardHandler), Announce: func(string) {}})
	listener, served := must(net.Listen("tcp", "127.0.0.1:0")), make(chan error)
	ctx, stop := context.WithCancel(context.Background()) // it outlasts the gateways, which have outcomes to send
	go func() { served <- n.Serve(ctx, listener, "test") }()
	writ := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: listener.Addr().String()})
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) { meddle(w, request, writ) }))
	r.Cleanup(func() { front.Close(); stop(); _, _ = <-served, n.Close() })
	r.env = map[string]string{"WRIT_SERVER": front.URL, "WRIT_API_KEY": key}
	return front
}

// field returns what is at the path: a string's content, and anything else as JSON.
func field(document string, path ...string) string {
	at := new(must(value.Parse([]byte(document), 64)))
	for _, key := range path {
		if at = at.Get(key); at == nil {
			return ""
		}
	}
	if at.Is(value.String) {
		return at.Text
	}
	return string(at.AppendJSON(nil))
}

// A wire is one end of a conversation in lines.
type wire struct {
	*rig
	conn  net.Conn
	lines *bufio.Reader
}

func (w *wire) say(line string) { _, _ = io.WriteString(w.conn, line+"\n") } // hear shows a loss

func (w *wire) hear(parts ...string) string {
	w.Helper()
	_ = w.conn.SetReadDeadline(time.Now().Add(patience))
	line, err := w.lines.ReadString('\n')
	if err != nil {
		w.Fatalf("waiting for %s: %v\n%s", parts, err, w.log())
	}
	w.holds(line, parts...)
	return line
}

func (w *wire) ask(id any, method, params string) {
	w.say(fmt.Sprintf(`{"jsonrpc":"2.0","id":%#v,"method":%q,"params":%s}`, id, method, params))
}

func (w *wire) notify(method, params string) {
	w.say(fmt.Sprintf(`{"jsonrpc":"2.0","method":%q,"params":%s}`, method, params))
}

func (w *wire) refund(id, amount int) {
	w.ask(id, "tools/call", fmt.Sprintf(`{"name":"refund","arguments":{"amount":%d}}`, amount))
}

func (w *wire) answer(request, result string) {
	w.say(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":%s}`, field(request, "id"), result))
}

func (w *wire) dies() {
	w.Helper()
	_ = w.conn.SetReadDeadline(time.Now().Add(patience))
	if _, err := io.Copy(io.Discard, w.lines); os.IsTimeout(err) {
		w.Fatal("a process was left behind")
	}
}

// A stage is where puppets turn up.
type stage struct {
	*rig
	listener *net.TCPListener
}

func (r *rig) stage() stage {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	r.Cleanup(func() { _ = listener.Close() })
	return stage{r, listener.(*net.TCPListener)}
}

func (s stage) command(traits ...string) []string {
	return append([]string{"--", os.Args[0], "puppet", s.listener.Addr().String()}, traits...)
}

func (s stage) next() (server *wire, environment string) {
	_ = s.listener.SetDeadline(time.Now().Add(patience))
	conn := must(s.listener.Accept())
	s.Cleanup(func() { _ = conn.Close() })
	server = &wire{s.rig, conn, bufio.NewReader(conn)}
	return server, server.hear()
}

// A gateway is a run of writ mcp, with the client's end of it.
type gateway struct {
	wire
	interrupt func()
	status    func() int // waits for it
}

func (r *rig) start(args ...string) *gateway {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	ours := must(net.Dial("tcp", listener.Addr().String()))
	theirs, exited := must(listener.Accept()), make(chan int, 1)
	ctx, interrupt := context.WithCancel(context.Background())
	go func() {
		defer theirs.Close()
		exited <- cli.Run(ctx, append([]string{"mcp", "--agent", "desk"}, args...), cli.Env{Stdin: theirs, Stdout: theirs, Stderr: r, Getenv: func(name string) string { return r.env[name] }})
	}()
	g := &gateway{wire{r, ours, bufio.NewReader(ours)}, interrupt, sync.OnceValue(func() int {
		select {
		case status := <-exited:
			return status
		case <-time.After(patience):
			r.Error("the gateway did not exit")
			return -1
		}
	})}
	r.Cleanup(func() { interrupt(); g.status(); _ = ours.Close() })
	return g
}

// leave ends the gateway's input.
func (g *gateway) leave() {
	g.Helper()
	_ = g.conn.(*net.TCPConn).CloseWrite()
	if status := g.status(); status != 0 {
		g.Errorf("exit status %d\n%s", status, g.log())
	}
}

func (r *rig) between(flags ...string) (client *gateway, server *wire) {
	s := r.stage()
	client = r.start(append(flags, s.command()...)...)
	server, _ = s.next()
	return client, server
}

// nothingPassed checks that the server's next message is one sent now.
func (g *gateway) nothingPassed(server *wire) {
	g.Helper()
	g.ask("marker", "ping", "{}")
	server.answer(server.hear(`"ping"`), "{}")
	g.hear(`"id":"marker"`)
}

func (r *rig) listen(args ...string) (g *gateway, address string) {
	g = r.start(append([]string{"--listen", "0"}, args...)...)
	return g, r.await(`url=(http://127\.0\.0\.1:\d+/mcp)`, r.log)
}
