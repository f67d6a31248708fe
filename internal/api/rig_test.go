package api_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/writ-ledger/writ/internal/api"
	"github.com/writ-ledger/writ/internal/folder"
	"github.com/writ-ledger/writ/internal/model"
	"github.com/writ-ledger/writ/internal/node"
	"github.com/writ-ledger/writ/internal/workspace"
)

const (
	refundTool = `{"name":"refund","schema":{"type":"object","required":["amount"],"properties":{"amount":{"type":"number","minimum":0},"card":{"type":["string","integer"],"enum":["a",1]}}}}`
	deskPolicy = `{"id":"desk","rules":[
		{"id":"big","type":"argument","tool":"refund","decision":"block","conditions":{"operator":"AND","rules":[{"field":"amount","operator":">","value":50}]}},
		{"id":"pace","type":"sequence","decision":"escalate","conditions":{"mode":"velocity","match_action_types":["refund"],"max_count":99,"window_seconds":60}},
		{"id":"budget","type":"sequence","decision":"block","conditions":{"mode":"sum","tool":"refund","field":"amount","max_sum":900.5,"window_seconds":60}}]}`
	smallCall = `{"agent_id":"till","action_type":"refund","metadata":{"arguments":{"amount":5}}}`
	pastCall  = `{"time":"2026-03-01T10:00:00Z","agent":"till","tool":"refund","arguments":{"amount":70}}`
)

var owner = workspace.SystemUser("olga")

// A rig is a server on a socket, with the workspace shop and an admin's key to it.
type rig struct {
	t      *testing.T
	node   *node.Node
	server *httptest.Server
	shop   *workspace.Workspace
	admin  string
	log    logBuffer
}

func newRig(t *testing.T) *rig { return newRigWith(t, nil) }

func newRigWith(t *testing.T, m *model.Client) *rig {
	t.Parallel()
	r := &rig{t: t}
	logger := slog.New(slog.NewJSONHandler(&r.log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	r.node = node.New(node.Config{
		Folder: folder.Folder{Path: t.TempDir()}, Logger: logger, Model: m, Announce: func(string) {},
		Clock: func() time.Time { return time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC) },
	})
	t.Cleanup(func() { must(0, r.node.Close()) })
	r.shop = must(r.node.Create(t.Context(), "shop"))
	r.admin = r.key(workspace.Admin, "").Secret
	r.serve(r.node)
	return r
}

func (r *rig) serve(host api.Host) {
	r.server = httptest.NewServer(api.New(host, r.node.Logger, "test"))
	r.t.Cleanup(r.server.Close)
}

func (r *rig) key(role workspace.Role, agent string) *workspace.NewKey {
	return must(r.shop.CreateKey(r.t.Context(), owner, workspace.KeyRequest{Role: role, AgentID: agent}))
}

func (r *rig) size() int64 { return must(r.shop.Checkpoint(r.t.Context(), owner)).Size }

// govern registers the tool refund and ratifies the policy desk.
func (r *rig) govern() {
	r.ask(r.admin, "POST tools", refundTool).expect(200, "")
	r.ask(r.admin, "POST policies", `{"policy":`+deskPolicy+`}`).expect(200, "")
}

// request takes "METHOD path", where a path without a leading slash is under the prefix.
func (r *rig) request(key, route string, body io.Reader) *http.Request {
	method, path, _ := strings.Cut(route, " ")
	if !strings.HasPrefix(path, "/") {
		path = api.Prefix + path
	}
	request := must(http.NewRequestWithContext(context.Background(), method, r.server.URL+path, body))
	if strings.HasPrefix(path, "/access/") {
		request.Header.Set("Content-Type", "application/json; charset=utf-8")
	}
	if key != "" {
		request.Header.Set("X-API-Key", key)
	}
	return request
}

func (r *rig) ask(key, route, body string) *reply {
	return r.send(r.request(key, route, strings.NewReader(body)))
}

func (r *rig) send(request *http.Request) *reply {
	response, err := r.server.Client().Do(request)
	must(0, err)
	defer response.Body.Close()
	got := &reply{t: r.t, to: request.Method + " " + request.URL.RequestURI(), status: response.StatusCode, header: response.Header, text: string(must(io.ReadAll(response.Body)))}
	got.trailer = response.Trailer
	if response.Header.Get("Content-Type") == "application/json" {
		must(0, json.Unmarshal([]byte(got.text), &got.tree))
	}
	return got
}

type reply struct {
	t               *testing.T
	to, text        string
	status          int
	header, trailer http.Header
	tree            any
}

// at follows keys and indexes into the reply, and gives nil where there is nothing.
func (r *reply) at(path ...any) any {
	found := r.tree
	for _, step := range path {
		object, _ := found.(map[string]any)
		list, _ := found.([]any)
		if key, ok := step.(string); ok {
			found = object[key]
		} else if found = nil; step.(int) < len(list) {
			found = list[step.(int)]
		}
	}
	return found
}

// expect checks the status and the envelope. An empty code is success.
func (r *reply) expect(status int, code string) *reply {
	r.t.Helper()
	got, _ := r.at("error", "code").(string)
	enveloped := got == code && r.at("ok") == (code == "")
	if strings.Contains(r.to, " /access/") { // AuthZEN has no envelope, and its errors are text
		enveloped = r.at("ok") == nil && (r.tree == nil) == (code != "")
	}
	if r.status != status || !enveloped {
		r.t.Errorf("%s: got %d %.300s; want %d %s", r.to, r.status, r.text, status, code)
	}
	return r
}

func (r *reply) says(text string) {
	r.t.Helper()
	if !strings.Contains(r.text, text) {
		r.t.Errorf("%s: %.300s does not say %s", r.to, r.text, text)
	}
}

func batchOf(calls ...string) string { return `{"calls":[` + strings.Join(calls, ",") + `]}` }

type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

// logged ends the server, so that every request has had its line.
func (r *rig) logged() string {
	r.server.Close()
	r.log.mu.Lock()
	defer r.log.mu.Unlock()
	return r.log.text.String()
}

// must is for steps that are not under test. The panic's stack names the step.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
