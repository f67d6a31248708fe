// Package mcp is the gateway between an MCP client and an MCP server. It has each tools/call
// decided, registers the tools that are listed, and relays every other message.
//
// It works on messages, so that it needs to know few methods and rounds no number. Each message is
// decoded and encoded again: a server never reads a member of an envelope that the gateway did not.
package mcp

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/writ-ledger/writ/internal/client"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
)

// Config says whom a gateway governs, and how.
type Config struct {
	Writ    *client.Client
	Agent   string
	Session string            // the session_id of every call; if it is empty, each MCP session has its own
	Fields  map[string]string // those of events.CharterFields that every call has
	Server  Server
	Hold    time.Duration // of an escalated call; 0 refuses it at once
	Timeout time.Duration // for the server's answer, or its next report of progress
	Logger  *slog.Logger
}

// A Server is a Command or a Remote. Each session has a connection of its own.
type Server interface {
	connect(patience time.Duration) (upstream, error)
}

// An upstream is one connection to the server. An error from it ends the session.
type upstream interface {
	// send returns once a later message cannot overtake this one. A request's ctx ends with it.
	send(ctx context.Context, message jsonrpc.Message) error
	receive() (jsonrpc.Message, error)
	// close makes the others return, and leaves nothing running.
	close()
}

type gateway struct {
	Config
	ctx      context.Context // of requests to Writ, which outlive their sessions
	abandon  context.CancelFunc
	work     sync.WaitGroup // all that may still have an outcome to record
	outcomes atomic.Int64   // on their way

	gathering    sync.Mutex
	gatheredFrom time.Time
	leave        chan struct{}
}

func newGateway(config Config) *gateway {
	g := &gateway{Config: config}
	if remote, ok := config.Server.(Remote); ok { // the rest of its URL may hold secrets
		endpoint := url.URL{Scheme: remote.URL.Scheme, Host: remote.URL.Host, Path: remote.URL.Path, RawPath: remote.URL.RawPath}
		g.Fields = map[string]string{"mcp_endpoint": endpoint.String()}
		maps.Copy(g.Fields, config.Fields)
	}
	g.ctx, g.abandon = context.WithCancel(context.Background())
	return g
}

// flush waits for the outcomes, once every session has ended.
func (g *gateway) flush() {
	done := make(chan struct{})
	go func() { g.work.Wait(); close(done) }()
	within(limit.MCPDrainMaxWait, done)
	g.abandon()
	within(limit.MCPExitMaxWait, done) // so that what was lost is logged
}

func within(d time.Duration, done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	case <-time.After(d):
		return false
	}
}

// insist repeats a request to Writ for as long as patience, while its failure may pass.
func insist(ctx context.Context, patience time.Duration, request func(context.Context) error) error {
	until := time.Now().Add(patience)
	for pause := 50 * time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
		try, cancel := context.WithTimeout(ctx, limit.MCPWritMaxWait)
		err := request(try)
		cancel()
		if err == nil || !passing(err) || time.Until(until) < pause || within(pause, ctx.Done()) {
			return err
		}
	}
}

// passing is true of a 503 and of a lost connection.
func passing(err error) bool {
	switch codeOf(err) {
	case fault.Overloaded, fault.Stopped, fault.ProjectionBehind, fault.Unavailable:
		return true
	}
	return false
}

func codeOf(err error) fault.Code {
	if reported, ok := errors.AsType[*client.Error](err); ok {
		return reported.Failure.Error.Code
	}
	return fault.Unavailable
}
