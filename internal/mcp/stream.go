package mcp

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/writ-ledger/writ/internal/limit"
)

// A comment this often keeps proxies from closing a quiet stream.
const keepAliveInterval = 15 * time.Second

// A stream is the reply to one HTTP request: plain JSON if the response comes first, else events.
type stream struct {
	w           http.ResponseWriter
	sessionless bool

	mu                       sync.Mutex
	begun, closed, succeeded bool
}

func writeJSON(w http.ResponseWriter, status int, message jsonrpc.Message) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(limit.BodyMaxWait))
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(encode(message)) // a client that has gone needs no answer
}

func (s *stream) send(message jsonrpc.Message) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	response, last := message.(*jsonrpc.Response)
	switch {
	case s.closed:
		return false
	case last && !s.begun:
		writeJSON(s.w, s.statusFor(response), response)
	case !s.write("event: message\ndata: %s\n\n", encode(message)):
		return false
	}
	s.closed, s.succeeded = last, last && response.Error == nil
	return true
}

// statusFor gives the statuses by which a client without a session tells a server's revision.
func (s *stream) statusFor(response *jsonrpc.Response) int {
	if failed, ok := errors.AsType[*jsonrpc.Error](response.Error); ok && s.sessionless {
		switch failed.Code {
		case jsonrpc.CodeMethodNotFound:
			return http.StatusNotFound
		case jsonrpc.CodeInvalidParams, sdk.CodeHeaderMismatch, sdk.CodeMissingRequiredClientCapabilities, sdk.CodeUnsupportedProtocolVersion:
			return http.StatusBadRequest
		}
	}
	return http.StatusOK
}

func (s *stream) write(format string, args ...any) bool {
	if !s.begun {
		s.begun = true
		s.w.Header().Set("Content-Type", eventStream)
		s.w.Header().Set("Cache-Control", "no-cache")
	}
	control := http.NewResponseController(s.w)
	_ = control.SetWriteDeadline(time.Now().Add(limit.BodyMaxWait))
	_, err := fmt.Fprintf(s.w, format, args...)
	s.closed = err != nil || control.Flush() != nil
	return !s.closed
}

func (s *stream) comment() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.closed {
		s.write(":\n\n")
	}
}

// keep holds the stream open until done, or until the client hangs up.
func (s *stream) keep(client context.Context, done <-chan struct{}) {
	for {
		select {
		case <-done:
			return
		case <-client.Done():
			return
		case <-time.After(keepAliveInterval):
			s.comment()
		}
	}
}

// close must come before the handler returns. It reports whether a result was sent.
func (s *stream) close() bool {
	s.comment() // a cancelled request has an empty stream for its reply
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	return s.succeeded
}

// standing is a session's stream for what belongs to no request, and what waits for one to open.
type standing struct {
	mu      sync.Mutex
	current *stream
	hangUp  context.CancelFunc
	backlog []jsonrpc.Message
}

func (s *standing) send(message jsonrpc.Message) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current == nil || !s.current.send(message) {
		if s.backlog = append(s.backlog, message); len(s.backlog) > limit.MCPBacklogMaxMessages {
			s.backlog = s.backlog[1:]
		}
	}
	return true
}

// serve puts out in the place of any earlier stream.
func (s *standing) serve(client context.Context, out *stream, ended <-chan struct{}) {
	client, hangUp := context.WithCancel(client)
	defer hangUp()
	defer out.close()
	s.mu.Lock()
	if s.current != nil {
		s.hangUp()
	}
	s.current, s.hangUp = out, hangUp
	out.comment()
	for len(s.backlog) > 0 && out.send(s.backlog[0]) {
		s.backlog = s.backlog[1:]
	}
	s.mu.Unlock()
	out.keep(client, ended)
}
