// Package api is the HTTP door. One table of routes drives the router, the checks on roles and the
// OpenAPI document, so they cannot drift apart.
package api

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/model"
	"github.com/writ-ledger/writ/internal/trace"
	"github.com/writ-ledger/writ/internal/workspace"
)

// Prefix begins the path of each of Writ's own routes that needs a key.
const Prefix = "/v1/enforce/"

// A Host holds workspaces.
type Host interface {
	// Open fails with fault.NoWorkspace for one that does not exist; Create makes it.
	Open(ctx context.Context, name string) (*workspace.Workspace, error)
	Create(ctx context.Context, name string) (*workspace.Workspace, error)

	// Decide is the workspace's own Decide, which the host may leave to another node. key is the caller's.
	Decide(ctx context.Context, w *workspace.Workspace, c *workspace.Caller, key string, calls []*events.Call) ([]workspace.Outcome, error)

	// Report is the same for an outcome.
	Report(ctx context.Context, w *workspace.Workspace, c *workspace.Caller, key, id string, r workspace.Report) (*workspace.Reported, error)

	// Ready fails if no call could be decided now. Otherwise it names the other parts that are failing.
	Ready(ctx context.Context) (degraded []string, err error)
	// DraftingModel returns nil for none. It is the host's, so that drafting needs no workspace.
	DraftingModel() *model.Client
}

type server struct {
	host   Host
	logger *slog.Logger

	allowances sync.Map // of *allowance, by pool

	// These are set for a handler that is called in process.
	user *workspace.Caller
	home string // the name of the user's workspace
}

// New returns the handler for the network, where an API key names the caller and the workspace.
func New(host Host, logger *slog.Logger, version string) http.Handler {
	s := &server{host: host, logger: logger}
	mux := s.router()
	document := sync.OnceValues(func() ([]byte, error) { return openAPI(version) })
	mux.HandleFunc("GET /openapi.json", func(w http.ResponseWriter, _ *http.Request) {
		if data, err := document(); err != nil {
			writeError(w, err)
		} else {
			writeJSON(w, http.StatusOK, slices.Clip(data))
		}
	})
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { writeJSON(w, http.StatusOK, []byte(`{"ok":true}`)) })
	mux.HandleFunc("GET /readyz", s.ready)
	mux.HandleFunc("GET "+discoveryPath, discover)
	for _, pattern := range []string{"/openapi.json", "/healthz", "/readyz", discoveryPath} {
		mux.HandleFunc(pattern, refuseMethod(http.MethodGet))
	}
	return exactPaths(mux)
}

// Local returns the handler for a system user who has access to the data folder, and needs no key.
// It must never be put on the network.
func Local(host Host, name, user string) http.Handler {
	return exactPaths((&server{host: host, logger: slog.New(slog.DiscardHandler), user: workspace.SystemUser(user), home: name}).router())
}

func (s *server) router() *http.ServeMux {
	mux, methods := http.NewServeMux(), map[string][]string{}
	for _, r := range routes() {
		mux.HandleFunc(r.method+" "+r.path, func(w http.ResponseWriter, request *http.Request) { s.serve(&r, w, request) })
		methods[r.path] = append(methods[r.path], r.method)
	}
	refusals := sync.OnceValue(func() *http.ServeMux { // a command that is answered has no need of them
		mux := http.NewServeMux()
		for pattern, allowed := range methods {
			mux.HandleFunc(pattern, refuseMethod(allowed...))
		}
		mux.HandleFunc("/", refusePath)
		return mux
	})
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { refusals().ServeHTTP(w, r) })
	return mux
}

func refuseMethod(allowed ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Allow", strings.Join(allowed, ", "))
		writeJSON(w, http.StatusMethodNotAllowed, encodeFailure(fault.Malformed.Errorf("this route takes %s", strings.Join(allowed, " or "))))
	}
}

func refusePath(w http.ResponseWriter, _ *http.Request) {
	writeError(w, fault.NotFound.Errorf("there is no such route: /openapi.json lists them"))
}

// exactPaths refuses a path with an empty or a dot segment. The mux would redirect it, and so turn a
// request with a missing id into one for another route.
func exactPaths(mux *http.ServeMux) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if given := r.URL.EscapedPath(); !path.IsAbs(given) || given != path.Clean(given) {
			refusePath(w, r)
		} else {
			mux.ServeHTTP(w, r)
		}
	})
}

func (s *server) ready(w http.ResponseWriter, r *http.Request) {
	degraded, err := s.host.Ready(r.Context())
	var data []byte
	if err == nil {
		data, err = Encode(&struct {
			Degraded []string `json:"degraded"`
		}{degraded})
	}
	if err != nil {
		writeError(w, s.withhold(err))
		return
	}
	writeJSON(w, http.StatusOK, data)
}

// withhold logs an error that names files and workspaces, and returns one that a stranger may read.
func (s *server) withhold(err error) error {
	if fault.Of(err) == fault.Overloaded || errors.Is(err, context.Canceled) {
		return err
	}
	s.logger.Error("a workspace cannot decide", "error", err)
	return fault.Of(err).Errorf("Writ cannot decide now: the server's log has the cause and the way out")
}

func (s *server) serve(r *route, w http.ResponseWriter, request *http.Request) {
	x := &exchange{Request: request, server: s, w: w, ctx: trace.ParentIn(request.Header).Onto(request.Context()), caller: s.user}
	started, statusOf, writeError := time.Now(), StatusOf, writeError
	if r.authzen {
		statusOf, writeError = accessStatusOf, writeAccessError
		// It is only given back. A gateway may use one id for many calls, or take it from the agent, and as a
		// request_id it would replay an allow that counts once, or an escalation that has since been approved.
		if id := request.Header.Get(requestIDHeader); id != "" {
			w.Header().Set(requestIDHeader, id)
		}
	}
	defer x.leave()
	err := x.authenticate(r)
	if err == nil {
		err = x.admit(r)
	}
	if err == nil && r.query == nil && request.URL.RawQuery != "" {
		err = x.decodeQuery(new(none)) // a dry_run in the query must not be passed over
	}
	if err == nil {
		err = r.handle(x)
	}
	if err != nil && r.hot && !errors.Is(err, errNoRoom) {
		err = x.recheck(err)
	}
	level, status := slog.LevelInfo, http.StatusOK
	if err != nil {
		if status, level = statusOf(err), slog.LevelWarn; !x.streaming {
			writeError(w, err)
		}
		if r.method == http.MethodGet && errors.Is(err, context.Canceled) && x.ctx.Err() != nil {
			level = slog.LevelDebug // a caller that stops waiting is no failure
		}
	} else if r.hot || r.method == http.MethodGet {
		level = slog.LevelDebug // the ledger is the record of decisions
	}
	if !s.logger.Enabled(x.ctx, level) {
		return
	}
	attrs := []any{"route", request.Pattern, "status", status, "duration_ms", time.Since(started).Milliseconds(), "remote", request.RemoteAddr}
	if x.caller != nil && x.workspace != nil {
		attrs = append(attrs, "workspace", x.workspace.Name, "by", x.caller.By)
	}
	if err != nil {
		attrs = append(attrs, "code", string(fault.Of(err)))
	}
	if status >= http.StatusInternalServerError { // any other message may quote what the caller sent
		attrs = append(attrs, "error", err.Error())
	}
	s.logger.Log(x.ctx, level, "request", attrs...)
}
