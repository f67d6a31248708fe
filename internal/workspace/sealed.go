package workspace

import (
	"context"
	"errors"
	"math/bits"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/ledger"
	"github.com/writ-ledger/writ/vault"
)

// A lookup reads committed events back from the ledger. Storage is not trusted, so it checks the
// signature of each batch, and it keeps the last one, since neighbours are often asked for together.
type lookup struct {
	*Workspace
	batch []events.Event
}

// at returns the count events from seq on, which share a batch.
func (l *lookup) at(ctx context.Context, seq int64, count int) ([]events.Event, error) {
	holds := func() bool {
		return len(l.batch) > 0 && l.batch[0].Seq <= seq && seq+int64(count) <= l.batch[0].Seq+int64(len(l.batch))
	}
	if !holds() {
		for b, err := range l.Log.Read(ctx, seq) {
			if err != nil {
				return nil, err
			}
			if l.batch, err = l.open(b); err != nil {
				return nil, damaged(seq, err)
			}
			break
		}
	}
	if !holds() {
		return nil, damaged(seq, errors.New("it is missing"))
	}
	return l.batch[seq-l.batch[0].Seq:][:count], nil
}

// open checks a batch apart from its log, against a head that takes the batch's word for what came
// before. The tree of that head is of no use.
func (l *lookup) open(b events.Batch) ([]events.Event, error) {
	first, err := events.Parse(b.Entries[0])
	if err != nil {
		return nil, err
	}
	before := vault.Head{Workspace: l.Name, Key: l.Signer.Key(), Size: b.First, Hash: first.Prev, Peaks: make([]events.Hash, bits.OnesCount64(uint64(b.First)))}
	_, sealed, err := before.Extend(b)
	return sealed, err
}

// bodyAt returns the data of event seq, which is known to have the type B.
func bodyAt[B events.Body](ctx context.Context, w *Workspace, seq int64) (body B, err error) {
	sealed, err := (&lookup{Workspace: w}).at(ctx, seq, 1)
	if err != nil {
		return body, err
	}
	found, err := sealed[0].Body()
	body, ok := found.(B)
	if err == nil && !ok {
		err = damaged(seq, errors.New("it has another type than when it was sealed"))
	}
	return body, err
}

func damaged(seq int64, cause error) error {
	return fault.Stopped.Errorf("%w at event %d: %w; `writ verify` names the first bad event", ledger.ErrDamaged, seq, cause)
}
