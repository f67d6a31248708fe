package node

import (
	"context"
	"sync"

	"github.com/writ-ledger/writ/internal/webhook"
	"github.com/writ-ledger/writ/internal/workspace"
)

// feeds returns one for each endpoint.
func (n *Node) feeds(t *tenant) (feeds []*webhook.Feed) {
	for _, endpoint := range n.Webhooks {
		// Until a node on Kafka has decided a call, none of them leads, and each waits a time of its own.
		feeds = append(feeds, &webhook.Feed{Endpoint: endpoint, Workspace: t.Workspace, Leads: func() bool { return n.Address == "" || t.Writes() }})
	}
	return feeds
}

// beginFeeds comes before the first call is taken, so that none goes unannounced.
func (n *Node) beginFeeds(ctx context.Context, w *workspace.Workspace) error {
	for _, feed := range n.feeds(n.tenant(w.Name)) {
		if err := feed.Begin(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (n *Node) runFeeds(ctx context.Context, t *tenant, running *sync.WaitGroup) {
	for _, feed := range n.feeds(t) {
		running.Go(func() {
			failing := false
			feed.Run(ctx, func(err error) {
				switch {
				case err != nil && !failing && ctx.Err() == nil:
					n.Logger.Error("a webhook is not advancing", "workspace", t.Name, "error", err)
					t.failingFeeds.Add(1)
				case err == nil && failing:
					t.failingFeeds.Add(-1)
				}
				failing = err != nil
			})
		})
	}
}
