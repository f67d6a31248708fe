package api

import (
	"github.com/writ-ledger/writ/internal/scenario"
	"github.com/writ-ledger/writ/internal/workspace"
)

var validate = drafting((*workspace.Workspace).Validate)

func compile(x *exchange, r workspace.ValidateRequest) (*workspace.Compilation, error) {
	v, err := validate(x, r)
	if err != nil {
		return nil, err
	}
	return v.Compiled(), nil
}

func test(_ *exchange, r workspace.Scenario) (*scenario.Result, error) { return r.Run() }

func ratify(x *exchange, r workspace.RatifyRequest) (*workspace.Ratification, error) {
	w, err := x.openIfAny()
	switch {
	case err != nil:
	case r.DryRun:
		return w.Preview(x.ctx, x.caller, r)
	case w == nil: // what is refused makes no workspace
		err = w.CheckRatify(x.ctx, r)
	}
	if err == nil {
		w, err = x.create()
	}
	if err != nil {
		return nil, err
	}
	return w.Ratify(x.ctx, x.caller, r)
}
