package workspace

import (
	"context"
	"errors"
	"time"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/gate"
	"github.com/writ-ledger/writ/internal/state"
	"github.com/writ-ledger/writ/internal/trace"
)

// A watch has the spans of one request made, once its events are durable. Without a tracer it is nil, and
// does nothing.
type watch struct {
	*trace.Tracer
	parent trace.Parent
	began  time.Time
}

func (w *Workspace) watch(parent trace.Parent) *watch {
	if w.Tracer == nil {
		return nil
	}
	return &watch{w.Tracer, parent, time.Now()}
}

func (s *watch) moment(p *evaluator.Policy, sealed time.Time) trace.Moment {
	stamps, spans := p.Trace()
	return trace.Moment{Charter: trace.Charter{ID: p.ID(), Hash: p.Hash(), Release: p.Release(), Stamps: stamps, Spans: spans}, Parent: s.parent, Began: s.began, Sealed: sealed}
}

// charterOf returns the latest version of a charter, also of a retired one, or nil.
func charterOf(tx *gate.Tx, id string) *evaluator.Policy {
	if p := tx.State.Policy(id, false); p != nil && p.IsCharter() {
		return p.Policy
	}
	return nil
}

func (s *watch) after(tx *gate.Tx, charter string, emit func(trace.Moment, *evaluator.Policy)) {
	if p, sealed := charterOf(tx, charter), tx.Time.UTC(); p != nil {
		tx.After(func() { emit(s.moment(p, sealed), p) })
	}
}

func (s *watch) decided(tx *gate.Tx, call *events.Call, sealed *events.Event, d *events.DecisionMade) {
	if s != nil && d.Evidence != nil {
		id := sealed.ID
		s.after(tx, d.Evidence.CharterID, func(m trace.Moment, _ *evaluator.Policy) { s.Decided(m, call, id, d) })
	}
}

func (s *watch) concluded(tx *gate.Tx, call *events.Call, o *events.OutcomeRecorded) {
	if s != nil && o.Evidence != nil {
		s.after(tx, o.Evidence.CharterID, func(m trace.Moment, _ *evaluator.Policy) { s.Concluded(m, call, o) })
	}
}

func (s *watch) ratified(tx *gate.Tx, previews ...*preview) {
	for _, p := range previews {
		if s != nil && p.Changed && !p.Shadow {
			s.after(tx, p.PolicyID, func(m trace.Moment, _ *evaluator.Policy) { s.Loaded(m) })
		}
	}
}

// appendBreakGlass seals a break-glass event. g is what it changes, and nil for a request.
func (s *watch) appendBreakGlass(tx *gate.Tx, g *state.Grant, body events.Body) error {
	opened := g != nil && g.OpenedAt != 0
	sealed, err := tx.Append(body)
	if s == nil || err != nil {
		return err
	}
	switch e := body.(type) {
	case *events.BreakGlassRequested:
		id := sealed.ID
		s.after(tx, e.CharterID, func(m trace.Moment, _ *evaluator.Policy) { s.Requested(m, id, e) })
	case *events.BreakGlassOpened:
		s.after(tx, e.CharterID, func(m trace.Moment, p *evaluator.Policy) { s.Opened(m, p.Role(e.AgentID), e) })
	case *events.BreakGlassClosed:
		s.after(tx, e.CharterID, func(m trace.Moment, p *evaluator.Policy) { s.Closed(m, p.Role(e.AgentID), e, opened) })
	}
	return nil
}

func (s *watch) minted(tx *gate.Tx, c *events.CertificateMinted) {
	if s != nil {
		s.after(tx, c.CharterID, func(m trace.Moment, _ *evaluator.Policy) { s.Reviewed(m, c.TaskID, c.Gates, c) })
	}
}

// refused tells of a certificate that was not minted for want of evidence.
func (s *watch) refused(p *evaluator.Policy, d *dossier, err error) {
	if _, incomplete := errors.AsType[*Incomplete](err); s != nil && incomplete {
		s.Reviewed(s.moment(p, time.Time{}), d.TaskID, d.Gates, nil)
	}
}

// proved tells of a certificate whose proof was checked against the ledger's head.
func (s *watch) proved(ctx context.Context, w *Workspace, c *Caller, sealed *events.Event, holds bool) {
	if s == nil {
		return
	}
	body, _ := sealed.Body()
	if minted, ok := body.(*events.CertificateMinted); ok {
		if p, _ := run(ctx, w, c, func(tx *gate.Tx) (*evaluator.Policy, error) { return charterOf(tx, minted.CharterID), nil }); p != nil {
			m := s.moment(p, time.Time{})
			m.Charter.Hash, m.Charter.Release = minted.CharterHash, minted.PolicyRelease
			s.Verified(m, minted.TaskID, holds)
		}
	}
}
