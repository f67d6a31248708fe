package node

import (
	"context"
	"sync"
	"time"

	"github.com/writ-ledger/writ/internal/intake"
	"github.com/writ-ledger/writ/internal/pause"
)

const tendInterval = time.Second

// tend runs the parts that a server keeps beside each workspace, also one that is opened later.
func (n *Node) tend(ctx context.Context) {
	var starting sync.WaitGroup
	defer starting.Wait()
	for begun := map[*tenant]bool{}; ctx.Err() == nil; pause.For(ctx, tendInterval) {
		for _, t := range n.tenants() {
			if begun[t] {
				continue
			}
			begun[t] = true
			starting.Go(func() { n.insist(ctx, t, "the projector", t.Follow) })
			starting.Go(func() {
				for ; ctx.Err() == nil; pause.For(ctx, tendInterval) {
					_ = t.ExpireGrants(ctx) // a grant ends on time with or without its event, and this is tried again
					if n.Model != nil && t.Writer() != "" {
						_ = t.Ready(ctx) // so that it knows whether the writer has guards to wait for
					}
				}
			})
			n.runFeeds(ctx, t, &starting)
			if n.backends().Kafka {
				starting.Go(func() {
					n.insist(ctx, t, "the intake", func(ctx context.Context) error { return n.startIntake(ctx, t) })
				})
			}
		}
		n.balance()
	}
}

// insist tries until a part has started. Calls over HTTP are decided without it meanwhile.
func (n *Node) insist(ctx context.Context, t *tenant, part string, start func(context.Context) error) {
	for said := false; ctx.Err() == nil; pause.For(ctx, tendInterval) {
		err := t.Ready(ctx)
		if err == nil {
			err = start(ctx)
		}
		if err == nil {
			return
		}
		if !said && ctx.Err() == nil {
			n.Logger.Error(part+" did not start, and is tried again", "workspace", t.Name, "error", err)
		}
		said = true
	}
}

func (n *Node) startIntake(ctx context.Context, t *tenant) error {
	in, err := intake.Start(ctx, intake.Config{Cluster: n.Kafka, Workspace: t.Workspace, Logger: n.Logger, Leads: func() bool { return t.forwardTo() == "" }})
	t.intake.Store(in)
	return err
}
