package workspace

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/gate"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/projector"
)

// An AuditRequest names a session.
type AuditRequest struct {
	SessionID string `json:"session_id"`
	AgentID   string `json:"agent_id,omitempty" jsonschema:"Without it, every agent's calls under that session id"`
}

// An Audit is the story of a session, held against its agents' charters.
type Audit struct {
	SessionID string        `json:"session_id"`
	Conforms  bool          `json:"conforms" jsonschema:"No call has a problem"`
	Calls     []AuditedCall `json:"calls"`
	Notes     []string      `json:"notes"`
}

// An AuditedCall is one call, with what became of it.
type AuditedCall struct {
	DecisionID string           `json:"decision_id"`
	Time       events.Time      `json:"time"`
	AgentID    string           `json:"agent_id"`
	ActionType string           `json:"action_type"`
	Decision   events.Verdict   `json:"decision"`
	WentAhead  bool             `json:"went_ahead"`
	Imported   bool             `json:"imported"`
	Findings   []events.Finding `json:"policies_triggered"`
	events.Annex
	Status   string   `json:"status,omitempty" jsonschema:"Of its outcome, if that was reported"`
	Problems []string `json:"problems" jsonschema:"Of a call that went ahead: evidence that it lacks, and what the charter now in force would stop it for"`
}

// Audit checks each call that went ahead: for the evidence that its decision required, and against the charter
// that its agent has now.
func (w *Workspace) Audit(ctx context.Context, c *Caller, r AuditRequest) (*Audit, error) {
	if err := limit.CheckName("session_id", r.SessionID); err != nil {
		return nil, err
	}
	set, err := run(ctx, w, c, func(tx *gate.Tx) (*evaluator.Set, error) { return tx.State.Set(), nil })
	if err != nil {
		return nil, err
	}
	head, store, err := w.projected(ctx, c)
	if err != nil {
		return nil, err
	}
	a, retrial, first := &Audit{SessionID: r.SessionID, Conforms: true}, newRetrial(set), head.Size
	for record, err := range store.Calls(ctx, projector.Filter{Size: head.Size, SessionID: r.SessionID}) {
		if err != nil {
			return nil, err
		} else if len(a.Calls) == limit.AuditMaxCalls {
			return nil, fault.TooLarge.Errorf("the session has more than the limit of %d calls: page through it with `writ decisions --session`", limit.AuditMaxCalls)
		}
		if problems := retrial.judge(record); r.AgentID == "" || r.AgentID == record.AgentID {
			first, a.Calls = min(first, record.Seq), append(a.Calls, AuditedCall{
				record.DecisionID, record.Time, record.AgentID, record.ActionType, record.Decision, record.WentAhead, record.Import != "", record.Findings, record.Annex, "", problems,
			})
		}
	}
	if len(a.Calls) == 0 && r.AgentID != "" {
		return nil, fault.NotFound.Errorf("no call of the agent %s has the session %s: `writ decisions` lists the calls", value.Quote(r.AgentID), value.Quote(r.SessionID))
	} else if len(a.Calls) == 0 {
		return nil, fault.NotFound.Errorf("no call has the session %s: `writ decisions` lists the calls", value.Quote(r.SessionID))
	}
	if err := w.addOutcomes(ctx, store, a, first); err != nil {
		return nil, err
	}
	for _, call := range a.Calls {
		note := "No charter governs " + call.AgentID + ", so its calls are told but not checked."
		if a.Conforms = a.Conforms && len(call.Problems) == 0; set.Charter(call.AgentID) == nil && call.Evidence == nil && len(a.Notes) < strangersMaxCount && !slices.Contains(a.Notes, note) {
			a.Notes = append(a.Notes, note)
		}
	}
	return a, nil
}

// addOutcomes takes only their places from the projection.
func (w *Workspace) addOutcomes(ctx context.Context, store projector.Store, a *Audit, from int64) error {
	const idsMaxCount = 2500 // in one statement
	outcomes, sealed := map[string]*events.OutcomeRecorded{}, lookup{Workspace: w}
	for calls := range slices.Chunk(a.Calls, idsMaxCount) {
		var ids []string
		for _, call := range calls {
			if _, isID := events.SeqOf(call.DecisionID); isID { // so it needs no escaping, like a workspace's name
				ids = append(ids, call.DecisionID)
			}
		}
		table, err := store.Query(ctx, fmt.Sprintf("SELECT seq FROM outcomes WHERE workspace = '%s' AND seq > %d AND decision_id IN ('%s') ORDER BY seq", w.Name, from, strings.Join(ids, "','")))
		if err != nil {
			return err
		}
		for _, row := range table.Rows {
			seq, _ := row[0].(int64)
			found, err := sealed.at(ctx, seq, 1)
			if err != nil {
				return err
			}
			if body, _ := found[0].Body(); body != nil {
				if o, is := body.(*events.OutcomeRecorded); is {
					outcomes[o.DecisionID] = o
				}
			}
		}
	}
	for i := range a.Calls {
		call, outcome := &a.Calls[i], new(events.OutcomeRecorded)
		if found := outcomes[call.DecisionID]; found != nil {
			outcome = found
		}
		if call.Status = outcome.Status; call.WentAhead && call.Evidence != nil {
			var s shortfalls
			s.ofCall("it", call.Evidence, outcome.Evidence)
			call.Problems = slices.Concat(call.Problems, s.missing, s.soft)
		}
	}
	return nil
}

// A retrial decides one session's calls again, under the charters that are in force. Each counts as it really went.
type retrial struct {
	set    *evaluator.Set
	memory *evaluator.Memory
}

func newRetrial(live *evaluator.Set) *retrial {
	set := evaluator.NewSet(live.Charters()...)
	return &retrial{set, evaluator.NewMemory(set, nil)}
}

func (t *retrial) judge(r *events.Record) (problems []string) {
	defer t.memory.Observe(r)
	charter := t.set.Charter(r.AgentID)
	if charter == nil || !r.WentAhead || r.Evidence != nil && r.Evidence.CharterHash == charter.Hash() {
		return nil // that very version has judged it, and knew more than this session
	}
	if r.Evidence == nil {
		problems = append(problems, "no charter judged it, so it has no evidence")
	}
	in, at := t.set.Prepare(&r.Call), evaluator.Context{Time: r.Time, Roster: new(evaluator.Roster), Grant: evaluator.GrantOf(r)}
	if in.Lacks(at) {
		return append(problems, "it was redacted, and has lost what "+charter.ID()+" would now need to judge it")
	}
	d := t.set.Decide(&in, at, t.memory)
	for _, f := range d.Findings {
		if f.Decision != events.Allow && !r.Waives(f) {
			problems = append(problems, fmt.Sprintf("%s/%s would now %s it: %s", f.PolicyID, f.RuleID, f.Decision, f.Reason))
		}
	}
	return problems
}
