package mcp

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/oklog/ulid/v2"

	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/workspace"
)

// A sink takes messages to the client, and reports false once it cannot.
type sink func(jsonrpc.Message) bool

// A session is one conversation with the server.
type session struct {
	*gateway
	id     string // the session_id of its calls
	server upstream
	aside  sink // for what belongs to no request; nil if clients that have no session share this one
	ended  chan struct{}

	order sync.Mutex // held while sending, so that a cancellation cannot overtake its request

	mu       sync.Mutex
	open     map[jsonrpc.ID]*request // by the id that the server sees
	byClient map[jsonrpc.ID]*request
	asked    map[jsonrpc.ID]bool // the server's requests that the client has yet to answer
	parked   []*run
	last     int64                     // of the ids
	revision map[string]jsontext.Value // the _meta of the gateway's own requests, where there is no initialize
	listing  listing
	leaving  bool  // the client has sent its last message
	cause    error // of its end
	told     bool  // a request has been answered with that
}

var errStopped = errors.New("the session has ended")

func (c *Config) newSessionID() string { return cmp.Or(c.Session, "mcp-"+ulid.Make().String()) }

func (g *gateway) begin(id string, aside sink) (*session, error) {
	server, err := g.Server.connect(g.Timeout)
	if err != nil {
		return nil, err
	}
	s := &session{gateway: g, id: id, server: server, aside: aside, ended: make(chan struct{}),
		open: map[jsonrpc.ID]*request{}, byClient: map[jsonrpc.ID]*request{}, asked: map[jsonrpc.ID]bool{}}
	go s.relay()
	return s, nil
}

func (s *session) shared() bool { return s.aside == nil }

// fromClient returns the request that the message has opened, if it has.
func (s *session) fromClient(message jsonrpc.Message, reply sink) *request {
	m, ok := message.(*jsonrpc.Request)
	switch {
	case !ok:
		s.mu.Lock()
		delete(s.asked, message.(*jsonrpc.Response).ID)
		s.mu.Unlock()
		s.send(message)
	case m.IsCall():
		return s.accept(m, reply)
	case m.Method == methodCall || passesFor(m.Method, methodCall):
		s.Logger.Warn("dropped a tools/call that has no id")
	case m.Method == methodCancelled:
		s.mu.Lock()
		r := s.byClient[idOf(members(m.Params)["requestId"])]
		s.mu.Unlock()
		if r != nil {
			s.withdraw(r, m.Params)
		}
	default:
		s.send(m)
	}
	return nil
}

func (s *session) send(message jsonrpc.Message) {
	s.order.Lock()
	err := s.server.send(s.ctx, message)
	if s.order.Unlock(); err != nil {
		s.end(err)
	}
}

// drain waits for the answers that a client which has sent its last message may still read. No
// call runs on an approval that comes after that.
func (s *session) drain(ctx context.Context) {
	s.mu.Lock()
	s.leaving = true
	var held, others []*request
	for _, r := range s.byClient {
		if r.held && !r.sent || r.Method == methodListen {
			held = append(held, r)
		} else {
			others = append(others, r)
		}
	}
	s.mu.Unlock()
	for _, r := range held {
		s.withdraw(r, nil)
	}
	ctx, cancel := context.WithTimeout(ctx, limit.MCPDrainMaxWait)
	defer cancel()
	for _, r := range others {
		select {
		case <-r.ctx.Done():
		case <-ctx.Done():
		}
	}
}

// end answers every open request with the cause, and closes the server. The first cause stands.
func (s *session) end(cause error) {
	s.mu.Lock()
	if s.cause != nil {
		s.mu.Unlock()
		return
	}
	s.work.Add(1)
	defer s.work.Done()
	open, parked := slices.Collect(maps.Keys(s.open)), s.parked
	s.cause, s.told, s.parked = cause, len(s.byClient) > 0, nil
	s.mu.Unlock()
	if !errors.Is(cause, errStopped) {
		s.Logger.Error(cause.Error(), "session_id", s.id)
	}
	for _, unfinished := range parked {
		s.record(unfinished, workspace.StatusUnknown, nil)
	}
	for _, id := range open {
		if r := s.take(id); r != nil {
			s.record(r.run, workspace.StatusUnknown, nil)
			go s.conclude(r, failure(jsonrpc.CodeInternalError, cause)) // a client that does not read must not keep the server alive
		}
	}
	s.server.close()
	close(s.ended)
}

// stop returns once the server is gone.
func (s *session) stop() {
	s.end(errStopped)
	<-s.ended
}
