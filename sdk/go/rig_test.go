package writ_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/writ-ledger/writ/internal/servetest"
	writ "github.com/writ-ledger/writ/sdk/go"
)

const patience = time.Minute

// A rig is a real server under the example's mandate, and a client that reaches it through a proxy.
type rig struct {
	*servetest.Server
	t      *testing.T
	client *writ.Client
	log    bytes.Buffer
	runs   atomic.Int64
	polled chan string // the escalation of each long poll

	mu     sync.Mutex
	sent   map[string][]string // bodies, by the last segment of the path
	faults map[string][]fault
}

// A fault takes the place of one request. It may pass the request on to the real server.
type fault func(w http.ResponseWriter, r *http.Request, real http.Handler)

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{Server: servetest.Start(t), t: t, polled: make(chan string, 100), sent: map[string][]string{}, faults: map[string][]fault{}}
	r.Govern("../../examples/refunds", "refunds.yaml")
	real := httputil.NewSingleHostReverseProxy(must(url.Parse(r.URL)))
	real.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		request.Body = io.NopCloser(bytes.NewReader(body))
		segments := strings.Split(request.URL.Path, "/")
		route := segments[len(segments)-1]
		if route == "status" {
			r.polled <- segments[len(segments)-2]
		}
		r.take(route, string(body))(w, request, real)
	}))
	t.Cleanup(proxy.Close)
	r.client = must(writ.New(proxy.URL, r.Key))
	r.client.Logger = slog.New(slog.NewTextHandler(&r.log, nil))
	return r
}

func (r *rig) take(route, body string) (next fault) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.sent[route] = append(r.sent[route], body); len(r.faults[route]) == 0 {
		return func(w http.ResponseWriter, request *http.Request, real http.Handler) { real.ServeHTTP(w, request) }
	}
	next, r.faults[route] = r.faults[route][0], r.faults[route][1:]
	return next
}

func (r *rig) fail(route string, faults ...fault) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.faults[route] = faults
}

// field returns a field of every body that was sent to a route.
func (r *rig) field(route, name string) (texts []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, body := range r.sent[route] {
		var fields map[string]json.RawMessage
		must(0, json.Unmarshal([]byte(body), &fields))
		texts = append(texts, strings.Trim(string(fields[name]), `"`))
	}
	return texts
}

func (r *rig) query(sql string) string {
	var reply struct{ Rows json.RawMessage }
	must(0, json.Unmarshal([]byte(r.Run("", "query", "--json", sql)), &reply))
	return string(must(json.Marshal(reply.Rows)))
}

func loseReply(_ http.ResponseWriter, r *http.Request, real http.Handler) {
	real.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}

func hang(_ http.ResponseWriter, r *http.Request, _ http.Handler) { <-r.Context().Done() }

func answer(status int, body string, header ...string) fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		if len(header) > 0 {
			w.Header().Set(header[0], header[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// rewrite spoils the real server's reply in one way.
func rewrite(status int, old, with string) fault {
	return func(w http.ResponseWriter, r *http.Request, real http.Handler) {
		reply := httptest.NewRecorder()
		real.ServeHTTP(reply, r)
		answer(status, strings.Replace(reply.Body.String(), old, with, 1))(w, r, real)
	}
}

type refund struct {
	Amount   json.Number `json:"amount"`
	Currency string      `json:"currency"`
	Notes    []string    `json:"notes,omitempty"`
}

func dollars(amount json.Number) refund { return refund{Amount: amount, Currency: "USD"} }

func call(amount json.Number) writ.Call {
	return writ.Call{Agent: "support", Tool: "refund", Arguments: dollars(amount)}
}

// guard makes a tool that counts its runs, and returns its arguments.
func guard[A any](r *rig, spec writ.Spec) func(context.Context, A) (A, error) {
	spec.Agent = "support"
	return writ.Guard(r.client, spec, func(_ context.Context, a A) (A, error) {
		r.runs.Add(1)
		return a, nil
	})
}

// behind starts a call, and returns a function that waits for it.
func behind[R any](f func() (R, error)) func() (R, error) {
	once := sync.OnceValues(f)
	go func() { _, _ = once() }()
	return once
}

func (r *rig) awaitPoll() string {
	r.t.Helper()
	select {
	case id := <-r.polled:
		return id
	case <-time.After(patience):
		r.t.Fatal("nobody waited for an approval")
		return ""
	}
}

func codeOf(err error) string {
	if failure, ok := errors.AsType[*writ.Error](err); ok {
		return failure.Code
	}
	return ""
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
