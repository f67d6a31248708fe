package node

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/folder"
	"github.com/writ-ledger/writ/internal/workspace"
	"github.com/writ-ledger/writ/ledger"
	ledgersqlite "github.com/writ-ledger/writ/ledger/sqlite"
	"github.com/writ-ledger/writ/vault"
)

// A Backup is what Backup wrote.
type Backup struct {
	Out        string          `json:"out"`
	Workspaces []vault.Summary `json:"workspaces"`
	WithKey    bool            `json:"with_key"`
	SigningKey string          `json:"signing_key"` // the file that holds it now
}

// Backup writes a data folder with an embedded copy of each workspace that is named, or of all. It
// only reads their ledgers, and opens no gate, so others may go on deciding.
func (n *Node) Backup(ctx context.Context, out string, names []string, withKey bool) (_ *Backup, err error) {
	if err := errors.Join(n.Folder.Check(), n.Folder.CheckBackup(out)); err != nil {
		return nil, err
	}
	all := len(names) == 0
	if all {
		if names, err = n.Folder.Workspaces(); err != nil {
			return nil, err
		} else if len(names) == 0 {
			names = []string{DefaultWorkspace} // which Kafka may have
		}
	}
	// Every ledger is measured before any is copied, so that they end at about the same time.
	var sources []*source
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		s := &source{name: name}
		defer s.close()
		switch err := n.openSource(ctx, s); {
		case err == nil:
			sources = append(sources, s)
		case !all || !errors.Is(err, workspace.ErrMissing): // of all, one whose making broke off has nothing to lose
			return nil, refusal(name, err)
		}
	}
	if len(sources) == 0 {
		return nil, n.missing(names[0])
	}

	to, err := folder.BeginBackup(out)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			to.Discard()
		}
	}()
	result := &Backup{Out: out, WithKey: withKey, SigningKey: n.Folder.KeyPath()}
	for _, s := range sources {
		summary, err := n.backUp(ctx, s, to)
		if err != nil {
			return nil, refusal(s.name, err)
		}
		result.Workspaces = append(result.Workspaces, summary)
	}
	if withKey {
		if err := to.PutKey(n.Folder); err != nil {
			return nil, err
		}
	}
	if err := to.Finish(); err != nil {
		return nil, err
	}
	return result, nil
}

func refusal(name string, err error) error {
	if unsound(err) {
		return fault.BrokenEvidence.Errorf("the ledger of %q does not verify, so nothing was backed up; keep your earlier backups, and run `writ verify`: %w", name, err)
	} else if errors.Is(err, workspace.ErrMissing) {
		return err
	}
	return fmt.Errorf("backing up %q: %w", name, err)
}

// A source is a ledger that is open to be copied.
type source struct {
	verifier
	name    string
	signer  *vault.Signer
	release func() error
	log     ledger.Log
	size    int64 // when it was opened; a copy that chased its head might never end
}

func (n *Node) openSource(ctx context.Context, s *source) error {
	shelf, err := n.shelf(ctx, s.name)
	if err != nil {
		return err
	}
	if s.release, err = shelf.Use(false); err != nil {
		return err
	}
	backends, err := shelf.Backends()
	if err != nil {
		return err
	} else if backends.Kafka && !n.backends().Kafka {
		return errors.New("its ledger is on Kafka, so give --kafka")
	}
	if s.signer, err = n.Folder.Signer(); err != nil {
		return err
	}
	if s.verifier, err = n.verifier(s.name, s.signer); err != nil {
		return err
	}
	if s.log, err = n.openLog(ctx, s.name, s.signer, backends.Kafka, false); err != nil {
		return err
	}
	s.size = s.kept // a ledger that ends before it fails verification
	for b, err := range s.log.Read(ctx, s.kept) {
		if err != nil {
			return err
		}
		s.size = b.End()
	}
	if s.size == 0 {
		return n.missing(s.name)
	}
	return nil
}

// close has no error to tell, since nothing was written.
func (s *source) close() {
	if s.log != nil {
		_ = s.log.Close()
	}
	if s.release != nil {
		_ = s.release()
	}
}

// backUp verifies the copy as it is read back, and only then signs a checkpoint for it.
func (n *Node) backUp(ctx context.Context, s *source, to *folder.Backup) (summary vault.Summary, err error) {
	shelf, err := to.Add(s.name)
	if err != nil {
		return summary, err
	}
	head := vault.Head{Workspace: s.name}
	if err := ledgersqlite.Create(ctx, shelf.Ledger(), func(yield func(events.Batch, error) bool) {
		for b, err := range n.prefix(ctx, s.log, s.size, "copying "+s.name) {
			if err == nil {
				if head, _, err = head.Extend(b); err != nil && !errors.Is(err, events.ErrUnknown) {
					err = fmt.Errorf("%w: %w", ledger.ErrDamaged, err)
				}
			}
			if !yield(b, err) {
				return
			}
		}
	}); err != nil {
		return summary, err
	}
	copied, err := ledgersqlite.Open(ctx, shelf.Ledger())
	if err != nil {
		return summary, err
	}
	summary, err = s.verify(n.prefix(ctx, copied, s.size, "verifying "+s.name))
	if err = errors.Join(err, copied.Close()); err != nil {
		return summary, err
	} else if summary.Events != s.size {
		return summary, fmt.Errorf("%w: it had %d events, and only %d could be copied", ledger.ErrDamaged, s.size, summary.Events)
	}
	signed, err := s.signer.Checkpoint(head)
	if err != nil {
		return summary, err
	}
	return summary, to.PutCheckpoint(shelf, signed)
}

// prefix yields the batches that hold the first size events, and shows how far it has come.
func (n *Node) prefix(ctx context.Context, log ledger.Log, size int64, stage string) iter.Seq2[events.Batch, error] {
	return func(yield func(events.Batch, error) bool) {
		for b, err := range log.Read(ctx, 0) {
			if !yield(b, err) || err != nil {
				return
			}
			if n.Progress != nil {
				n.Progress(workspace.Progress{Stage: stage, Done: b.End(), Total: size})
			}
			if b.End() >= size {
				return
			}
		}
	}
}
