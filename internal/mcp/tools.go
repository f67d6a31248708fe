package mcp

import (
	"context"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/workspace"
)

// A page is a result of tools/list.
type page struct {
	Tools      []jsontext.Value `json:"tools"`
	NextCursor *string          `json:"nextCursor,omitzero"` // an empty one is a cursor too
}

func readPage(result []byte) (p page) {
	_ = json.Unmarshal(result, &p, lenient) // what is no list registers nothing
	return p
}

// listing is the state of the gateway's own walk through the pages.
type listing struct {
	running, again bool
	missed         bool // Writ was away when tools passed
}

// listed registers a page that the client asked for. It may never ask for the others.
func (s *session) listed(r *request, result []byte) {
	p := readPage(result)
	if s.register(p.Tools) && p.NextCursor != nil && members(r.Params)["cursor"] == nil {
		s.relist()
	}
}

// catchUp registers what Writ has missed, now that it answers.
func (s *session) catchUp() {
	s.mu.Lock()
	missed := s.listing.missed
	s.listing.missed = false
	s.mu.Unlock()
	if missed {
		s.relist()
	}
}

// relist registers every page. Changes that come meanwhile cause one more walk between them.
func (s *session) relist() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.listing.again = true; s.listing.running || s.cause != nil {
		return
	}
	s.listing.running = true
	s.work.Go(func() {
		for s.walkDue() {
			s.walk()
		}
	})
}

func (s *session) walkDue() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listing.running, s.listing.again = s.listing.again && s.cause == nil, false
	return s.listing.running
}

func (s *session) walk() {
	params := []byte("{}")
	for range limit.MCPListMaxPages {
		response := s.ask(methodList, params, s.Timeout)
		if response == nil || response.Error != nil {
			s.Logger.Warn("the MCP server did not list its tools, so their schemas may be out of date")
			return
		}
		p := readPage(response.Result)
		if !s.register(p.Tools) || p.NextCursor == nil {
			return
		}
		params = with(nil, *p.NextCursor, "cursor")
	}
	s.Logger.Warn("the list of tools is longer than the limit, and the rest was not registered", "pages", limit.MCPListMaxPages)
}

// register reports whether Writ took part. It takes all of a list or none, so one that it refuses
// is halved until the tools at fault stand alone.
func (s *session) register(tools []jsontext.Value) bool {
	if len(tools) == 0 {
		return true
	}
	var registered workspace.Registered
	err := insist(s.ctx, limit.MCPRetryMaxWait, func(ctx context.Context) error {
		_, err := s.Writ.Upload(ctx, "tools", nil, marshal(page{Tools: tools}), &registered)
		return err
	})
	switch code := codeOf(err); {
	case err == nil:
		s.reportChanges(&registered)
	case code != fault.Malformed && code != fault.TooLarge && code != fault.AtCapacity:
		s.Logger.Error("tools were not registered", "error", err)
		s.mu.Lock()
		s.listing.missed = true
		s.mu.Unlock()
		return false
	case len(tools) == 1:
		s.Logger.Warn("a tool was not registered; its calls are still decided", "tool", text(members(tools[0])["name"]), "error", err)
	default:
		return s.register(tools[:len(tools)/2]) && s.register(tools[len(tools)/2:])
	}
	return true
}

func (s *session) reportChanges(registered *workspace.Registered) {
	for _, tool := range registered.Tools {
		if tool.Changed && tool.Version > 1 {
			s.Logger.Warn("a tool's schema has changed; `writ policies` shows any rule that no longer fits", "tool", tool.Name, "version", tool.Version)
		}
	}
	for _, broken := range registered.Breaks {
		s.Logger.Warn("a ratified rule no longer fits its tool", "policy_id", broken.PolicyID, "break", broken.Message)
	}
}
