package node

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/folder"
	"github.com/writ-ledger/writ/internal/workspace"
	"github.com/writ-ledger/writ/ledger"
	"github.com/writ-ledger/writ/vault"
)

// A verifier checks a workspace's ledger, or a copy of it, under the signing key and against the kept checkpoint.
type verifier struct {
	kept   int64 // the checkpoint's size, or 0
	verify func(iter.Seq2[events.Batch, error]) (vault.Summary, error)
}

// verifier must be called before the ledger is read, which is then never behind the checkpoint.
func (n *Node) verifier(name string, signer *vault.Signer) (v verifier, err error) {
	var kept []vault.Kept
	if signed, err := n.Folder.Workspace(name).Checkpoint(); err != nil {
		return v, err
	} else if signed != nil {
		checkpoint, err := vault.PeekCheckpoint(signed)
		if err != nil {
			return v, fault.Stopped.Errorf("the kept checkpoint: %w", err)
		}
		kept, v.kept = []vault.Kept{{Name: "the kept checkpoint", Signed: signed}}, checkpoint.Size
	}
	v.verify = func(batches iter.Seq2[events.Batch, error]) (vault.Summary, error) {
		var asked, held bool
		summary, err := vault.VerifyLog(name, batches, func(key string) bool {
			asked, held = true, signer.Holds(key)
			return held
		}, kept...)
		if asked && !held {
			err = fault.Stopped.Errorf("its ledger is signed with another key, %s: give the right one with --signing-key", summary.Key)
		}
		return summary, err
	}
	return v, nil
}

// unsound tells a ledger that fails its checks from one that could not be read.
func unsound(err error) bool {
	_, bad := errors.AsType[*vault.BadEvent](err)
	return bad || errors.Is(err, vault.ErrFork) || errors.Is(err, ledger.ErrDamaged)
}

// shelf returns the folder of a workspace that exists, here or on Kafka, without opening it.
func (n *Node) shelf(ctx context.Context, name string) (folder.Workspace, error) {
	if err := errors.Join(folder.CheckName(name), n.Folder.Check()); err != nil {
		return "", err
	}
	shelf := n.Folder.Workspace(name)
	if !shelf.Exists() {
		if known, err := n.adopt(ctx, name); err != nil {
			return "", err
		} else if !known {
			return "", n.missing(name)
		}
	}
	return shelf, nil
}

func (n *Node) missing(name string) error {
	return workspace.Missing(fmt.Sprintf("%q in %s", name, n.Folder.Path))
}
