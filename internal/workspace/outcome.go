package workspace

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/gate"
	"github.com/writ-ledger/writ/internal/lazy"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/trace"
	"github.com/writ-ledger/writ/internal/value"
)

// The statuses that a Report may have.
const (
	StatusOK        = "ok"
	StatusError     = "error"
	StatusCancelled = "cancelled"
	StatusUnknown   = "unknown"
)

// A Report is what the tool did with a call that went ahead.
type Report struct {
	Status     string   `json:"status" jsonschema:"ok, error, cancelled, or unknown if the tool gave no answer"`
	DurationMS *int64   `json:"duration_ms,omitzero"`
	ResultHash string   `json:"result_hash,omitempty" jsonschema:"The hex SHA-256 of a random salt and then the result"`
	ResultSalt string   `json:"result_salt,omitempty" jsonschema:"That salt, in hex. It is kept in the event's payload, not in its line"`
	Tools      []string `json:"tools,omitempty" jsonschema:"Under a charter: other tools that the evidence is to name, such as those inside an adapter"`
}

// HashResult makes the report vouch for a result without holding it.
func (r *Report) HashResult(result []byte) {
	salt := make([]byte, 16)
	rand.Read(salt)
	r.ResultSalt, r.ResultHash = hex.EncodeToString(salt), events.PayloadHash(salt, result).String()
}

var (
	hexHash = lazy.Regexp(`^((sha256:)?[0-9a-f]{64})?$`)
	hexSalt = lazy.Regexp(`^([0-9a-f]{2}){0,64}$`)
)

func (r *Report) check() error {
	switch r.Status, r.ResultHash, r.ResultSalt = value.Fold(r.Status), value.Fold(r.ResultHash), value.Fold(r.ResultSalt); {
	case !slices.Contains([]string{StatusOK, StatusError, StatusCancelled, StatusUnknown}, r.Status):
		return fault.Malformed.Errorf("status is ok, error, cancelled or unknown")
	case r.DurationMS != nil && *r.DurationMS < 0:
		return fault.Malformed.Errorf("duration_ms cannot be negative")
	case !hexHash().MatchString(r.ResultHash):
		return fault.Malformed.Errorf("result_hash is a SHA-256 hash in 64 hex digits; never send the result itself")
	case !hexSalt().MatchString(r.ResultSalt) || r.ResultSalt != "" && r.ResultHash == "":
		return fault.Malformed.Errorf("result_salt is up to 64 bytes in hex, and goes with a result_hash")
	case len(r.Tools) > limit.OutcomeMaxTools:
		return fault.TooLarge.Errorf("an outcome has a limit of %d tools", limit.OutcomeMaxTools)
	}
	for _, tool := range r.Tools {
		if err := limit.CheckName("a tool", tool); err != nil {
			return err
		}
	}
	return nil
}

// Reported says what became of a report.
type Reported struct {
	DecisionID string `json:"decision_id"`
	Recorded   bool   `json:"recorded" jsonschema:"False if the decision has an outcome already, which stands"`
}

// Report seals a call's outcome, once. It needs no projection.
func (w *Workspace) Report(ctx context.Context, c *Caller, id string, r Report) (*Reported, error) {
	if err := r.check(); err != nil {
		return nil, err
	}
	id, spans := eventID(id), w.watch(trace.ParentOf(ctx))
	call, wentAhead, err := w.decision(ctx, c, id)
	switch {
	case err != nil:
		return nil, err
	case c.Role == Agent && c.By != call.by && c.AgentID != call.agent:
		return nil, fault.Forbidden.Errorf("only the key that made a call, or one for its agent, reports its outcome")
	case !wentAhead:
		return nil, fault.Conflict.Errorf("Writ did not let this call go ahead, so it has no outcome")
	}
	event := events.OutcomeRecorded{DecisionID: id, Status: r.Status, DurationMS: r.DurationMS, ResultHash: strings.TrimPrefix(r.ResultHash, "sha256:"), By: c.By}
	if r.ResultSalt != "" {
		event.Payload = []byte(`{"result_salt":"` + r.ResultSalt + `"}`)
	}
	var input evaluator.Input
	if call.evidence != nil {
		input = w.hint().Prepare(call.call)
	}
	seal := func(tx *gate.Tx) (*Reported, error) {
		if call.time <= tx.Time.Add(-limit.OutcomeMaxAge) {
			return nil, fault.Conflict.Errorf("an outcome is taken within %.0f hours of its decision", limit.OutcomeMaxAge.Hours())
		}
		if tx.State.HasOutcome(id, tx.Time) {
			return &Reported{id, false}, nil
		}
		if call.evidence != nil {
			if ready, err := tx.State.Conclude(call.call, &input, call.evidence, &event, r.Tools, tx.Time); !ready || err != nil {
				return nil, err
			}
		}
		_, err := tx.Append(&event)
		spans.concluded(tx, call.call, &event)
		return &Reported{id, true}, err
	}
	for fills := 0; ; fills++ {
		if reported, err := run(ctx, w, c, seal); reported != nil || err != nil {
			return reported, err
		} else if err := w.fill(ctx, fills); err != nil {
			return nil, err
		}
	}
}

// decision finds a call among the recent ones, or else in the ledger, at the place that its id gives.
func (w *Workspace) decision(ctx context.Context, c *Caller, id string) (call passage, wentAhead bool, err error) {
	if call, found := w.recent.find(id); found {
		return call, true, nil
	}
	missing := fault.NotFound.Errorf("there is no decision %s", value.Quote(id))
	seq, ok := events.SeqOf(id)
	if ok && seq >= w.gate.Head().Size {
		head, err := w.head(ctx, c)
		if err != nil {
			return call, false, err
		}
		ok = seq < head.Size
	}
	if !ok {
		return call, false, missing
	}
	sealed := lookup{Workspace: w}
	found, err := sealed.at(ctx, seq, 1)
	if err != nil {
		return call, false, err
	} else if found[0].ID != id || found[0].Type != (*events.DecisionMade)(nil).EventType() {
		return call, false, missing
	}
	pair, err := sealed.at(ctx, seq-1, 2)
	if err != nil {
		return call, false, err
	}
	action, decision, err := events.Pair(&pair[0], &pair[1])
	if err != nil {
		return call, false, damaged(seq, err)
	}
	return passage{id, action.By, action.AgentID, pair[1].Time, &action.Call, decision.Evidence}, decision.WentAhead && action.Import == "", nil
}
