package api

import (
	"cmp"

	"github.com/writ-ledger/writ/internal/scenario"
	"github.com/writ-ledger/writ/internal/workspace"
)

func validate(x *exchange, r workspace.ValidateRequest) (*workspace.Validation, error) {
	var w *workspace.Workspace
	if r.Tools == nil {
		var err error
		if w, err = x.openIfAny(); err != nil {
			return nil, err
		}
	}
	return w.Validate(x.ctx, x.caller, r)
}

// A TestRequest is a scenario, with the files that it names.
type TestRequest struct {
	workspace.Document
	Files map[string]string `json:"files,omitempty" jsonschema:"The text of each policy or file of tools, by its path as the scenario writes it, and of each contract, as packs/NAME/FILE beside its mandate"`
}

func compile(x *exchange, r workspace.ValidateRequest) (*workspace.Compilation, error) {
	v, err := validate(x, r)
	if err != nil {
		return nil, err
	}
	return v.Compiled(), nil
}

func test(_ *exchange, r TestRequest) (*scenario.Result, error) {
	return scenario.Run(cmp.Or(r.Name, "scenario"), []byte(r.Source), r.Files)
}

func ratify(x *exchange, r workspace.RatifyRequest) (*workspace.Ratification, error) {
	w, err := x.openIfAny()
	switch {
	case err != nil:
	case r.DryRun:
		return w.Preview(x.ctx, x.caller, r.Draft)
	case w == nil:
		_, err = w.Validate(x.ctx, x.caller, workspace.ValidateRequest{Draft: r.Draft})
	}
	if err == nil {
		w, err = x.create()
	}
	if err != nil {
		return nil, err
	}
	return w.Ratify(x.ctx, x.caller, r.Draft, r.Preview)
}
