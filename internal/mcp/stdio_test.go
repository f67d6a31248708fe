//go:build unix

package mcp_test

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/internal/limit"
)

func TestEverythingElsePassesBothWays(t *testing.T) {
	r := newRig(t)
	client, server := r.between()
	const odd = `{"n":[9007199254740993,1.0,1e999],"s":"\u00e9<"}`
	client.ask(9007199254740993, "made/up", odd)
	request := server.hear(`"made/up"`, odd)
	server.ask(1, "sampling/createMessage", odd)
	client.answer(client.hear(`"id":1,`, "sampling/createMessage", odd), odd)
	server.hear(`"id":1,`, odd)
	server.notify("notifications/made-up", odd)
	client.hear("notifications/made-up", odd)
	client.notify("notifications/roots/list_changed", odd)
	server.hear("roots/list_changed", odd)
	client.ask(9007199254740993, "ping", "{}")
	client.hear("still open")
	server.answer(request, odd)
	client.hear(`"id":9007199254740993`, odd)

	client.refund(40, 5)
	request = server.hear("tools/call")
	client.notify("notifications/cancelled", `{"requestId":40,"reason":"bored"}`)
	if got := field(server.hear("bored"), "params", "requestId"); got != field(request, "id") {
		t.Errorf("%s was cancelled in place of %s", got, request)
	}
	server.answer(request, done)
	client.nothingPassed(server)

	client.refund(41, 5)
	request = server.hear("tools/call")
	_ = client.conn.(*net.TCPConn).CloseWrite()
	server.answer(request, done)
	client.hear(`"id":41`, done)
	client.leave()
	r.sealed("allow:cancelled allow:ok")
}

func TestAServerThatFailsGivesAClearErrorAndLeavesNoProcess(t *testing.T) {
	for want, fail := range map[string]func(server *wire){
		"has exited (exit status 3)": func(server *wire) { _ = server.conn.(*net.TCPConn).CloseWrite() },
		"Segmentation fault":         func(server *wire) { server.say("Segmentation fault") },
		"not a JSON-RPC message":     func(server *wire) { server.say(`{"jsonrpc":"2.0","id":1}`) },
		"limit of 32 MiB":            func(server *wire) { server.say(strings.Repeat("x", limit.MCPMessageMaxBytes+1)) },
		"did not answer":             nil,
	} {
		t.Run(want, func(t *testing.T) {
			r := newRig(t)
			s, timeout := r.stage(), "1m"
			if fail == nil {
				timeout = "200ms"
			}
			client := r.start(append([]string{"--timeout", timeout}, s.command("stubborn")...)...)
			server, _ := s.next()
			child, _ := s.next()
			client.refund(1, 5)
			if server.hear("tools/call"); fail != nil {
				fail(server)
			}
			client.hear(`"id":1,"error"`, want)
			server.dies()
			child.dies()
			if fail == nil {
				client.ask(2, "ping", "{}")
				client.hear("so it was stopped")
			}
			if client.status() != 2 {
				t.Errorf("exit status %d", client.status())
			}
			r.sealed("allow:unknown")
		})
	}
}

func TestAServerThatDoesNotReadIsStopped(t *testing.T) {
	r := newRig(t)
	s := r.stage()
	client := r.start(append([]string{"--timeout", "200ms"}, s.command("deaf")...)...)
	server, _ := s.next()
	client.ask(1, "made/up", `"`+strings.Repeat("x", 4*limit.MiB)+`"`)
	client.hear(`"id":1,"error"`, "--timeout")
	server.dies()
}

func TestASlowCallDoesNotEndTheSession(t *testing.T) {
	client, server := newRig(t).between("--timeout", "2s")
	client.refund(1, 5)
	server.hear("tools/call")
	server.hear("notifications/cancelled")
	server.answer(server.hear(`"ping"`), "{}")
	client.hear(`"id":1,"error"`, "did not answer")
	client.nothingPassed(server)
	client.leave()
}

func TestOpenRequestsAreBounded(t *testing.T) {
	client, _ := newRig(t).between()
	for id := range limit.MCPSessionMaxRequests + 1 {
		client.ask(id, "ping", "{}")
	}
	client.hear(`"id":1000,"error"`, "limit of 1000 open requests")
}

func TestTheServerHasNoneOfWritsVariablesAndDiesWithTheGateway(t *testing.T) {
	r := newRig(t)
	s := r.stage()
	cmd := exec.Command(r.program(), append([]string{"mcp", "--agent", "desk"}, s.command("deaf")...)...)
	cmd.Env = []string{"WRIT_DATA=" + r.data, "WRIT_API_KEY=secret", "OWN=kept"}
	defer must(cmd.StdinPipe()).Close()
	must(0, cmd.Start())
	server, environment := s.next()
	if strings.Contains(environment, "WRIT_") || !strings.Contains(environment, "OWN=kept") {
		t.Errorf("its environment is %s", environment)
	}
	_, _ = cmd.Process.Kill(), cmd.Wait()
	if runtime.GOOS == "linux" {
		server.dies()
	}
}

func (r *rig) program() string {
	path := filepath.Join(r.TempDir(), "writ")
	must(0, os.Symlink(must(os.Executable()), path))
	return path
}

func TestItDoesNotStartOnAMistake(t *testing.T) {
	r := newRig(t)
	missing := filepath.Join(t.TempDir(), "typo")
	for want, args := range map[string][]string{
		"no workspace":        {"--data", missing, "--", os.Args[0]},
		"name the server":     {"--url", "http://127.0.0.1:1", "--", os.Args[0]},
		"put -- before":       {os.Args[0]},
		"cannot start":        {"--", missing},
		"${UNSET}, which":     {"--url", "http://127.0.0.1:1", "--header", "A: ${UNSET}"},
		"like 'Name: value'":  {"--url", "http://127.0.0.1:1", "--header", "Bearer hunter2"},
		"--url must look":     {"--url", "example/?key=hunter2"},
		"must be more than 0": {"--timeout", "0", "--", os.Args[0]},
	} {
		if status := r.start(args...).status(); status != 2 {
			t.Errorf("%s: exit status %d", args, status)
		}
		r.holds(r.log(), want)
	}
	if _, err := os.Stat(missing); err == nil || strings.Contains(r.log(), "hunter2") {
		t.Errorf("it made a folder, or showed a secret:\n%s", r.log())
	}
}
