// Package servetest runs the real `writ serve` within a test. Only tests import it.
package servetest

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/internal/cli"
)

// A Server has a data folder of its own, and stops with its test.
type Server struct {
	URL string
	Key string // has the role agent

	t   testing.TB
	env map[string]string
}

// Start sees none of the user's settings: only env, which has the form NAME=value.
func Start(t testing.TB, env ...string) *Server {
	t.Helper()
	s := &Server{t: t, env: map[string]string{"WRIT_DATA": t.TempDir()}}
	for _, setting := range env {
		name, text, _ := strings.Cut(setting, "=")
		s.env[name] = text
	}
	s.Key = strings.TrimSpace(s.Run("", "keys", "create", "--role", "agent"))

	log, logged := io.Pipe()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		defer logged.Close()
		cli.Run(t.Context(), []string{"serve", "--listen", "127.0.0.1:0"}, cli.Env{Stdin: strings.NewReader(""), Stdout: io.Discard, Stderr: logged, Getenv: s.getenv})
	}()
	t.Cleanup(func() { <-ended })
	var said strings.Builder
	for lines := bufio.NewScanner(io.TeeReader(log, &said)); lines.Scan(); {
		var line struct{ Msg, Address string }
		if json.Unmarshal(lines.Bytes(), &line) == nil && line.Msg == "listening" {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			s.URL = line.Address
			return s
		}
	}
	t.Fatalf("the server did not start: %s", said.String())
	return nil
}

func (s *Server) getenv(name string) string { return s.env[name] }

// Run gives a command the server's data folder, and returns its output.
func (s *Server) Run(input string, args ...string) string {
	s.t.Helper()
	var out, said strings.Builder
	if status := cli.Run(context.Background(), args, cli.Env{Stdin: strings.NewReader(input), Stdout: &out, Stderr: &said, Getenv: s.getenv}); status != 0 {
		s.t.Fatalf("writ %s exited with %d:\n%s%s", args, status, out.String(), said.String())
	}
	return out.String()
}

// Govern registers the tools.json in folder, and ratifies the mandate there.
func (s *Server) Govern(folder, mandate string) {
	s.t.Helper()
	s.Run("", "tools", "register", folder+"/tools.json")
	s.Run("", "ratify", folder+"/"+mandate, "--yes")
}
