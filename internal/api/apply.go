package api

import "github.com/writ-ledger/writ/internal/workspace"

func previewApply(x *exchange, r workspace.ApplyRequest) (*workspace.Application, error) {
	w, err := x.openIfAny()
	if err != nil {
		return nil, err
	}
	return w.PreviewApply(x.ctx, x.caller, r)
}

func apply(x *exchange, r workspace.ApplyRequest) (*workspace.Application, error) {
	w, err := x.openIfAny()
	if err == nil && w == nil { // a folder that is refused, or changes nothing, makes no workspace
		if preview, err := w.PreviewApply(x.ctx, x.caller, r); err != nil || !preview.Changed {
			return preview, err
		}
		w, err = x.create()
	}
	if err != nil {
		return nil, err
	}
	return w.Apply(x.ctx, x.caller, r)
}
