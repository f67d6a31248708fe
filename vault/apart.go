package vault

import (
	"math/bits"

	"github.com/writ-ledger/writ/events"
)

// OpenApart returns a batch's events if the key that h's log had at its place signed it for h's
// workspace. That makes it a writer's work; it does not show that the batch won that place.
func (h Head) OpenApart(b events.Batch) ([]events.Event, error) {
	before := Head{Workspace: h.Workspace, LogID: h.LogID, Size: b.First, Peaks: make([]events.Hash, bits.OnesCount64(uint64(b.First)))}
	if before.Key, before.Rotations = h.keysAt(b.First); len(b.Entries) > 0 {
		first, _ := events.Parse(b.Entries[0]) // Extend says what is wrong with it
		before.Hash = first.Prev
	}
	after, sealed, err := before.Extend(b)
	if signer, _ := after.keysAt(b.First); err == nil && signer != before.Key { // event 0 names its own
		return nil, ErrSignature
	}
	return sealed, err
}
