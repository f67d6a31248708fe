package workspace

import (
	"context"
	"errors"
	"strings"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/ledger"
	"github.com/writ-ledger/writ/vault"
)

// eventID returns an id as it is sealed, however it was typed.
func eventID(typed string) string { return strings.ToUpper(strings.TrimSpace(typed)) }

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
			if l.batch, err = l.gate.Head().OpenApart(b); err != nil {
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

// openApart is for a batch that may lie past the gate's head, and so past a rotation that the gate has yet to read.
func (w *Workspace) openApart(ctx context.Context, b events.Batch) ([]events.Event, error) {
	head := w.gate.Head()
	sealed, err := head.OpenApart(b)
	if errors.Is(err, vault.ErrSignature) && b.End() > head.Size {
		if head, err = w.head(ctx, &Caller{}); err == nil {
			return head.OpenApart(b)
		}
	}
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
