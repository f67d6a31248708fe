package workspace

import (
	"context"
	"errors"
	"io"
	"iter"
	"slices"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/gate"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/ledger"
	"github.com/writ-ledger/writ/vault"
)

// An ExportRequest picks the evidence. With nothing set, it is the whole log with every payload.
type ExportRequest struct {
	Window
	AgentID    string `json:"agent_id,omitempty" jsonschema:"Keep every sealed line, but only this agent's payloads, and report on its calls alone"`
	NoPayloads bool   `json:"no_payloads,omitzero"`
	CSV        bool   `json:"csv,omitzero" jsonschema:"Add decisions.csv"`
	OCSF       bool   `json:"ocsf,omitzero" jsonschema:"Add ocsf.jsonl"`
	Since      int    `json:"since,omitzero" jsonschema:"With a window: add the proof that the log extends a checkpoint of this size"`
}

// Export writes evidence. It calls create for each file in turn.
func (w *Workspace) Export(ctx context.Context, c *Caller, r ExportRequest, create func(name string) (io.Writer, error)) error {
	p, err := w.past(ctx, c)
	if err == nil && r.AgentID != "" {
		err = w.checkSeen(ctx, c, r.AgentID)
	}
	if err != nil {
		return err
	}
	x := vault.Extract{Head: p.head, Contents: vault.Contents{AgentID: r.AgentID, NoPayloads: r.NoPayloads, CSV: r.CSV, OCSF: r.OCSF}, Schema: p.registered, Since: int64(r.Since)}
	if err := checkSize("since", x.Since, 0, p.head.Size); err != nil {
		return err
	}
	end := p.head.Size
	if r.Window != (Window{}) {
		if err := p.narrow(ctx, &x, r.Window); err != nil {
			return err
		}
		end = x.Window.Last + 1
	}
	var file string
	x.Read = func(from int64) iter.Seq2[events.Batch, error] {
		if from < x.Window.First {
			return w.Log.Read(ctx, from)
		}
		return w.metered(ctx, file, x.Window.First, from, end)
	}
	_, err = w.Signer.Export(x, func(name string) (io.Writer, error) { file = name; return create(name) })
	switch {
	case errors.Is(err, vault.ErrTree):
		return unproven(err)
	case errors.Is(err, events.ErrUnknown):
	case isBadEvent(err) || errors.Is(err, ledger.ErrDamaged):
		return Unsound(err)
	}
	return blame(err)
}

// checkSeen keeps a misspelt name from passing for an agent that did nothing.
func (w *Workspace) checkSeen(ctx context.Context, c *Caller, agent string) error {
	known, err := run(ctx, w, c, func(tx *gate.Tx) (ids []string, _ error) {
		for _, a := range tx.State.Agents() {
			ids = append(ids, a.ID)
		}
		return ids, nil
	})
	if err == nil && !slices.Contains(known, agent) {
		err = fault.NotFound.Errorf("the agent %s has never been set or made a call%s", value.Quote(agent), source.Suggest(agent, known))
	}
	return err
}

// narrow gives x a window, and what it needs to prove one.
func (p *past) narrow(ctx context.Context, x *vault.Extract, window Window) (err error) {
	span := vault.Window{Last: p.head.Size - 1, Size: p.head.Size}
	if span.From, span.To, err = window.bounds(p.now); err != nil {
		return err
	}
	before, _, err := p.around(ctx, span.From)
	if span.First = max(before-1, 0); err == nil && span.To != 0 {
		var through int64
		_, through, err = p.around(ctx, span.To)
		span.Last = min(through, span.Last)
	}
	if err != nil {
		return err
	}
	for _, policy := range p.policies {
		then := policy.At(span.First)
		if len(then.History) == 0 || then.Retired {
			continue
		}
		if x.Standing = append(x.Standing, then.History[len(then.History)-1].Seq); then.Paused {
			x.Standing = append(x.Standing, then.Switches[len(then.Switches)-1].Seq)
		}
	}
	store, err := p.project(ctx, p.head.Size, p.Progress)
	if err == nil {
		x.Window, x.Tree = span, store.Tree(ctx)
	}
	return err
}
