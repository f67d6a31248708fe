package workspace

import (
	"context"
	"errors"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/gate"
	"github.com/writ-ledger/writ/internal/state"
	"github.com/writ-ledger/writ/ledger"
)

// A second fill is needed only if another limit was ratified during the first.
const fillMaxTries = 8

var errStopping = fault.Unavailable.Errorf("Writ is stopping")

// fill gives new counters and agent sessions the calls from before their rules. The ledger is read outside the gate's
// loop, so only the calls that need those counters wait, and they all wait for one reading.
func (w *Workspace) fill(ctx context.Context, tries int) error {
	if tries >= fillMaxTries {
		return fault.Overloaded.Errorf("new limits are still being counted: try again shortly")
	}
	select {
	case result := <-w.shared.DoChan("fill", func() (any, error) { return nil, w.readGap() }):
		return result.Err
	case <-ctx.Done():
		return ctx.Err()
	}
}

// readGap outlives the request that began it, since others may be waiting.
func (w *Workspace) readGap() error {
	if !w.beginWork() {
		return errStopping
	}
	defer w.working.Done()

	gap, err := run(w.life, w, &Caller{}, func(tx *gate.Tx) (*state.Gap, error) { return tx.State.Gap(), nil })
	if gap == nil {
		return err
	}
	if err := gap.Read(w.life, w.Log); errors.Is(err, ledger.ErrDamaged) {
		return fault.Stopped.Errorf("a limit or an agent session cannot be counted: %w; `writ verify` names the first bad event", err)
	} else if err != nil {
		return err
	}
	return w.gate.Do(w.life, func(tx *gate.Tx) error {
		if gap != nil { // filling is not rolled back, so a second run has nothing to do
			tx.State.Fill(gap)
		}
		gap = nil
		return nil
	})
}
