//go:build stack

package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/writ-ledger/writ/internal/stacktest"
)

// patience bounds every wait. No test asserts how long anything takes.
const patience = 2 * time.Minute

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A host is a data folder, and the variables that its commands run with.
type host struct {
	t               *testing.T
	data, workspace string
	env             []string
}

// newHost has a workspace name and a signing key of its own.
func newHost(t *testing.T, env ...string) host {
	return host{t, t.TempDir(), stacktest.Workspace(), append([]string{"WRIT_SIGNING_KEY=" + filepath.Join(t.TempDir(), "signing.key")}, env...)}
}

// another has the same settings and signing key, and an empty folder.
func (h host) another() host {
	h.data = h.t.TempDir()
	return h
}

func (h host) with(env ...string) host {
	h.env = slices.Concat(h.env, env)
	return h
}

func (h host) command(args ...string) *exec.Cmd {
	cmd := writCommand(h.data, args...)
	cmd.Env = slices.Concat(cmd.Env, []string{"WRIT_WORKSPACE=" + h.workspace}, h.env)
	return cmd
}

func (h host) try(input string, args ...string) (stdout, stderr string, status int) {
	var out, said strings.Builder
	cmd := h.command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &out, &said
	if err := cmd.Start(); err != nil {
		return "", err.Error(), -1
	}
	defer time.AfterFunc(patience, func() { _ = cmd.Process.Kill() }).Stop()
	status = exitStatus(cmd.Wait())
	return out.String(), said.String(), status
}

func (h host) run(input string, args ...string) string {
	h.t.Helper()
	stdout, stderr, status := h.try(input, args...)
	if status != 0 {
		h.t.Fatalf("writ %s exited with %d:\n%s%s", args, status, stdout, stderr)
	}
	return stdout
}

// refuses expects a command to fail with these words, and returns all that it printed.
func (h host) refuses(words string, args ...string) string {
	h.t.Helper()
	stdout, stderr, status := h.try("", args...)
	if status <= 0 || !strings.Contains(stderr, words) {
		h.t.Errorf("writ %s exited with %d, and should fail with %q:\n%s%s", args, status, words, stdout, stderr)
	}
	return stdout + stderr
}

// limit makes the workspace, allows so many refunds in it, and returns an admin's key.
func (h host) limit(most int) (key string) {
	h.t.Helper()
	h.run(fmt.Sprintf(`{id: pace, rules: [{type: sequence, decision: block,
  conditions: {mode: velocity, match_action_types: [refund], max_count: %d, window_seconds: 86400, scope: workspace}}]}`, most), "ratify", "-", "--yes")
	return strings.TrimSpace(h.run("", "keys", "create", "--role", "admin"))
}

var serveArgs = []string{"serve", "--listen", "127.0.0.1:0"}

// A peer is a running `writ serve`.
type peer struct {
	*os.Process
	t      *testing.T
	url    string
	client *http.Client
	stop   func() // kills it, and waits
}

// serve starts a node, whose log is shown if the test fails.
func (h host) serve(args ...string) *peer {
	h.t.Helper()
	cmd := h.command(slices.Concat(serveArgs, args)...)
	log, err := cmd.StderrPipe()
	must(h.t, err)
	must(h.t, cmd.Start())
	var said strings.Builder
	address, ended := make(chan string, 1), make(chan struct{})
	go func() {
		defer close(ended)
		for lines := bufio.NewScanner(io.TeeReader(log, &said)); lines.Scan(); {
			var line struct{ Msg, Address string }
			if json.Unmarshal(lines.Bytes(), &line) == nil && line.Msg == "listening" {
				address <- line.Address
			}
		}
		_ = cmd.Wait()
	}()
	p := &peer{Process: cmd.Process, t: h.t, client: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: crowdClients}}}
	p.stop = sync.OnceFunc(func() { _ = p.Kill(); <-ended })
	h.t.Cleanup(func() {
		p.stop()
		if _, race, found := strings.Cut(said.String(), "DATA RACE"); found { // a killed node has no exit status to say so
			h.t.Errorf("the node had a data race:%s", race)
		}
		if h.t.Failed() {
			h.t.Logf("the log of %s ends:\n%s", p.url, said.String()[max(said.Len()-3000, 0):])
		}
	})
	select {
	case p.url = <-address:
	case <-ended:
		h.t.Fatal("the node did not start")
	case <-time.After(patience):
		h.t.Fatal("the node never listened")
	}
	return p
}

// send posts body, or gets if that is empty. The status is 0 if there was no answer.
func (p *peer) send(ctx context.Context, path, key, body string) (status int, reply string) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	method := http.MethodPost
	if body == "" {
		method = http.MethodGet
	}
	request, _ := http.NewRequestWithContext(ctx, method, p.url+path, strings.NewReader(body))
	request.Header.Set("X-API-Key", key)
	response, err := p.client.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, err.Error()
	}
	return response.StatusCode, string(data)
}

func (p *peer) readiness() (status int, reply string) {
	return p.send(p.t.Context(), "/readyz", "", "")
}

func (p *peer) healthy() bool {
	status, reply := p.readiness()
	return status == http.StatusOK && strings.Contains(reply, `"degraded":[]`)
}

// metric returns a figure of the key's workspace. To check the key, the node catches up first.
func (p *peer) metric(key, name string) int {
	p.t.Helper()
	_, reply := p.send(p.t.Context(), "/metrics", key, "")
	found := regexp.MustCompile(`(?m)^` + name + `\{.*\} (\S+)$`).FindStringSubmatch(reply)
	if found == nil {
		p.t.Fatalf("no %s in %s", name, reply)
	}
	figure, err := strconv.ParseFloat(found[1], 64)
	must(p.t, err)
	return int(figure)
}

func sharedKafka(t *testing.T) string { return "WRIT_KAFKA=" + stacktest.Need(t, "WRIT_KAFKA") }

// sharedClickHouse returns the variable for a new database.
func sharedClickHouse(t *testing.T) string {
	name := strings.ReplaceAll(stacktest.Workspace(), "-", "_")
	server := &peer{url: stacktest.Need(t, "STACK_CLICKHOUSE_HTTP"), client: http.DefaultClient}
	execute := func(statement string) {
		if status, reply := server.send(context.Background(), "/", "", statement); status != http.StatusOK {
			t.Fatalf("%s: %s", statement, reply)
		}
	}
	execute("CREATE DATABASE " + name)
	t.Cleanup(func() { execute("DROP DATABASE " + name) })
	return "WRIT_CLICKHOUSE=" + strings.TrimSuffix(stacktest.Need(t, "WRIT_CLICKHOUSE"), "default") + name
}

// An ownServer is one that a test may stop, since no other uses it.
type ownServer struct {
	t           *testing.T
	name, stack string
}

// startOwn starts kafka or clickhouse, and returns the value of a variable that names it.
func startOwn(t *testing.T, name, variable string) (ownServer, string) {
	s := ownServer{t, name, t.TempDir()}
	t.Cleanup(func() { s.script("down", "--kill") })
	return s, regexp.MustCompile(`(?m)^export ` + variable + `=(.*)$`).FindStringSubmatch(s.script("up"))[1]
}

func (s ownServer) script(name string, args ...string) string {
	s.t.Helper()
	var said strings.Builder
	cmd := exec.Command(filepath.Join("..", "..", "deploy", "local", name), append(args, s.name)...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "WRIT_STACK="+s.stack), &said
	output, err := cmd.Output()
	if err != nil {
		s.t.Fatalf("%s %s: %v\n%s", name, s.name, err, said.String())
	}
	return string(output)
}

func (s ownServer) signal(signal syscall.Signal) {
	text, err := os.ReadFile(filepath.Join(s.stack, s.name, "pid"))
	must(s.t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	must(s.t, err)
	must(s.t, syscall.Kill(pid, signal))
}
