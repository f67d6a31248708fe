package api

import (
	"github.com/writ-ledger/writ/internal/author"
	"github.com/writ-ledger/writ/internal/workspace"
)

func draftByModel(x *exchange, r workspace.AuthorRequest) (*author.Drafted, error) {
	w, err := x.openIfAny()
	if err != nil {
		return nil, err
	}
	return w.Author(x.ctx, x.caller, x.host.DraftingModel(), r)
}
