package workspace

import (
	"context"
	"errors"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/gate"
)

// A Status is a workspace at a glance.
type Status struct {
	Events        int64       `json:"events"`
	LastEventAt   events.Time `json:"last_event_at,omitzero"`
	Origin        string      `json:"origin"`
	Key           string      `json:"key" jsonschema:"The verifier key in force"`
	Trouble       string      `json:"trouble" jsonschema:"Why no call could be decided now, or empty"`
	Projecting    bool        `json:"projecting" jsonschema:"This process follows the projection, and that is not failing"`
	ProjectionLag int64       `json:"projection_lag" jsonschema:"The events that the projection lacks; 0 until this process follows it"`
	Escalations   int         `json:"escalations" jsonschema:"That are pending"`
	Proposals     int         `json:"proposals" jsonschema:"That are open"`
	Agents        int         `json:"agents"`
	Tools         int         `json:"tools"`
	Policies      int         `json:"policies" jsonschema:"In force, shadow versions included"`
	SecondKey     bool        `json:"second_key"`
}

// Status neither starts the projection nor waits for it. If the gate takes no command at all, that is
// the Trouble: the head is then the last that this process saw, and nothing is counted.
func (w *Workspace) Status(ctx context.Context, c *Caller) (*Status, error) {
	s, err := run(ctx, w, c, func(tx *gate.Tx) (*Status, error) {
		n := tx.State.Counts(tx.Time)
		s := &Status{
			Escalations: n.Escalations, Proposals: len(tx.State.Proposals(tx.Time)),
			Agents: n.Agents, Tools: n.Tools, Policies: n.Policies, SecondKey: tx.State.SecondKey(),
		}
		if err := trouble(tx); err != nil {
			s.Trouble = err.Error()
		}
		return s, nil
	})
	if err != nil {
		if ctx.Err() != nil || errors.Is(err, ErrBadKey) || errors.Is(err, ErrMissing) {
			return nil, err
		}
		s = &Status{Trouble: err.Error()}
	}
	if head := w.gate.Head(); head.Size > 0 {
		s.Events, s.LastEventAt, s.Origin, s.Key = head.Size, head.Time, head.Origin(), head.Key
	}
	s.ProjectionLag, _ = w.ProjectionLag()
	s.Projecting = w.Projecting()
	return s, nil
}

func trouble(tx *gate.Tx) error { return errors.Join(tx.CheckClock(), tx.CheckLedger()) }
