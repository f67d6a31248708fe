package node

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/folder"
	"github.com/writ-ledger/writ/internal/sqlfile"
	"github.com/writ-ledger/writ/internal/workspace"
	"github.com/writ-ledger/writ/ledger"
	"github.com/writ-ledger/writ/ledger/kafka"
	ledgersqlite "github.com/writ-ledger/writ/ledger/sqlite"
	"github.com/writ-ledger/writ/projector"
	"github.com/writ-ledger/writ/projector/clickhouse"
	projectionsqlite "github.com/writ-ledger/writ/projector/sqlite"
	"github.com/writ-ledger/writ/vault"
)

// backends are those that the node was given.
func (n *Node) backends() folder.Backends {
	return folder.Backends{Kafka: len(n.Kafka.Brokers) > 0, ClickHouse: n.ClickHouse != ""}
}

// checkBackends refuses any but those that the folder remembers: for this workspace or, if it is new
// to the folder, for one of the others. A forgotten flag must not begin a second ledger.
func (n *Node) checkBackends(name string) (err error) {
	names := []string{name}
	if !n.Folder.Workspace(name).Exists() {
		if names, err = n.Folder.Workspaces(); err != nil || len(names) == 0 {
			return err
		}
	}
	var kept folder.Backends
	for _, other := range names {
		if kept, err = n.Folder.Workspace(other).Backends(); err != nil || kept == n.backends() {
			return err
		}
	}
	return fault.Stopped.Errorf("in the data folder %s, the workspace %s is used with %s, and this command has %s: give the same, or move it with `writ migrate --workspace %[2]s`",
		n.Folder.Path, names[len(names)-1], kept, n.backends())
}

// onKafka reports whether Kafka has a ledger of that name.
func (n *Node) onKafka(ctx context.Context, name string) (bool, error) {
	if !n.backends().Kafka {
		return false, nil
	}
	log, err := kafka.Open(ctx, kafka.Options{Cluster: n.Kafka, Workspace: name})
	if errors.Is(err, kafka.ErrEmpty) {
		return false, nil
	} else if err != nil {
		return false, stopIfDamaged(err)
	}
	return true, log.Close()
}

func stopIfDamaged(err error) error {
	if errors.Is(err, ledger.ErrDamaged) {
		return fault.Stopped.Errorf("%w; restore it from a backup", err)
	}
	return err
}

// openLog makes a topic only if create is set. SQLite's file is made either way: the kept checkpoint
// then shows whether events were lost. signer may be nil.
func (n *Node) openLog(ctx context.Context, name string, signer *vault.Signer, onKafka, create bool) (ledger.Log, error) {
	shelf := n.Folder.Workspace(name)
	if !onKafka {
		log, err := ledgersqlite.Open(ctx, shelf.Ledger())
		if sqlfile.IsMisfit(err) { // its statements are fixed, and another format has an error of its own
			err = fmt.Errorf("%w: %w", ledger.ErrDamaged, err)
		}
		return log, stopIfDamaged(err)
	}
	var logger *slog.Logger // a command does not repeat the server's warnings at every run
	if n.serving.Load() {
		logger = n.Logger
	}
	options := kafka.Options{Cluster: n.Kafka, Workspace: name, Create: create, Logger: logger}
	if signer != nil {
		options.Cache = signedIndex{shelf, signer}
	}
	log, err := kafka.Open(ctx, options)
	if errors.Is(err, kafka.ErrEmpty) {
		if kept, _ := shelf.Checkpoint(); kept == nil {
			return nil, workspace.Missing(fmt.Sprintf("%q on Kafka", name))
		}
		return nil, fault.Stopped.Errorf("%w, but events were signed into %s: check that --kafka names the right cluster, or restore the topic", err, shelf.CheckpointName())
	}
	return log, stopIfDamaged(err)
}

func (n *Node) openStore(ctx context.Context, name string) (projector.Store, error) {
	if n.ClickHouse != "" {
		return clickhouse.Open(ctx, n.ClickHouse, name)
	}
	path, err := n.Folder.Workspace(name).Projection()
	if err != nil {
		return nil, err
	}
	return projectionsqlite.Open(ctx, path)
}

func (n *Node) compareStore(ctx context.Context, name string, log ledger.Log, progress func(done, total int64)) (*projector.Comparison, error) {
	if n.ClickHouse != "" {
		return clickhouse.Compare(ctx, n.ClickHouse, name, log, progress)
	}
	path, err := n.Folder.Workspace(name).Projection()
	if err != nil {
		return nil, err
	}
	comparison, err := projectionsqlite.Compare(ctx, path, name, log, progress)
	return comparison, sqlfile.Advise(err)
}

// signedIndex is as well protected as a batch, since it says which batches count.
type signedIndex struct {
	shelf  folder.Workspace
	signer *vault.Signer
}

func (s signedIndex) Load() []byte {
	data, _ := s.signer.OpenCache(s.shelf.Index()) // without it, the topic is read from its start
	return data
}

func (s signedIndex) Store(data []byte) { _ = s.shelf.PutIndex(s.signer.SignCache(data)) }
