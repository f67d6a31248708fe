package api

import (
	"cmp"

	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/workspace"
)

// Sealed is a charter's text with its true hash in it.
type Sealed struct {
	CharterID string              `json:"charter_id"`
	Hash      string              `json:"hash"`
	Source    string              `json:"source"`
	Changed   bool                `json:"changed"`
	Warnings  []source.Diagnostic `json:"warnings"`
}

func sealCharter(_ *exchange, d workspace.Draft) (*Sealed, error) {
	text := d.Source + string(d.Policy)
	sealed, p, warnings, err := d.Packs.Seal(cmp.Or(d.Name, "charter"), []byte(text))
	if err != nil {
		return nil, workspace.Refuse(err, warnings)
	}
	return &Sealed{p.ID(), p.Hash(), string(sealed), string(sealed) != text, warnings}, nil
}
