package workspace

import (
	"context"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/gate"
)

// A ClockReset says how far event time went back.
type ClockReset struct {
	Changed bool        `json:"changed" jsonschema:"False if the clock was not behind"`
	From    events.Time `json:"from"`
	To      events.Time `json:"to"`
}

// ResetClock seals that the ledger's time is wrong and this machine's is right. It frees no budget:
// windows go on from where they stood.
func (w *Workspace) ResetClock(ctx context.Context, c *Caller) (*ClockReset, error) {
	return run(ctx, w, c, func(tx *gate.Tx) (*ClockReset, error) {
		from := tx.Time
		if tx.ClockBehind() <= 0 {
			return &ClockReset{false, from, from}, nil
		}
		tx.Rewind()
		_, err := tx.Append(&events.ClockReset{By: c.By})
		return &ClockReset{true, from, tx.Time}, err
	})
}
