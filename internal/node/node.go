// Package node opens, starts and stops the parts of one Writ process.
package node

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/writ-ledger/writ/internal/broker"
	"github.com/writ-ledger/writ/internal/client"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/folder"
	"github.com/writ-ledger/writ/internal/intake"
	"github.com/writ-ledger/writ/internal/model"
	"github.com/writ-ledger/writ/internal/trace"
	"github.com/writ-ledger/writ/internal/webhook"
	"github.com/writ-ledger/writ/internal/workspace"
	"github.com/writ-ledger/writ/ledger"
	"github.com/writ-ledger/writ/projector"
)

// Config is what a node is made of.
type Config struct {
	Folder folder.Folder
	Only   []string // the workspaces that it may open; empty for all
	Clock  func() time.Time
	Logger *slog.Logger

	Kafka      broker.Cluster // with no broker for the embedded ledger
	ClickHouse string         // a DSN; empty for the embedded projection

	// Address is the URL at which the other nodes on Kafka reach this one.
	Address string

	Webhooks []*webhook.Endpoint // that a server tells
	Tracer   *trace.Tracer       // nil for none; the node closes it
	Model    *model.Client       // nil for none

	// Announce tells the user of something that was created.
	Announce func(message string)

	// These are passed on to each workspace.
	ProjectedElsewhere bool
	ProjectionMaxWait  time.Duration
	Progress           func(workspace.Progress)
}

// A Node opens each workspace of a data folder when it is first asked for.
type Node struct {
	Config
	open    sync.Map // of *tenant, by name
	peers   *client.Peers
	serving atomic.Bool

	mu     sync.Mutex // held while one is being opened
	closed bool
}

// A tenant is an open workspace, with what the node runs for it.
type tenant struct {
	*workspace.Workspace
	release func() error // of its folder

	intake  atomic.Pointer[intake.Intake]
	relieve atomic.Pointer[string] // the writer from which this node is to take it over
	silent  atomic.Pointer[string] // the writer that has let a call time out

	failingFeeds atomic.Int32
}

// New touches no file.
func New(config Config) *Node { return &Node{Config: config, peers: client.NewPeers()} }

// DraftingModel returns the node's model, or nil.
func (n *Node) DraftingModel() *model.Client { return n.Model }

func (n *Node) tenant(name string) *tenant {
	found, _ := n.open.Load(name)
	t, _ := found.(*tenant)
	return t
}

// tenants returns those that are open, by name.
func (n *Node) tenants() (all []*tenant) {
	for _, t := range n.open.Range {
		all = append(all, t.(*tenant))
	}
	slices.SortFunc(all, func(a, b *tenant) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// Open returns a workspace that exists: in the folder or, unless a stranger may be asking, on Kafka.
func (n *Node) Open(ctx context.Context, name string) (*workspace.Workspace, error) {
	if t := n.tenant(name); t != nil {
		return t.Workspace, nil
	}
	if err := n.check(name); err != nil {
		return nil, err
	}
	known := n.Folder.Workspace(name).Exists()
	var err error
	if !known && !n.serving.Load() {
		known, err = n.adopt(ctx, name)
	}
	if err != nil {
		return nil, err
	} else if !known {
		return nil, n.missing(name)
	}
	return n.load(ctx, name, false)
}

// adopt gives the folder a place for a workspace that is on Kafka already. That takes its signing
// key, and never a new one.
func (n *Node) adopt(ctx context.Context, name string) (found bool, err error) {
	if found, err = n.onKafka(ctx, name); !found {
		return false, err
	}
	if _, err := n.Folder.Signer(); err != nil {
		return false, fmt.Errorf("the workspace %q is on Kafka already, and %w", name, err)
	}
	return true, n.makePlace(name)
}

func (n *Node) makePlace(name string) error {
	madeKey, err := n.Folder.Create(name)
	if madeKey && err == nil {
		n.Announce(fmt.Sprintf("Created the signing key %s. Keep a copy: the ledger cannot grow without it.", n.Folder.KeyPath()))
	}
	if err == nil && n.backends() != (folder.Backends{}) {
		err = n.Folder.Workspace(name).SetBackends(n.backends())
	}
	return err
}

// Create returns a workspace, having made it, the folder and the signing key if they are not there.
// It finishes the job of a process that crashed halfway.
func (n *Node) Create(ctx context.Context, name string) (*workspace.Workspace, error) {
	if err := n.check(name); err != nil {
		return nil, err
	}
	if !n.Folder.Workspace(name).Exists() {
		found, err := n.adopt(ctx, name)
		if !found && err == nil {
			err = n.makePlace(name)
		}
		if err != nil {
			return nil, err
		}
	}
	w, err := n.load(ctx, name, true)
	if err != nil {
		return nil, err
	}
	began, err := w.Begin(ctx)
	if where := "in " + n.Folder.Path; began {
		if n.backends().Kafka {
			where = "on Kafka"
		}
		n.Announce(fmt.Sprintf("Created the workspace %q %s.", name, where))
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
	if err := n.Folder.Check(); err != nil {
		return err
	}
	return n.checkBackends(name)
}

func (n *Node) load(ctx context.Context, name string, create bool) (_ *workspace.Workspace, err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.closed {
		return nil, fault.Unavailable.Errorf("Writ is stopping")
	}
	if t := n.tenant(name); t != nil {
		return t.Workspace, nil
	}
	signer, err := n.Folder.Signer()
	if err != nil {
		return nil, err
	}
	shelf := n.Folder.Workspace(name)
	release, err := shelf.Use(false)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = release()
		}
	}()
	if err := n.checkBackends(name); err != nil { // again, now that no migration can begin
		return nil, err
	}
	kept, err := shelf.Checkpoint()
	if err != nil {
		return nil, err
	}
	log, err := n.openLog(ctx, name, signer, n.backends().Kafka, create && kept == nil)
	if err != nil {
		return nil, err
	}
	w := workspace.Open(workspace.Config{
		Name: name, Log: log, Signer: signer, AddKey: n.Folder.AddKey, Shelf: shelf, Clock: n.Clock, Logger: n.Logger, Tracer: n.Tracer, Model: n.Model, Address: n.Address,
		ProjectedElsewhere: n.ProjectedElsewhere, ProjectionMaxWait: n.ProjectionMaxWait, Progress: n.Progress,
		OpenStore: func(ctx context.Context) (projector.Store, error) { return n.openStore(ctx, name) },
		CompareStore: func(ctx context.Context, log ledger.Log, progress func(done, total int64)) (*projector.Comparison, error) {
			return n.compareStore(ctx, name, log, progress)
		},
	})
	n.open.Store(name, &tenant{Workspace: w, release: release})
	return w, nil
}

// Ready fails if no workspace could decide a call now. One that is stopped does not take the others
// out of service, and neither does a part that calls over HTTP do not need: those are named.
func (n *Node) Ready(ctx context.Context) (degraded []string, err error) {
	ready := false
	for _, t := range n.tenants() {
		if failure := t.Ready(ctx); failure != nil {
			err, degraded = failure, append(degraded, "workspace")
			continue
		}
		if ready = true; !t.Projecting() {
			degraded = append(degraded, "projection")
		}
		if t.failingFeeds.Load() > 0 {
			degraded = append(degraded, "webhook")
		}
		if in := t.intake.Load(); n.backends().Kafka && (in == nil || in.Err() != nil) {
			degraded = append(degraded, "intake")
		}
	}
	if slices.Sort(degraded); ready {
		err = nil
	}
	return slices.Compact(degraded), err
}

// Close closes every workspace. No request may be in flight.
func (n *Node) Close() (err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.closed = true
	for _, t := range n.tenants() {
		if in := t.intake.Load(); in != nil {
			err = errors.Join(err, in.Close())
		}
		err = errors.Join(err, t.Close(), t.release())
	}
	n.open.Clear()
	n.peers.Close()
	n.Tracer.Close()
	return err
}
