package api

import (
	"github.com/writ-ledger/writ/internal/author"
	"github.com/writ-ledger/writ/internal/model"
	"github.com/writ-ledger/writ/internal/workspace"
)

// A drafter is a host with a model of its own, so that drafting needs no workspace.
type drafter interface{ DraftingModel() *model.Client }

func draftByModel(x *exchange, r workspace.AuthorRequest) (*author.Drafted, error) {
	w, err := x.openIfAny()
	if err != nil {
		return nil, err
	}
	var m *model.Client
	if host, ok := x.host.(drafter); ok {
		m = host.DraftingModel()
	}
	return w.Author(x.ctx, x.caller, m, r)
}
