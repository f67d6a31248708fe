// Package node opens, starts and stops the parts of one Writ process.
package node

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/folder"
	"github.com/writ-ledger/writ/internal/workspace"
	"github.com/writ-ledger/writ/ledger"
	ledgersqlite "github.com/writ-ledger/writ/ledger/sqlite"
	"github.com/writ-ledger/writ/projector"
	projectionsqlite "github.com/writ-ledger/writ/projector/sqlite"
)

// Config is what a node is made of.
type Config struct {
	Folder folder.Folder
	Only   []string // the workspaces that it may open; empty for all
	Clock  func() time.Time
	Logger *slog.Logger

	// Announce tells the user of something that was created.
	Announce func(message string)

	// These are passed on to each workspace.
	ProjectionMaxWait time.Duration
	Progress          func(workspace.Progress)
}

// A Node opens each workspace of a data folder when it is first asked for.
type Node struct {
	Config
	open sync.Map // of *workspace.Workspace, by name

	mu     sync.Mutex // held while one is being opened
	closed bool
	follow bool // keep projections up without waiting for a read
}

// New touches no file.
func New(config Config) *Node { return &Node{Config: config} }

// Open returns a workspace that exists.
func (n *Node) Open(ctx context.Context, name string) (*workspace.Workspace, error) {
	if w, ok := n.open.Load(name); ok {
		return w.(*workspace.Workspace), nil
	}
	if err := n.check(name); err != nil {
		return nil, err
	}
	if !n.Folder.Workspace(name).Exists() {
		return nil, workspace.Missing(fmt.Sprintf("%q in %s", name, n.Folder.Path))
	}
	return n.load(ctx, name)
}

// Create returns a workspace, having made it, the folder and the signing key if they are not there.
// It finishes the job of a process that crashed halfway.
func (n *Node) Create(ctx context.Context, name string) (*workspace.Workspace, error) {
	if err := n.check(name); err != nil {
		return nil, err
	}
	if !n.Folder.Workspace(name).Exists() {
		madeKey, err := n.Folder.Create(name)
		if err != nil {
			return nil, err
		}
		if madeKey {
			n.Announce(fmt.Sprintf("Created the signing key %s. Keep a copy: the ledger cannot grow without it.", n.Folder.KeyPath()))
		}
	}
	w, err := n.load(ctx, name)
	if err != nil {
		return nil, err
	}
	began, err := w.Begin(ctx)
	if began {
		n.Announce(fmt.Sprintf("Created the workspace %q in %s.", name, n.Folder.Path))
	}
	return w, err
}

func (n *Node) check(name string) error {
	if len(n.Only) > 0 && !slices.Contains(n.Only, name) {
		return fault.NoWorkspace.Errorf("this server does not serve that workspace")
	}
	if err := folder.CheckName(name); err != nil {
		return err
	}
	return n.Folder.Check()
}

func (n *Node) load(ctx context.Context, name string) (*workspace.Workspace, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.closed {
		return nil, fault.Unavailable.Errorf("Writ is stopping")
	}
	if w, ok := n.open.Load(name); ok {
		return w.(*workspace.Workspace), nil
	}
	signer, err := n.Folder.Signer()
	if err != nil {
		return nil, err
	}
	shelf := n.Folder.Workspace(name)
	log, err := ledgersqlite.Open(ctx, shelf.Ledger())
	if errors.Is(err, ledger.ErrDamaged) {
		return nil, fault.Stopped.Errorf("%w; restore it from a backup", err)
	} else if err != nil {
		return nil, err
	}
	w := workspace.Open(workspace.Config{
		Name: name, Log: log, Signer: signer, Shelf: shelf, Clock: n.Clock, Logger: n.Logger,
		ProjectionMaxWait: n.ProjectionMaxWait, Progress: n.Progress,
		OpenStore: func(ctx context.Context) (projector.Store, error) {
			path, err := shelf.Projection()
			if err != nil {
				return nil, err
			}
			return projectionsqlite.Open(ctx, path)
		},
	})
	n.open.Store(name, w)
	if n.follow {
		n.startProjector(ctx, w)
	}
	return w, nil
}

// startProjector only logs a failure: a projector that is down never delays a decision, and the
// next read tries again.
func (n *Node) startProjector(ctx context.Context, w *workspace.Workspace) {
	if err := w.Follow(ctx); err != nil {
		n.Logger.Error("the projector did not start", "workspace", w.Name, "error", err)
	}
}

// Ready fails if no workspace could decide a call now. One that is stopped does not take the others
// out of service.
func (n *Node) Ready(ctx context.Context) (err error) {
	n.open.Range(func(_, w any) bool {
		err = w.(*workspace.Workspace).Ready(ctx)
		return err != nil
	})
	return err
}

// Close closes every workspace. No request may be in flight.
func (n *Node) Close() (err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.closed = true
	n.open.Range(func(_, w any) bool {
		err = errors.Join(err, w.(*workspace.Workspace).Close())
		return true
	})
	n.open.Clear()
	return err
}
