package node

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/vault"
)

// Salvage exports a ledger whose signing key is lost, as far as the kept checkpoint vouches for it.
func (n *Node) Salvage(ctx context.Context, name string, contents vault.Contents, create func(name string) (io.Writer, error)) (err error) {
	if err := n.check(name); err != nil {
		return err
	}
	shelf := n.Folder.Workspace(name)
	signed, err := shelf.Checkpoint()
	if err != nil {
		return err
	} else if signed == nil {
		return fmt.Errorf("without the signing key, an export needs the kept checkpoint, and there is no %s", shelf.CheckpointName())
	}
	log, err := n.openLog(ctx, name, nil, n.backends().Kafka, false)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, log.Close()) }()
	err = vault.Salvage(name, signed, contents, func(from int64) iter.Seq2[events.Batch, error] { return log.Read(ctx, from) }, create)
	if unsound(err) {
		return fault.BrokenEvidence.Errorf("%w", err)
	}
	return err
}
