package vault

import (
	"math/bits"

	"github.com/writ-ledger/writ/events"
)

// OpenApart returns a batch's events if the key of h's log signed it for h's workspace, wherever
// it claims to stand. That makes it a writer's work; it does not show that the batch won its place.
func (h Head) OpenApart(b events.Batch) ([]events.Event, error) {
	before := Head{Workspace: h.Workspace, Key: h.Key, Size: b.First, Peaks: make([]events.Hash, bits.OnesCount64(uint64(b.First)))}
	if len(b.Entries) > 0 {
		first, _ := events.Parse(b.Entries[0]) // Extend says what is wrong with it
		before.Hash = first.Prev
	}
	after, sealed, err := before.Extend(b)
	if err == nil && after.Key != h.Key { // event 0 names its own
		return nil, ErrSignature
	}
	return sealed, err
}
