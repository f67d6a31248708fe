package vault

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/writ-ledger/writ/events"
)

// VerifyLog checks every batch of a workspace's ledger, that one of the log's keys is trusted, and that
// the log extends each kept checkpoint. Errors from batches are returned as they are.
func VerifyLog(workspace string, batches iter.Seq2[events.Batch, error], trusts func(key string) bool, kept ...Kept) (Summary, error) {
	a := logAudit{audit: audit{head: Head{Workspace: workspace}}}
	a.watch(kept)
	for b, err := range batches {
		if err != nil {
			return a.summary, cmp.Or(a.unsigned, err)
		}
		if err := a.addBatch(&b); err != nil {
			return a.summary, err
		}
	}
	a.summary.Key, a.summary.KeyRotations = a.head.Key, len(a.head.Rotations)
	switch {
	case a.unsigned != nil && slices.ContainsFunc(kept, a.contradicts): // no next event is there to tell
		return a.summary, &BadEvent{a.head.Size - 1, errRewritten}
	case a.unsigned != nil:
		return a.summary, a.unsigned
	case a.head.Size == 0 && len(kept) > 0:
		return a.summary, &BadEvent{0, fmt.Errorf("it is missing: the ledger is empty, so it has been rolled back or lost since %s", kept[0].Name)}
	case a.head.Size == 0:
		return a.summary, nil
	case !slices.ContainsFunc(a.head.Keys(), trusts):
		return a.summary, &BadEvent{0, errOtherLog}
	}
	return a.summary, a.extends(kept, a.head, a.head.checkpoint(), Consistency{})
}

// A logAudit also has the batches' signatures to go by.
type logAudit struct {
	audit

	// The last batch failed its signature. The event after it tells whether its last line was changed.
	unsigned error
}

// contradicts reports whether k has another root for the events so far.
func (a *logAudit) contradicts(k Kept) bool {
	c, err := a.head.OpenCheckpoint(k.Signed)
	return err == nil && c.Size == a.head.Size && !c.Matches(a.head)
}

func (a *logAudit) addBatch(b *events.Batch) error {
	first, hashes := a.head.Size, make([]events.Hash, len(b.Entries))
	for i, entry := range b.Entries {
		l := line{Event: events.Event{Entry: entry}}
		l.parse(false)
		err := a.add(&l)
		switch {
		case a.unsigned != nil && a.mended == nil:
			return a.unsigned
		case err != nil:
			return err
		case a.mended != nil && i == 0:
			return a.blame(a.unsigned == nil)
		case a.mended != nil:
			hashes[i] = *a.mended
		case a.summary.PayloadsLeftOut > 0:
			return &BadEvent{a.head.Size - 1, errNoPayload}
		default:
			hashes[i] = a.head.Hash
		}
	}
	key, _ := a.head.keysAt(first)
	signed := verify(key, batchMessage(b, hashes), b.Signature)
	switch {
	case a.mended != nil:
		return a.blame(signed)
	case !signed:
		a.unsigned = &BadEvent{first, fmt.Errorf("the signature of its batch, which ends with event %d, fails: the batch was changed or forged", a.head.Size-1)}
	case b.Version != events.Version:
		return fmt.Errorf("the batch at event %d has format %d, which is %w", b.First, b.Version, events.ErrUnknown)
	}
	return nil
}
