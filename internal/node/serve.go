package node

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync"

	"github.com/writ-ledger/writ/internal/api"
	"github.com/writ-ledger/writ/internal/console"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/workspace"
)

// DefaultWorkspace is the one that is meant when none is named.
const DefaultWorkspace = "default"

// Serve answers on listener until ctx ends, then lets the requests in flight finish. It closes the
// listener. It fails at once if none of its workspaces can decide.
func (n *Node) Serve(ctx context.Context, listener net.Listener, version string) error {
	defer listener.Close()
	n.serving.Store(true)
	if err := n.start(ctx); ctx.Err() != nil {
		return nil // to be stopped while recovering is no failure
	} else if err != nil {
		return err
	}
	var tending sync.WaitGroup
	defer tending.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	tending.Go(func() { n.tend(ctx) })

	// Close does not wait for handlers, and the workspaces must outlive them.
	var handling sync.RWMutex
	handler := console.Before(api.New(n, n.Logger, version), n, n.Logger)
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if handling.TryRLock() {
				defer handling.RUnlock()
				handler.ServeHTTP(w, r)
			} else {
				panic(http.ErrAbortHandler)
			}
		}),
		ReadHeaderTimeout: limit.HeaderMaxWait, ReadTimeout: limit.BodyMaxWait, IdleTimeout: limit.IdleMaxWait, MaxHeaderBytes: limit.HeaderMaxBytes,
		ErrorLog: slog.NewLogLogger(n.Logger.Handler(), slog.LevelWarn),
	}
	bound(server, limit.ServerMaxConnections)
	server.RegisterOnShutdown(func() {
		for _, t := range n.tenants() {
			t.EndWaits()
		}
	})
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	n.Logger.Info("listening", "address", "http://"+listener.Addr().String(), "console", "http://"+listener.Addr().String()+console.Root, "version", version)

	var err error
	select {
	case err = <-failed:
	case <-ctx.Done():
	}
	n.Logger.Info("stopping")
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), limit.StopMaxWait)
	defer cancel()
	if server.Shutdown(grace) != nil {
		n.Logger.Warn("cutting off the requests that are still in flight")
		_ = server.Close()
	}
	handling.Lock()
	return err
}

// start recovers the workspaces, so that the first call finds them ready.
func (n *Node) start(ctx context.Context) error {
	names := n.Only
	if len(names) == 0 {
		var err error
		if names, err = n.Folder.Workspaces(); err != nil {
			return err
		}
	}
	if len(names) == 0 {
		names = []string{DefaultWorkspace}
	}
	var failures []error
	for _, name := range names {
		if err := n.startWorkspace(ctx, name); err != nil {
			failures = append(failures, err)
		}
	}
	if len(failures) == len(names) {
		return errors.Join(failures...)
	}
	for _, err := range failures {
		n.Logger.Error("a workspace cannot decide", "error", err)
	}
	return nil
}

func (n *Node) startWorkspace(ctx context.Context, name string) error {
	w, err := n.Create(ctx, name)
	if err != nil {
		return err
	}
	if err := w.Ready(ctx); err != nil {
		return err
	}
	if err := n.beginFeeds(ctx, w); err != nil {
		return err
	}
	keys, err := w.Keys(ctx, workspace.SystemUser("serve"))
	if err != nil {
		return err
	}
	head, err := w.Checkpoint(ctx, workspace.SystemUser("serve"))
	if err != nil {
		return err
	}
	n.Logger.Info("serving", "workspace", name, "verifier_key", head.Key)
	if !slices.ContainsFunc(keys.Keys, func(k *workspace.Key) bool { return k.RevokedAt == 0 }) {
		command := "writ keys create --role agent"
		if name != DefaultWorkspace {
			command += " --workspace " + name
		}
		n.Logger.Warn("nobody can call this workspace, since it has no API key: make one with `"+command+"`; there is no need to restart", "workspace", name)
	}
	return nil
}
