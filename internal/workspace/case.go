package workspace

import (
	"context"
	stdjson "encoding/json"
	"iter"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/gate"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/state"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/projector"
)

// An AgentSession names one.
type AgentSession struct {
	AgentID   string `json:"agent_id"`
	SessionID string `json:"session_id,omitempty" jsonschema:"Left out, it means the agent's calls that name no session"`
}

func (s AgentSession) check() error {
	if err := limit.CheckName("agent_id", s.AgentID); err != nil || s.SessionID == "" {
		return err
	}
	return limit.CheckName("session_id", s.SessionID)
}

// A CaseRequest changes what contracts read as case, for one agent session.
type CaseRequest struct {
	AgentSession
	Case    stdjson.RawMessage `json:"case" jsonschema:"An object, merged into what has been put before. null takes a member out"`
	Replace bool               `json:"replace,omitzero" jsonschema:"First take out all that has been put before"`

	patch value.Value
}

// Check refuses a request that can never succeed.
func (r *CaseRequest) Check() (err error) {
	if len(r.Case) > limit.CallMaxBytes {
		return fault.TooLarge.Errorf("a case has a limit of %d KiB", limit.CaseMaxBytes/limit.KiB)
	}
	if r.patch, err = value.Parse(r.Case, limit.CallMaxLevels); err != nil || !r.patch.Is(value.Object) {
		return fault.Malformed.Errorf("case is a JSON object, of at most %d levels", limit.CallMaxLevels)
	}
	if _, err := r.applyTo("{}"); err != nil {
		return err
	}
	return r.check()
}

func (r *CaseRequest) applyTo(before string) (string, error) {
	if r.Replace {
		before = "{}"
	}
	after, err := value.Patch(before, &r.patch, limit.CaseMaxBytes)
	if err != nil {
		return "", fault.TooLarge.Errorf("the case: %w", err)
	}
	return after, nil
}

// A Case is what admins have put for an agent session. Each mandate's own case lies beneath it.
type Case struct {
	AgentID   string             `json:"agent_id"`
	SessionID string             `json:"session_id"`
	Case      stdjson.RawMessage `json:"case"`
	Notes     []string           `json:"notes"`
}

func caseOf(s *state.State, of AgentSession, values string) *Case {
	c := &Case{AgentID: of.AgentID, SessionID: of.SessionID, Case: []byte(values)}
	if s.Agent(of.AgentID) == nil {
		c.Notes = append(c.Notes, "The agent "+value.Quote(of.AgentID)+" has not been seen.")
	}
	if of.SessionID == "" {
		c.Notes = append(c.Notes, "With no session named, this is the case of only those calls that name none.")
	}
	return c
}

// SetCase seals the result, even if it is as before: that keeps it for another 30 days.
func (w *Workspace) SetCase(ctx context.Context, c *Caller, r CaseRequest) (*Case, error) {
	if err := r.Check(); err != nil {
		return nil, err
	}
	return run(ctx, w, c, func(tx *gate.Tx) (*Case, error) {
		after, err := r.applyTo(tx.State.Case(r.AgentID, r.SessionID, tx.Time))
		if err != nil {
			return nil, err
		}
		event := &events.CaseSet{AgentID: r.AgentID, SessionID: r.SessionID, By: c.By, Payload: []byte(after)}
		if err = tx.State.RoomForCase(event, tx.Time); err == nil {
			_, err = tx.Append(event)
		}
		return caseOf(tx.State, r.AgentSession, after), err
	})
}

// Case shows one. It is empty if nothing has been put.
func (w *Workspace) Case(ctx context.Context, c *Caller, s AgentSession) (*Case, error) {
	if err := s.check(); err != nil {
		return nil, err
	}
	return run(ctx, w, c, func(tx *gate.Tx) (*Case, error) {
		return caseOf(tx.State, s, tx.State.Case(s.AgentID, s.SessionID, tx.Time)), nil
	})
}

// casesIn yields those that were set below size, for a backtest.
func casesIn(ctx context.Context, store projector.Store, size int64) iter.Seq2[*events.Case, error] {
	return func(yield func(*events.Case, error) bool) {
		for after := (projector.Cursor{}); ; {
			page, err := store.Cases(ctx, size, after)
			if err != nil {
				yield(nil, err)
			}
			if err != nil || len(page) == 0 {
				return
			}
			for i := range page {
				if after = (projector.Cursor{Time: page[i].Time, Seq: page[i].Seq}); !yield(&page[i], nil) {
					return
				}
			}
		}
	}
}
