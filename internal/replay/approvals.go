package replay

import (
	"bytes"
	"maps"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/state"
)

const pruneMinOpeners = 64

// remember keeps the call that opens an escalation.
func (r *replay) remember(id string, call *events.Call, now events.Time) {
	if len(r.openers) >= 2*r.pruned+pruneMinOpeners {
		maps.DeleteFunc(r.openers, func(id string, _ *events.Call) bool {
			e := r.state.Escalation(id)
			return e == nil || !state.Open(e.StatusAt(r.state.Steady(now)))
		})
		r.pruned = len(r.openers)
	}
	r.openers[id] = &events.Call{AgentID: call.AgentID, ActionType: call.ActionType, SessionID: call.SessionID, Payload: bytes.Clone(call.Payload)}
}

// approved reports whether an escalation can have been this call's. The state goes by a redacted call's tag,
// which is the gate's own word.
func (r *replay) approved(id string, call *events.Call) bool {
	return r.openers[id] != nil && evaluator.Alike(r.openers[id], call)
}
