package mcp

import (
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/writ-ledger/writ/internal/limit"
)

// relay takes the server's messages to the client, until the session ends.
func (s *session) relay() {
	for {
		message, err := s.server.receive()
		switch m := message.(type) {
		case *jsonrpc.Response:
			s.answered(m)
		case *jsonrpc.Request:
			s.pass(m)
		default:
			s.end(err)
			return
		}
	}
}

func (s *session) answered(response *jsonrpc.Response) {
	s.mu.Lock()
	r := s.open[response.ID]
	awaited := r != nil && r.sent
	s.mu.Unlock()
	if !awaited || s.take(r.ID) == nil {
		return
	}
	switch {
	case r.run != nil:
		s.ran(r.run, response)
	case response.Error != nil:
	case r.Method == methodList && r.clientID.IsValid():
		go func() { s.listed(r, response.Result); s.conclude(r, response) }() // so that a tool is registered before it is called
		return
	case r.Method == methodListen && metaOf(response.Result)[sdk.MetaKeySubscriptionID] != nil:
		response.Result = with(response.Result, r.clientID.Raw(), "_meta", sdk.MetaKeySubscriptionID)
	case strings.HasPrefix(r.Method, "tasks/"):
		s.followTask(r, response.Result)
	}
	s.conclude(r, response)
}

// pass relays a request or a notification of the server's.
func (s *session) pass(m *jsonrpc.Request) {
	if m.Method == methodChanged {
		s.relist()
	}
	if m.IsCall() {
		if err := s.expect(m.ID); err != nil {
			refusal := failure(jsonrpc.CodeInternalError, err)
			refusal.ID = m.ID
			s.send(refusal)
			return
		}
	}
	if r := s.carrier(m); (r == nil || !r.reply(m)) && !s.shared() {
		s.aside(m)
	}
}

func (s *session) expect(id jsonrpc.ID) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.shared():
		return fmt.Errorf("a client of revision %s takes no requests", sessionlessRevision)
	case len(s.asked) >= limit.MCPSessionMaxRequests:
		return fmt.Errorf("the client is at its limit of %d open requests", limit.MCPSessionMaxRequests)
	}
	s.asked[id] = true
	return nil
}

// carrier picks the request with whose answer a message travels, and gives the message the ids
// that the client knows.
func (s *session) carrier(m *jsonrpc.Request) *request {
	params := members(m.Params)
	s.mu.Lock()
	defer s.mu.Unlock()
	if subscription := members(params["_meta"])[sdk.MetaKeySubscriptionID]; subscription != nil {
		r := s.open[idOf(subscription)]
		if r != nil {
			m.Params = with(m.Params, r.clientID.Raw(), "_meta", sdk.MetaKeySubscriptionID)
		}
		return r
	}
	switch m.Method {
	case methodProgress:
		r := s.reportedOn(idOf(params["progressToken"]))
		if r != nil && r.timer != nil {
			r.timer.Reset(s.Timeout)
		}
		if r != nil && s.shared() {
			m.Params = with(m.Params, r.token.Raw(), "progressToken")
		}
		return r
	case methodCancelled:
		id := idOf(params["requestId"])
		if r := s.open[id]; !s.asked[id] && r != nil && r.Method == methodListen {
			m.Params = with(m.Params, r.clientID.Raw(), "requestId")
			return r
		}
		delete(s.asked, id)
	}
	// Nothing says which request it is about. Within one client's session, any will do.
	var found *request
	for _, r := range s.open {
		if r.sent && r.clientID.IsValid() && r.Method != methodListen {
			if found != nil {
				return nil
			} else if found = r; !s.shared() {
				break
			}
		}
	}
	return found
}

func (s *session) reportedOn(token jsonrpc.ID) *request {
	if s.shared() {
		return s.open[token]
	}
	for _, r := range s.byClient {
		if r.token == token && token.IsValid() {
			return r
		}
	}
	return nil
}
