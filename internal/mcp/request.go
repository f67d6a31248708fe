package mcp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/internal/workspace"
)

// A request is the client's or the gateway's, and has no answer yet. Whoever takes it from its
// session concludes it.
type request struct {
	*jsonrpc.Request            // as the server is to see it
	clientID         jsonrpc.ID // not valid if it is the gateway's own
	token            jsonrpc.ID // the client's, for progress
	sessionless      bool
	reply            sink
	ctx              context.Context // ends once it is concluded
	cancel           context.CancelFunc
	waited           float64 // the progress that its judge has reported

	// The session's lock guards these until it is taken.
	sent, held bool
	timer      *time.Timer
	run        *run // of a call that went ahead
}

func (s *session) accept(m *jsonrpc.Request, reply sink) *request {
	r, refusal := s.admit(m, reply)
	switch {
	case refusal != nil:
		refusal.ID = m.ID
		reply(refusal)
	case r.Method == methodCall:
		go func() { defer s.work.Done(); s.judge(r) }()
	default:
		s.forward(r, nil)
	}
	return r
}

// admit gives a request an id of the session's, so that it clashes with none of another client's,
// none of the gateway's own, and none that was cancelled and may still be answered.
func (s *session) admit(m *jsonrpc.Request, reply sink) (*request, *jsonrpc.Response) {
	meta := metaOf(m.Params)
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.cause != nil:
		s.told = s.told || m.IsCall()
		return nil, failure(jsonrpc.CodeInternalError, s.cause)
	case passesFor(m.Method, methodCall):
		return nil, failure(jsonrpc.CodeMethodNotFound, fmt.Errorf("there is no method %s", value.Quote(m.Method)))
	case s.byClient[m.ID] != nil:
		return nil, failure(jsonrpc.CodeInvalidRequest, errors.New("a request with this id is still open"))
	case len(s.open) >= limit.MCPSessionMaxRequests && m.IsCall():
		return nil, failure(jsonrpc.CodeInternalError, fmt.Errorf("the session is at its limit of %d open requests", limit.MCPSessionMaxRequests))
	}
	s.last++
	r := &request{Request: &jsonrpc.Request{Method: m.Method, Params: m.Params}, clientID: m.ID, token: idOf(meta["progressToken"]), sessionless: sessionless(meta), reply: reply}
	r.ID, _ = jsonrpc.MakeID(float64(s.last))
	r.ctx, r.cancel = context.WithCancel(s.ctx)
	if s.open[r.ID] = r; m.IsCall() && !s.shared() {
		s.byClient[m.ID] = r
	}
	if r.sessionless {
		maps.DeleteFunc(meta, func(key string, _ jsontext.Value) bool {
			return key != sdk.MetaKeyProtocolVersion && key != sdk.MetaKeyClientInfo && key != sdk.MetaKeyClientCapabilities
		})
		s.revision = meta
	} else if m.Method == methodInitialize {
		s.revision = nil
	}
	if s.work.Add(1); r.Method == methodCall {
		s.work.Add(1) // for its judge, which may have an outcome after the request is concluded
	}
	return r, nil
}

// forward sends a request on, unless it has been concluded meanwhile.
func (s *session) forward(r *request, of *run) bool {
	if s.shared() && r.token.IsValid() { // two clients may have chosen the same
		r.Params = with(r.Params, r.ID.Raw(), "_meta", "progressToken")
	}
	s.order.Lock()
	s.mu.Lock()
	open := s.open[r.ID] == r
	if open {
		r.sent, r.run = true, of
		if r.Method != methodListen && r.Method != methodTaskResult { // which are meant to last
			r.timer = time.AfterFunc(s.Timeout, func() { s.expire(r) })
		}
	}
	s.mu.Unlock()
	var err error
	if open {
		err = s.server.send(r.ctx, r.Request)
	}
	if s.order.Unlock(); err != nil {
		s.end(err)
	}
	return open
}

func (s *session) take(id jsonrpc.ID) *request {
	s.mu.Lock()
	defer s.mu.Unlock()
	r := s.open[id]
	if r != nil {
		delete(s.open, id)
		delete(s.byClient, r.clientID)
		if r.timer != nil {
			r.timer.Stop()
		}
	}
	return r
}

// conclude ends a request that has been taken. One that was cancelled gets no response.
func (s *session) conclude(r *request, response *jsonrpc.Response) {
	if response != nil {
		r.reply(&jsonrpc.Response{ID: r.clientID, Result: response.Result, Error: response.Error}) // the SDK still reads the original's id
	}
	r.cancel()
	s.work.Done()
}

// withdraw cancels a request. The server hears of that only if it has heard of the request.
func (s *session) withdraw(r *request, params []byte) {
	if s.take(r.ID) == nil {
		return
	}
	s.record(r.run, workspace.StatusCancelled, nil)
	if s.conclude(r, nil); r.sent {
		s.send(&jsonrpc.Request{Method: methodCancelled, Params: with(params, r.ID.Raw(), "requestId")})
	}
}

// ask makes a request of the gateway's own. It returns nil if no answer came in time.
func (s *session) ask(method string, params []byte, patience time.Duration) *jsonrpc.Response {
	s.mu.Lock()
	if s.revision != nil {
		params = with(params, s.revision, "_meta")
	}
	s.mu.Unlock()
	answer := make(chan *jsonrpc.Response, 1)
	r, refusal := s.admit(&jsonrpc.Request{Method: method, Params: params}, func(m jsonrpc.Message) bool {
		response, ok := m.(*jsonrpc.Response)
		if ok {
			answer <- response
		}
		return ok
	})
	if refusal != nil {
		return refusal
	}
	go s.forward(r, nil)
	select {
	case response := <-answer:
		return response
	case <-time.After(patience):
		if s.take(r.ID) != nil {
			s.conclude(r, nil)
		}
		return nil
	}
}

// expire gives up on a request, and on a server that then shows no sign of life.
func (s *session) expire(r *request) {
	s.mu.Lock()
	excused, probe := len(s.asked) > 0, "ping"
	if s.revision != nil {
		probe = "server/discover"
	}
	if excused && s.open[r.ID] == r { // the server may be waiting for a person
		r.timer.Reset(s.Timeout)
	}
	s.mu.Unlock()
	if excused || !r.clientID.IsValid() || s.take(r.ID) == nil {
		return
	}
	cause := fmt.Errorf("the MCP server did not answer %s within %s (--timeout)", value.Quote(r.Method), s.Timeout)
	s.Logger.Warn(cause.Error())
	s.record(r.run, workspace.StatusUnknown, nil)
	s.conclude(r, failure(jsonrpc.CodeInternalError, cause))
	s.send(&jsonrpc.Request{Method: methodCancelled, Params: marshal(map[string]any{"requestId": r.ID.Raw(), "reason": "timed out"})})
	if s.ask(probe, nil, min(s.Timeout, limit.MCPPingMaxWait)) == nil {
		s.end(fmt.Errorf("%w, nor a ping, so it was stopped", cause))
	}
}
