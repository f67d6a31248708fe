package api

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/workspace"
)

// A Plan is calls that an agent means to make, in their order.
type Plan struct {
	Steps Steps `json:"steps"`
}

// Steps are Calls under another name.
type Steps struct{ Calls }

// UnmarshalJSONFrom implements json.UnmarshalerFrom.
func (s *Steps) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	return s.read(decoder, "a plan", "steps", limit.PlanMaxSteps)
}

func preflight(x *exchange, plan Plan) (*workspace.Preflight, error) {
	if plan.Steps.Calls == nil {
		return nil, fault.Malformed.Errorf(`a plan is {"steps": [...]}`)
	}
	w, err := x.open()
	if err != nil {
		return nil, err
	}
	return w.Preflight(x.ctx, x.caller, plan.Steps.Calls)
}
