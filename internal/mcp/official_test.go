//go:build mcp && unix

package mcp_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

var install = sync.OnceValues(func() ([]byte, error) {
	cmd := exec.Command("testdata/install")
	cmd.Stderr = os.Stderr
	return cmd.Output()
})

func (r *rig) part(path string) string {
	parts, err := install()
	if err != nil {
		r.Fatalf("installing the official clients and servers, which needs npm and Python: %v", err)
	}
	return filepath.Join(strings.TrimSpace(string(parts)), path)
}

func (r *rig) officialServer(name string) string {
	return r.part("node_modules/@modelcontextprotocol/server-" + name + "/dist/index.js")
}

func (r *rig) everythingOn(sides string) []string {
	if strings.HasSuffix(sides, "stdio") {
		return []string{"--", "node", r.officialServer("everything"), "stdio"}
	}
	cmd := exec.CommandContext(r.Context(), "node", "--import", r.part("loopback.mjs"), r.officialServer("everything"), "streamableHttp")
	cmd.Env, cmd.Stderr = []string{}, r
	must(0, cmd.Start())
	r.Cleanup(func() { _ = cmd.Wait() })
	return []string{"--url", r.await(`everything=(\S+)`, r.log)}
}

// drive runs a client through a gateway to the server, and returns what it printed.
func (r *rig) drive(sides string, client, server []string, input string) string {
	if strings.HasPrefix(sides, "http") {
		g, address := r.listen(server...)
		defer func() { g.interrupt(); g.status() }()
		client = append(client, address)
	} else {
		client = append(append(client, r.program(), "mcp", "--agent", "desk", "--data", r.data), server...)
	}
	ctx, cancel := context.WithTimeout(r.Context(), 2*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, client[0], client[1:]...)
	cmd.Stdin, cmd.Stderr, cmd.WaitDelay = strings.NewReader(input), r, patience
	printed, err := cmd.Output() // it also waits for all that inherited the client's standard error
	if err != nil {
		r.Fatalf("%v\n%s\n%s", err, printed, r.log())
	}
	return string(printed)
}

func (r *rig) python() []string { return []string{r.part("python/bin/python"), "testdata/client.py"} }

func (r *rig) block(tool, conditions, reason string) {
	r.writ("ratify", r.file("more.yaml", fmt.Sprintf("{type: metadata, tool: %s, decision: block, reason: %s, conditions: %s}", tool, reason, conditions)), "--yes")
}

func onEach(t *testing.T, pairs string, try func(r *rig, sides string)) {
	t.Parallel()
	for sides := range strings.SplitSeq(pairs, ", ") {
		t.Run(sides, func(t *testing.T) { try(newRig(t), sides) })
	}
}

const (
	toStdio  = "stdio to stdio, http to stdio"
	toRemote = "stdio to http, http to http"
)

func TestOfficialTypeScriptClientAndEverythingServer(t *testing.T) {
	onEach(t, toStdio+", "+toRemote, func(r *rig, sides string) {
		r.block("get-sum", `{field: a, operator: ">", value: 1000}`, "Sums stay small.")
		r.drive(sides, []string{"node", r.part("everything.mjs")}, r.everythingOn(sides), "")
		r.sealed("allow:ok block: allow:ok allow:ok allow:ok allow:ok allow:cancelled allow:ok allow:ok")
		r.holds(r.tools(), "get-sum", "trigger-sampling-request")
	})
}

func TestOfficialPythonClientAndFilesystemServer(t *testing.T) {
	onEach(t, toStdio, func(r *rig, sides string) {
		r.block("write_file", `{field: path, operator: ends_with, value: .env}`, "No secrets.")
		files := r.TempDir()
		calls := strings.ReplaceAll(`[["write_file",{"path":"@/a.txt","content":"Grüße"}],["write_file",{"path":"@/.env","content":"x"}],
			["read_text_file",{"path":"@/a.txt"}],["read_text_file",{"path":"@/.env"}]]`, "@", files)
		r.holds(r.drive(sides, r.python(), []string{"--", "node", r.officialServer("filesystem"), files}, calls), "No secrets.", "False Grüße", "True ENOENT")
		r.sealed("allow:ok block: allow:ok allow:error")
	})
}

func TestOfficialPythonClientFallsBackToInitialize(t *testing.T) {
	onEach(t, toRemote, func(r *rig, sides string) {
		r.holds(r.drive(sides, r.python(), r.everythingOn(sides), `[["echo",{"message":"hello"}]]`), "2025-11-25", "False Echo: hello")
		r.sealed("allow:ok")
	})
}

func TestOfficialPythonClientWithoutInitialize(t *testing.T) {
	onEach(t, toStdio, func(r *rig, sides string) {
		printed := r.drive(sides, r.python(), []string{"--", os.Args[0], "shop"}, `[["refund",{"amount":5}],["refund",{"amount":5000}]]`)
		r.holds(printed, "2026-07-28", `False {"amount":5}`, "True The tool did not run")
		r.sealed("allow:ok block:")
	})
}
