package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/api"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/workspace"
)

// Peers are the connections to the other nodes.
type Peers struct{ transport *http.Transport }

// NewPeers connects to each when it is first called, and never through a proxy.
func NewPeers() *Peers {
	return &Peers{&http.Transport{MaxIdleConnsPerHost: 256, IdleConnTimeout: limit.IdleMaxWait / 2}}
}

// Close drops the connections.
func (p *Peers) Close() { p.transport.CloseIdleConnections() }

// Post has the node at address do something itself. Its refusals keep their codes.
func (p *Peers) Post(ctx context.Context, address, key, path string, body, reply any) error {
	c, err := New(address, key, "")
	if err != nil {
		return err
	}
	c.http.Transport = p.transport
	c.header.Set(api.ForwardedHeader, "1")
	_, err = c.Post(ctx, path, body, reply)
	return coded(err)
}

// Decide is Post for calls.
func (p *Peers) Decide(ctx context.Context, address, key string, calls []*events.Call) ([]workspace.Outcome, error) {
	var reply api.Answers
	if err := p.Post(ctx, address, key, "intercept/batch", api.Batch{Calls: calls}, &reply); err != nil {
		return nil, err
	}
	if len(reply.Answers) != len(calls) {
		return nil, fmt.Errorf("%s gave %d answers to %d calls", address, len(reply.Answers), len(calls))
	}
	outcomes := make([]workspace.Outcome, len(calls))
	for i, entry := range reply.Answers {
		outcomes[i].Err = coded(Decode(entry.Value, &outcomes[i].Answer))
	}
	return outcomes, nil
}

func coded(err error) error {
	if reported, ok := errors.AsType[*Error](err); ok {
		return reported.Failure.Error.Code.Errorf("%s", reported)
	}
	return err
}
