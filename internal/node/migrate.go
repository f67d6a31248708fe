package node

import (
	"context"
	"errors"
	"fmt"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/folder"
	"github.com/writ-ledger/writ/internal/workspace"
	"github.com/writ-ledger/writ/ledger"
)

// A Migration is what Migrate did.
type Migration struct {
	From    folder.Backends `json:"from"`
	To      folder.Backends `json:"to"`
	Events  int64           `json:"events"` // in the ledger, if that moved
	Copied  int64           `json:"copied"` // by this run
	Changed bool            `json:"changed"`
}

// Migrate moves a workspace to the node's backends or, if embedded is set, to the embedded ones.
// The old ledger is left as it is. A projection is not copied: the new one builds itself.
func (n *Node) Migrate(ctx context.Context, name string, embedded bool) (_ *Migration, err error) {
	shelf, err := n.shelf(ctx, name)
	if err != nil {
		return nil, err
	}
	release, err := shelf.Use(true)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, release()) }()

	m := &Migration{To: n.backends()}
	if embedded {
		m.To = folder.Backends{}
	}
	if m.From, err = shelf.Backends(); err != nil {
		return nil, err
	}
	if m.From.Kafka && !n.backends().Kafka {
		return nil, errors.New("the ledger is on Kafka, so give --kafka; to move it back, give --to embedded too")
	}
	if m.From.Kafka != m.To.Kafka {
		if err := n.moveLedger(ctx, name, m); err != nil {
			return nil, err
		}
	}
	if m.Changed = m.From != m.To; !m.Changed {
		return m, nil
	}
	// The commit point. Before it the old ledger is the one in use, and the new one only a part of it.
	return m, shelf.SetBackends(m.To)
}

func (n *Node) moveLedger(ctx context.Context, name string, m *Migration) (err error) {
	signer, err := n.Folder.Signer()
	if err != nil {
		return err
	}
	v, err := n.verifier(name, signer)
	if err != nil {
		return err
	}
	verify := func(log ledger.Log) (int64, error) {
		summary, err := v.verify(log.Read(ctx, 0))
		if unsound(err) {
			err = fault.BrokenEvidence.Errorf("the ledger does not verify, so the workspace stays where it is: %w", err)
		}
		return summary.Events, err
	}

	old, err := n.openLog(ctx, name, signer, m.From.Kafka, false)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, old.Close()) }()
	if m.Events, err = verify(old); err != nil {
		return err
	}
	fresh, err := n.openLog(ctx, name, signer, m.To.Kafka, true)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, fresh.Close()) }()
	if err := n.copyLedger(ctx, old, fresh, m); err != nil {
		return err
	}

	arrived, err := verify(fresh)
	if err != nil {
		return err
	} else if arrived != m.Events {
		return fault.Conflict.Errorf("the old ledger has %d events and the new one has %d, so something else is writing: stop every node, and run this again", m.Events, arrived)
	}
	for _, err := range old.Read(ctx, m.Events) {
		return errors.Join(err, fault.Conflict.Errorf("the old ledger grew while it was copied: stop every node, and run this again"))
	}
	return nil
}

// copyLedger appends what an earlier run did not, batch for batch and byte for byte.
func (n *Node) copyLedger(ctx context.Context, old, fresh ledger.Log, m *Migration) error {
	var last events.Batch
	for b, err := range fresh.Read(ctx, 0) {
		if err != nil {
			return err
		}
		last = b
	}
	if last.Entries != nil {
		if same, err := ledger.Holds(ctx, old, last.End()-1, events.LineHash(last.Entries[len(last.Entries)-1].Line)); err != nil {
			return err
		} else if !same {
			return fault.Conflict.Errorf("the new place holds a ledger of this name that is not a part of this one, and nothing was changed: move that one away first")
		}
	}
	for b, err := range old.Read(ctx, last.End()) {
		if err == nil {
			err = fresh.Append(ctx, b)
		}
		if err != nil {
			return fmt.Errorf("the workspace stays where it is, and a second run goes on from event %d: %w", last.End()+m.Copied, err)
		}
		if m.Copied += int64(len(b.Entries)); n.Progress != nil {
			n.Progress(workspace.Progress{Stage: "copying", Done: b.End(), Total: m.Events})
		}
	}
	return nil
}
