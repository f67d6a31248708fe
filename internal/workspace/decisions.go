package workspace

import (
	"cmp"
	"context"
	stdjson "encoding/json"
	"fmt"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/projector"
	"github.com/writ-ledger/writ/vault"
)

// A DecisionFilter picks a page of decisions. A field that is left out picks all.
type DecisionFilter struct {
	AgentID    string `json:"agent,omitempty"`
	SessionID  string `json:"session,omitempty"`
	ActionType string `json:"action,omitempty"`
	Decision   string `json:"decision,omitempty" jsonschema:"allow, escalate or block"`
	PolicyID   string `json:"policy,omitempty" jsonschema:"One of this policy's rules fired"`
	RuleID     string `json:"rule,omitempty" jsonschema:"A rule of this id fired. With policy, that one's"`
	Shadow     bool   `json:"shadow,omitzero" jsonschema:"A shadow version has a finding. Policy and rule are then about those"`
	DecisionID string `json:"id,omitempty" jsonschema:"Only the decision with this id"`
	Window
	Limit  int    `json:"limit,omitzero" jsonschema:"How many, at most. The default is 50"`
	Cursor string `json:"cursor,omitempty" jsonschema:"The next_cursor of the page before"`
}

const pageDefaultDecisions = 50

// Decisions are a page of calls, newest first.
type Decisions struct {
	Decisions  []Decision `json:"decisions"`
	NextCursor string     `json:"next_cursor,omitempty" jsonschema:"Absent on the last page"`
}

// A Decision is a recorded call.
type Decision struct {
	DecisionID string           `json:"decision_id"`
	Seq        int64            `json:"seq"`
	Time       events.Time      `json:"time" jsonschema:"For an imported call, when it really happened"`
	AgentID    string           `json:"agent_id"`
	SessionID  string           `json:"session_id"`
	RequestID  string           `json:"request_id,omitempty"`
	ActionType string           `json:"action_type"`
	Decision   events.Verdict   `json:"decision"`
	WentAhead  bool             `json:"went_ahead"`
	Imported   bool             `json:"imported"`
	Findings   []events.Finding `json:"policies_triggered"`
	events.Annex
	Arguments stdjson.RawMessage `json:"arguments"`
	Redacted  []string           `json:"redacted,omitempty" jsonschema:"The paths and fields that the call had, and that are not stored"`
}

const cursorFormat = "%d.%d"

func cursorAt(t events.Time, seq int64) string { return fmt.Sprintf(cursorFormat, int64(t), seq) }

// soughtID is never empty, which would pick every call.
func soughtID(id string) string { return cmp.Or(eventID(id), "-") }

func (f *DecisionFilter) read(now events.Time) (filter projector.Filter, err error) {
	filter = projector.Filter{AgentID: f.AgentID, SessionID: f.SessionID, ActionType: f.ActionType, PolicyID: f.PolicyID, RuleID: f.RuleID, Shadow: f.Shadow, NewestFirst: true}
	if f.DecisionID != "" {
		filter.DecisionID = soughtID(f.DecisionID)
	}
	if f.Limit < 0 || f.Limit > limit.PageMaxDecisions {
		return filter, fault.Malformed.Errorf("limit must be from 1 to %d", limit.PageMaxDecisions)
	}
	if f.Decision != "" {
		filter.Decision = new(events.Verdict)
		if err := filter.Decision.UnmarshalText([]byte(f.Decision)); err != nil {
			return filter, fault.Malformed.Errorf("%w", err)
		}
	}
	if f.Cursor != "" {
		filter.After = new(projector.Cursor)
		if _, err := fmt.Sscanf(f.Cursor, cursorFormat, (*int64)(&filter.After.Time), &filter.After.Seq); err != nil || cursorAt(filter.After.Time, filter.After.Seq) != f.Cursor {
			return filter, fault.Malformed.Errorf("the cursor is not one that a page gave")
		}
	}
	filter.From, filter.To, err = f.bounds(now)
	return filter, err
}

// Decisions lists recorded calls. A page also ends when it has grown large.
func (w *Workspace) Decisions(ctx context.Context, c *Caller, f DecisionFilter) (*Decisions, error) {
	filter, err := f.read(events.TimeOf(w.Clock()))
	if err != nil {
		return nil, err
	}
	return w.page(ctx, c, filter, cmp.Or(f.Limit, pageDefaultDecisions), func(*events.Record) bool { return true })
}

func (w *Workspace) page(ctx context.Context, c *Caller, filter projector.Filter, size int, keep func(*events.Record) bool) (*Decisions, error) {
	_, store, err := w.projected(ctx, c)
	if err != nil {
		return nil, err
	}
	page, bytes := new(Decisions), 0
	for r, err := range store.Calls(ctx, filter) {
		if err != nil {
			return nil, err
		}
		if !keep(r) {
			continue
		}
		if n := len(page.Decisions); n == size || bytes > limit.PageMaxBytes {
			page.NextCursor = cursorAt(page.Decisions[n-1].Time, page.Decisions[n-1].Seq)
			break
		}
		arguments, err := r.Arguments()
		if err != nil {
			return nil, err
		}
		bytes += len(arguments)
		page.Decisions = append(page.Decisions, Decision{r.DecisionID, r.Seq, r.Time, r.AgentID, r.SessionID, r.RequestID, r.ActionType, r.Decision, r.WentAhead, r.Import != "", r.Findings, r.Annex, arguments, r.Redaction().Hidden()})
	}
	return page, nil
}

// Receipt proves one decision. The projection only says where to look: the lines come from the
// ledger, and the proof is checked against the gate's head.
func (w *Workspace) Receipt(ctx context.Context, c *Caller, id string) (*vault.Receipt, error) {
	head, store, err := w.projected(ctx, c)
	if err != nil {
		return nil, err
	}
	id = eventID(id)
	var seq int64
	for r, err := range store.Calls(ctx, projector.Filter{Size: head.Size, DecisionID: soughtID(id)}) {
		if err != nil {
			return nil, err
		}
		seq = r.Seq
	}
	if seq == 0 {
		return nil, fault.NotFound.Errorf("there is no decision %s: `writ decisions` lists them", value.Quote(id))
	}
	pair, err := (&lookup{Workspace: w}).at(ctx, seq-1, 2)
	if err != nil {
		return nil, err
	}
	if pair[1].ID != id {
		return nil, fault.Unavailable.Errorf("the projection does not agree with the ledger on event %d: run `writ project --rebuild`", seq)
	}
	proof, err := w.Signer.Prove(head, &pair[1], store.Tree(ctx))
	if err != nil {
		return nil, unproven(err)
	}
	return vault.NewReceipt(&pair[0], &pair[1], proof, head.Rotations...)
}
