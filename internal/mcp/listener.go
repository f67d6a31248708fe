package mcp

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"mime"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/writ-ledger/writ/internal/limit"
)

// endpointPath is where a listener answers.
const endpointPath = "/mcp"

// A door is the gateway on streamable HTTP. The SDK's handler serves only a server of the SDK's.
type door struct {
	*gateway
	token    string
	sharedID string // it outlasts the shared session, so that an approval does too
	visits   sync.WaitGroup

	mu     sync.Mutex
	guests map[string]*guest // by Mcp-Session-Id; "" is shared by the clients that have none
	closed bool
}

// A guest is a session at the door.
type guest struct {
	*session
	key      string
	standing standing
	busy     int // HTTP requests, under the door's lock
	idle     *time.Timer
}

// ServeHTTP is the gateway for many clients, until ctx ends. With a token, each must send that as
// its bearer; without, only this machine's may call.
func ServeHTTP(ctx context.Context, config Config, listener net.Listener, token string) error {
	if token == "" && !loopback(listener.Addr().String()) {
		return errors.New("other machines can reach this address: set WRIT_MCP_TOKEN to a secret that clients must send, or listen on 127.0.0.1")
	}
	d := &door{gateway: newGateway(config), token: token, sharedID: config.newSessionID(), guests: map[string]*guest{}}
	defer d.flush()
	server := &http.Server{Handler: d, MaxHeaderBytes: limit.HeaderMaxBytes, ReadHeaderTimeout: limit.HeaderMaxWait, IdleTimeout: limit.IdleMaxWait,
		ErrorLog: slog.NewLogLogger(d.Logger.Handler(), slog.LevelWarn)}
	d.Logger.Info("listening", "url", "http://"+listener.Addr().String()+endpointPath)
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	d.mu.Lock()
	d.closed = true
	for _, g := range d.guests {
		go g.stop()
	}
	d.mu.Unlock()
	d.visits.Wait()
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), limit.MCPExitMaxWait)
	defer cancel()
	_, _ = server.Shutdown(grace), server.Close() // the last answers are errors, and need not arrive
	return err
}

func loopback(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	address, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

// guard keeps out strangers, and web pages that a browser on this machine shows.
func (d *door) guard(r *http.Request) (status int, err error) {
	origin, err := url.Parse(r.Header.Get("Origin"))
	switch {
	case err != nil || r.Header.Get("Origin") != "" && origin.Host != r.Host:
		return http.StatusForbidden, errors.New("a page of another origin may not call")
	case d.token == "" && !loopback(r.Host):
		return http.StatusForbidden, errors.New("the Host header must name this machine's loopback address")
	case d.token != "" && subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+d.token)) != 1:
		return http.StatusUnauthorized, errors.New("send the gateway's token as Authorization: Bearer")
	case r.URL.Path != endpointPath:
		return http.StatusNotFound, errors.New("the path is " + endpointPath)
	}
	return 0, nil
}

func (d *door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	status, err := d.guard(r)
	switch key := r.Header.Get(sessionHeader); {
	case err != nil:
	case r.Method == http.MethodPost:
		status, err = d.post(w, r, key)
	case key != "" && (r.Method == http.MethodGet || r.Method == http.MethodDelete):
		var g *guest
		if g, status, err = d.enter(key, false); err != nil {
			break
		}
		defer d.leave(g)
		if r.Method == http.MethodGet {
			g.standing.serve(r.Context(), &stream{w: w}, g.ended)
		} else {
			d.dismiss(g)
			w.WriteHeader(http.StatusNoContent)
		}
	default:
		w.Header().Set("Allow", http.MethodPost)
		status, err = http.StatusMethodNotAllowed, errors.New("without a session, the method is POST")
	}
	if err != nil {
		writeJSON(w, status, failure(jsonrpc.CodeInvalidRequest, err))
	}
}

func (d *door) post(w http.ResponseWriter, r *http.Request, key string) (status int, err error) {
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		return http.StatusUnsupportedMediaType, errors.New("the Content-Type must be application/json")
	}
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(limit.BodyMaxWait))
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit.MCPMessageMaxBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return http.StatusRequestEntityTooLarge, errTooLarge
	} else if err != nil {
		return http.StatusBadRequest, fmt.Errorf("reading the body: %w", err)
	}
	_ = control.SetReadDeadline(time.Time{})
	message, err := decode(body)
	if err != nil {
		writeJSON(w, http.StatusBadRequest, unreadable(body, err))
		return 0, nil
	}
	m, ok := message.(*jsonrpc.Request)
	asks := ok && m.IsCall()
	opens := key == "" && asks && m.Method == methodInitialize
	switch {
	case opens:
		key = rand.Text()
	case key == "" && !asks && r.Header.Get(versionHeader) >= sessionlessRevision: // it can be about no request of this client's
		w.WriteHeader(http.StatusAccepted)
		return 0, nil
	case key == "" && (!asks || !sessionless(metaOf(m.Params))):
		return http.StatusBadRequest, errors.New("there is no " + sessionHeader + ": begin with initialize")
	}
	g, status, err := d.enter(key, opens || key == "")
	if err != nil && asks && status == http.StatusBadGateway {
		refusal := failure(jsonrpc.CodeInternalError, err)
		refusal.ID = m.ID
		writeJSON(w, http.StatusOK, refusal)
		return 0, nil
	} else if err != nil {
		return status, err
	}
	defer d.leave(g)
	if opens {
		w.Header().Set(sessionHeader, key)
	}
	if !asks {
		g.fromClient(message, nil)
		w.WriteHeader(http.StatusAccepted)
		return 0, nil
	}
	out := &stream{w: w, sessionless: g.shared()}
	if open := g.fromClient(m, out.send); open != nil {
		out.keep(r.Context(), open.ctx.Done())
		g.withdraw(open, nil) // if the client has hung up, since a stream cannot be resumed
	}
	if succeeded := out.close(); opens && !succeeded {
		go d.dismiss(g)
	}
	return 0, nil
}

// enter finds a session or, if it may, begins one. The caller must leave it.
func (d *door) enter(key string, mayBegin bool) (g *guest, status int, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	g = d.guests[key]
	switch {
	case d.closed:
		return nil, http.StatusServiceUnavailable, errors.New("it is stopping")
	case g != nil:
		g.idle.Stop()
		g.busy++
		return g, 0, nil
	case !mayBegin:
		return nil, http.StatusNotFound, errors.New("the session has ended: begin another with initialize")
	case len(d.guests) >= limit.MCPSessionsMaxCount:
		return nil, http.StatusServiceUnavailable, fmt.Errorf("it is at its limit of %d sessions", limit.MCPSessionsMaxCount)
	}
	g = &guest{key: key, busy: 1}
	if key == "" {
		g.session, err = d.begin(d.sharedID, nil)
	} else {
		g.session, err = d.begin(d.newSessionID(), g.standing.send)
	}
	if err != nil {
		d.Logger.Error(err.Error())
		return nil, http.StatusBadGateway, err
	}
	g.idle = time.AfterFunc(limit.MCPSessionMaxIdle, g.stop)
	g.idle.Stop()
	d.guests[key] = g
	d.visits.Go(func() { <-g.ended; d.dismiss(g) })
	return g, 0, nil
}

func (d *door) leave(g *guest) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if g.busy--; g.busy == 0 && d.guests[g.key] == g {
		g.idle.Reset(limit.MCPSessionMaxIdle)
	}
}

// dismiss frees a session's place, once its server is gone.
func (d *door) dismiss(g *guest) {
	g.stop()
	d.mu.Lock()
	defer d.mu.Unlock()
	if g.idle.Stop(); d.guests[g.key] == g {
		delete(d.guests, g.key)
	}
}
