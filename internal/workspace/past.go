package workspace

import (
	"context"
	"slices"
	"sort"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/gate"
	"github.com/writ-ledger/writ/internal/state"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/internal/when"
	"github.com/writ-ledger/writ/ledger"
	"github.com/writ-ledger/writ/schemas"
	"github.com/writ-ledger/writ/vault"
)

// A past finds places in the ledger up to one committed head.
type past struct {
	*Workspace
	head     vault.Head
	now      events.Time
	epochs   []int64 // event 0, each clock reset, and the head's size: between two, time only rises
	policies []*state.Policy
	tools    map[string]*state.Tool // by folded name
}

func (w *Workspace) past(ctx context.Context, c *Caller) (*past, error) {
	head, err := w.head(ctx, c)
	if err != nil {
		return nil, err
	}
	return run(ctx, w, c, func(tx *gate.Tx) (*past, error) {
		p := &past{w, head, tx.Time, []int64{0}, tx.State.Policies(), map[string]*state.Tool{}}
		for _, reset := range tx.State.Skews {
			p.epochs = append(p.epochs, min(reset.Seq, head.Size))
		}
		for _, tool := range tx.State.Tools() {
			p.tools[value.Fold(tool.Current.Name)] = tool
		}
		p.epochs = append(p.epochs, head.Size)
		return p, nil
	})
}

// around returns how many events precede the first that is stamped t or later, and how many it takes to
// hold the last that is stamped earlier. Only a clock reset makes the two differ.
func (p *past) around(ctx context.Context, t events.Time) (before, through int64, err error) {
	before = p.head.Size
	for i, end := range p.epochs[1:] {
		start := p.epochs[i]
		turn := start + int64(sort.Search(int(end-start), func(i int) bool {
			var at events.Time
			if err == nil {
				at, err = p.timeOf(ctx, start+int64(i))
			}
			return err != nil || at >= t
		}))
		if turn < end {
			before = min(before, turn)
		}
		if turn > start {
			through = turn
		}
	}
	return before, through, err
}

func (p *past) timeOf(ctx context.Context, seq int64) (events.Time, error) {
	entries, err := ledger.At(ctx, p.Log, seq)
	if err != nil {
		return 0, err
	}
	e, err := events.Parse(entries[0])
	if err != nil {
		return 0, damaged(seq, err)
	}
	return e.Time, nil
}

// registered returns the event that registered a schema, or the head's size if none did.
func (p *past) registered(ref events.SchemaRef) int64 {
	if tool := p.tools[value.Fold(ref.Name)]; tool != nil {
		if i := slices.IndexFunc(tool.History, func(v state.ToolVersion) bool { return v.Version == ref.Version }); i >= 0 {
			return tool.History[i].Seq
		}
	}
	return p.head.Size
}

// outlookAt has the policies as they stood at a time, and nothing else. With no time it is the present one.
// Unless id is empty, it has only that policy's versions.
func (w *Workspace) outlookAt(ctx context.Context, c *Caller, at, id string) (*outlook, error) {
	if at == "" {
		return w.outlook(ctx, c)
	}
	p, err := w.past(ctx, c)
	if err != nil {
		return nil, err
	}
	t, err := when.Bound(at, p.now.UTC())
	if err != nil {
		return nil, fault.Malformed.Errorf("at: %w", err)
	}
	o := &outlook{time: min(events.TimeOf(t), p.now)} // of the future, the present is all that is known
	if _, o.size, err = p.around(ctx, o.time+1); err != nil {
		return nil, err
	}
	for _, now := range p.policies {
		then := &state.Policy{Policy: now.Policy, Standing: now.At(o.size)}
		switch {
		case id != "" && now.ID() != id || len(then.History) == 0:
			continue
		case then.Latest() != now.Latest():
			if then.Policy, err = p.load(ctx, then.Latest().Seq); err != nil {
				return nil, err
			}
		}
		o.policies = append(o.policies, then)
	}
	if i := slices.IndexFunc(p.policies, func(now *state.Policy) bool { return now.ID() == id }); i >= 0 && o.policies == nil {
		return nil, fault.NotFound.Errorf("at %s the policy %s had yet to be ratified: its first version is of %s", o.time, value.Quote(id), p.policies[i].History[0].RatifiedAt)
	} else if i < 0 && id != "" {
		return nil, noSuchPolicy(id, p.policies)
	}
	return o, nil
}

// load compiles the policy that an event ratified.
func (p *past) load(ctx context.Context, seq int64) (*evaluator.Policy, error) {
	ratified, err := bodyAt[*events.PolicyRatified](ctx, p.Workspace, seq)
	if err != nil {
		return nil, err
	}
	return p.compile(ctx, ratified)
}

func (p *past) compile(ctx context.Context, ratified *events.PolicyRatified) (*evaluator.Policy, error) {
	bound := schemas.Registry{}
	for _, ref := range ratified.Schemas {
		tool, err := bodyAt[*events.ToolRegistered](ctx, p.Workspace, p.registered(ref))
		if err != nil {
			return nil, err
		}
		bound.Put(&schemas.Tool{SchemaRef: tool.SchemaRef, Schema: tool.Schema, Contained: tool.Contained})
	}
	return evaluator.Load(ratified.Source, bound)
}
