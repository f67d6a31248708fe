package node

import (
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/writ-ledger/writ/internal/folder"
	"github.com/writ-ledger/writ/internal/workspace"
)

const call = `{"agent":"till","tool":"refund"}`

// A site is a data folder that does not exist yet, a clock, and what its nodes have said.
type site struct {
	t       *testing.T
	folder  folder.Folder
	elapsed atomic.Int64

	mu   sync.Mutex
	said strings.Builder
	more *sync.Cond
}

func newSite(t *testing.T) *site {
	t.Parallel()
	s := &site{t: t, folder: folder.Folder{Path: t.TempDir() + "/data"}}
	s.more = sync.NewCond(&s.mu)
	return s
}

func (s *site) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.more.Broadcast()
	return s.said.Write(p)
}

func (s *site) timesSaid(text string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Count(s.said.String(), text)
}

func (s *site) await(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for !strings.Contains(s.said.String(), text) {
		s.more.Wait()
	}
}

func (s *site) node(only ...string) *Node {
	logger := slog.New(slog.NewTextHandler(s, nil))
	n := New(Config{
		Folder: s.folder, Only: only, Logger: logger, Announce: func(message string) { logger.Info(message) },
		Clock: func() time.Time {
			return time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC).Add(time.Duration(s.elapsed.Load()))
		},
	})
	s.t.Cleanup(func() { must(0, n.Close()) })
	return n
}

// key makes an admin's key, and the workspace if need be, in a node that then closes.
func (s *site) key(name string) string {
	n := s.node()
	defer n.Close()
	w := must(n.Create(s.t.Context(), name))
	return must(w.CreateKey(s.t.Context(), workspace.SystemUser("olga"), workspace.KeyRequest{Role: workspace.Admin})).Secret
}

func listen() net.Listener { return must(net.Listen("tcp", "127.0.0.1:0")) }

type server struct {
	address string
	stop    context.CancelFunc
	wait    func() error
}

func (s *site) serve(only ...string) *server {
	n, listener, done := s.node(only...), listen(), make(chan error, 1)
	ctx, stop := context.WithCancel(s.t.Context())
	go func() { done <- n.Serve(ctx, listener, "test") }()
	running := &server{listener.Addr().String(), stop, sync.OnceValue(func() error { return <-done })}
	s.t.Cleanup(func() { must(0, running.wait()) })
	s.await(running.address)
	return running
}

// expect sends "METHOD path", and returns the reply.
func (s *server) expect(t *testing.T, status int, key, route, body string) string {
	t.Helper()
	method, path, _ := strings.Cut(route, " ")
	request := must(http.NewRequestWithContext(t.Context(), method, "http://"+s.address+path, strings.NewReader(body)))
	request.Header.Set("X-API-Key", key)
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	must(0, err)
	defer response.Body.Close()
	reply := string(must(io.ReadAll(response.Body)))
	if response.StatusCode != status {
		t.Errorf("%s: got %d %s, want %d", route, response.StatusCode, reply, status)
	}
	return reply
}

// must is for steps that are not under test. The panic's stack names the step.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
