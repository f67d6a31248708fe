package workspace

import (
	"cmp"
	"context"
	stdjson "encoding/json"
	"slices"
	"strconv"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/gate"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/state"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/projector"
)

// An EscalationStatus is where an escalation stands.
type EscalationStatus struct {
	EscalationID string      `json:"escalation_id"`
	Status       string      `json:"status" jsonschema:"pending, approved, rejected, used or expired"`
	ExpiresAt    events.Time `json:"expires_at,omitzero" jsonschema:"While it is pending or approved"`
	Resolver     string      `json:"resolver,omitempty"`
	Reason       string      `json:"reason,omitempty" jsonschema:"The resolver's"`
	ResolvedAt   events.Time `json:"resolved_at,omitzero"`
	UsedBy       string      `json:"used_by,omitempty" jsonschema:"The decision that used its approval, or in which the call went ahead without one"`
}

// A moment is one time on both clocks.
type moment struct{ time, steady events.Time }

func momentOf(tx *gate.Tx) moment { return moment{tx.Time, tx.State.Steady(tx.Time)} }

func (at moment) status(e *state.Escalation) EscalationStatus {
	s := EscalationStatus{e.ID, e.StatusAt(at.steady), 0, e.Resolution.Resolver, e.Resolution.Reason, e.ResolvedAt, e.UsedBy}
	if state.Open(s.Status) {
		s.ExpiresAt = at.time + e.Deadline - at.steady
	}
	return s
}

// sees keeps an agent's key to the escalations of its agent or, if it has none, of its own calls.
func (c *Caller) sees(e *state.Escalation) bool {
	return c.Role != Agent || c.AgentID == e.AgentID || c.AgentID == "" && slices.Contains(e.Callers, c.By)
}

func findEscalation(tx *gate.Tx, c *Caller, id string) (*state.Escalation, error) {
	e := tx.State.Escalation(eventID(id))
	if e == nil || !c.sees(e) {
		return nil, fault.NotFound.Errorf("there is no escalation %s, or it closed over a day ago: `writ escalations list` has the pending ones", value.Quote(id))
	}
	return e, nil
}

func (w *Workspace) escalation(ctx context.Context, c *Caller, id string) (*state.Escalation, moment, error) {
	type found struct {
		*state.Escalation
		moment
	}
	f, err := run(ctx, w, c, func(tx *gate.Tx) (found, error) {
		e, err := findEscalation(tx, c, id)
		return found{e, momentOf(tx)}, err
	})
	return f.Escalation, f.moment, err
}

// An Escalation is a call that was put to a person, and why.
type Escalation struct {
	EscalationStatus
	DecisionID string             `json:"decision_id" jsonschema:"The decision that opened it"`
	CreatedAt  events.Time        `json:"created_at"`
	AgentID    string             `json:"agent_id"`
	SessionID  string             `json:"session_id"`
	ActionType string             `json:"action_type"`
	Findings   []events.Finding   `json:"policies_triggered" jsonschema:"What an approval waives"`
	Arguments  stdjson.RawMessage `json:"arguments"`
	Call       stdjson.RawMessage `json:"call" jsonschema:"The whole call as it is stored, with its action_content and metadata"`
	Redacted   []string           `json:"redacted,omitempty" jsonschema:"The paths and fields that the call had, and that are not stored. An approval holds only for the values that they had"`
}

func (l *lookup) escalation(ctx context.Context, e *state.Escalation, at moment) (*Escalation, error) {
	pair, err := l.at(ctx, e.Seq, 2)
	if err != nil {
		return nil, err
	}
	r, err := events.RecordOf(&pair[0], &pair[1])
	if err != nil {
		return nil, damaged(e.Seq, err)
	}
	findings := slices.DeleteFunc(slices.Clone(r.Findings), func(f events.Finding) bool { return f.Decision != events.Escalate })
	if r.Approval != nil {
		findings = append(findings, r.Approval.Waived...)
	}
	arguments, err := r.Arguments()
	return &Escalation{at.status(e), r.DecisionID, r.Time, r.AgentID, r.SessionID, r.ActionType, findings, arguments, slices.Clone(r.Payload), r.Redaction().Hidden()}, err
}

// Escalation shows one.
func (w *Workspace) Escalation(ctx context.Context, c *Caller, id string) (*Escalation, error) {
	e, at, err := w.escalation(ctx, c, id)
	if err != nil {
		return nil, err
	}
	return (&lookup{Workspace: w}).escalation(ctx, e, at)
}

// An EscalationFilter picks a page of escalations.
type EscalationFilter struct {
	Status  string `json:"status,omitempty" jsonschema:"pending, the default; approved, rejected, used, expired or all"`
	AgentID string `json:"agent,omitempty"`
	Limit   int    `json:"limit,omitzero" jsonschema:"How many, at most. The default is 50"`
	Cursor  string `json:"cursor,omitempty" jsonschema:"The next_cursor of the page before"`
}

// Escalations are a page, oldest first.
type Escalations struct {
	Escalations []*Escalation `json:"escalations"`
	NextCursor  string        `json:"next_cursor,omitempty" jsonschema:"Absent on the last page"`
}

// Escalations lists those that are open, or closed within the last day.
func (w *Workspace) Escalations(ctx context.Context, c *Caller, f EscalationFilter) (*Escalations, error) {
	wanted := cmp.Or(value.Fold(f.Status), state.Pending)
	from, err := strconv.ParseUint(cmp.Or(f.Cursor, "0"), 10, 63)
	switch {
	case err != nil:
		return nil, fault.Malformed.Errorf("the cursor is not one that a page gave")
	case !slices.Contains([]string{state.Pending, state.Approved, state.Rejected, state.Used, state.Expired, "all"}, wanted):
		return nil, fault.Malformed.Errorf("status is pending, approved, rejected, used, expired or all, not %s", value.Quote(f.Status))
	case f.Limit < 0 || f.Limit > limit.PageMaxEscalations:
		return nil, fault.Malformed.Errorf("limit must be from 1 to %d", limit.PageMaxEscalations)
	}
	var at moment
	all, err := run(ctx, w, c, func(tx *gate.Tx) ([]*state.Escalation, error) {
		if at = momentOf(tx); state.Open(wanted) {
			return tx.State.OpenEscalations(), nil
		}
		return tx.State.Escalations(), nil
	})
	if err != nil {
		return nil, err
	}
	all = slices.DeleteFunc(all, func(e *state.Escalation) bool {
		return e.Seq < int64(from) || !c.sees(e) || f.AgentID != "" && e.AgentID != f.AgentID || wanted != "all" && e.StatusAt(at.steady) != wanted
	})
	slices.SortFunc(all, func(a, b *state.Escalation) int { return cmp.Compare(a.Seq, b.Seq) })
	page, bytes, sealed := new(Escalations), 0, lookup{Workspace: w}
	for _, e := range all {
		if len(page.Escalations) == cmp.Or(f.Limit, pageDefaultDecisions) || bytes > limit.PageMaxBytes {
			page.NextCursor = strconv.FormatInt(e.Seq, 10)
			break
		}
		shown, err := sealed.escalation(ctx, e, at)
		if err != nil {
			return nil, err
		}
		page.Escalations, bytes = append(page.Escalations, shown), bytes+len(shown.Call)+len(shown.Arguments)
	}
	return page, nil
}

// EscalationSession lists the last calls of the agent session that led to an escalation, within a day of it.
func (w *Workspace) EscalationSession(ctx context.Context, c *Caller, id string) (*Decisions, error) {
	e, err := w.Escalation(ctx, c, id)
	if err != nil {
		return nil, err
	}
	seq, _ := events.SeqOf(e.DecisionID)
	filter := projector.Filter{AgentID: e.AgentID, SessionID: e.SessionID, From: e.CreatedAt.Add(-limit.ClosedMaxAge), NewestFirst: true, After: &projector.Cursor{Time: e.CreatedAt, Seq: seq}}
	page, err := w.page(ctx, c, filter, pageDefaultDecisions, func(r *events.Record) bool { return r.SessionID == e.SessionID && r.Import == "" })
	if err == nil {
		page.NextCursor = ""
	}
	return page, err
}
