package workspace

import (
	"cmp"
	"context"
	"errors"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/ledger"
	"github.com/writ-ledger/writ/projector"
)

// A ProjectionCheck is how the projection differs from the ledger. It is sound if Total is 0.
type ProjectionCheck projector.Comparison

// verifyProjection compares the projection with the ledger. Differences are a result, not an error.
// A result without any covers every answer given before the call.
func (w *Workspace) verifyProjection(ctx context.Context, c *Caller) (*ProjectionCheck, error) {
	head, err := w.head(ctx, c)
	if err != nil {
		return nil, err
	}
	// One that runs anyway is given its moment. If tampering has it stuck, the comparison says more than it can.
	var behind error
	if w.Projecting() {
		_, behind = w.project(ctx, head.Size, w.Progress)
	}
	// No projector is started before this, since it would clear or overwrite what it finds wrong.
	check, err := w.compare(ctx)
	if err != nil || check.Total > 0 || check.Events >= head.Size {
		return check, err
	}
	if behind == nil {
		_, behind = w.project(ctx, head.Size, w.Progress)
	}
	if check, err = w.compare(ctx); err == nil && check.Total == 0 && check.Events < head.Size {
		return nil, cmp.Or(behind, fault.ProjectionBehind.Errorf("the projection is being rebuilt: try again shortly"))
	}
	return check, err
}

func (w *Workspace) compare(ctx context.Context) (*ProjectionCheck, error) {
	comparison, err := w.CompareStore(ctx, w.Log, func(done, total int64) {
		if w.Progress != nil {
			w.Progress(Progress{"comparing", done, total})
		}
	})
	switch {
	case errors.Is(err, events.ErrUnknown):
		return nil, fault.Stopped.Errorf("%w; a later version wrote it, so upgrade Writ", err)
	case errors.Is(err, ledger.ErrDamaged):
		return nil, fault.BrokenEvidence.Errorf("%w; `writ verify` names the first bad event", err)
	}
	return (*ProjectionCheck)(comparison), err
}
