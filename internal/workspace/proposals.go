package workspace

import (
	"context"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/gate"
	"github.com/writ-ledger/writ/internal/state"
	"github.com/writ-ledger/writ/internal/value"
)

// A SecondKey is whether an API key may ratify or retire only what another has proposed.
type SecondKey struct {
	Required bool `json:"required"`
}

// A SecondKeyRequest turns that rule on or off.
type SecondKeyRequest struct {
	Required *bool `json:"required" jsonschema:"No API key can turn it off"`
}

// SetSecondKey seals the rule, unless it stands so already.
func (w *Workspace) SetSecondKey(ctx context.Context, c *Caller, r SecondKeyRequest) (*SecondKey, error) {
	if r.Required == nil {
		return nil, fault.Malformed.Errorf("required is true or false")
	}
	return run(ctx, w, c, func(tx *gate.Tx) (_ *SecondKey, err error) {
		switch {
		case tx.State.SecondKey() == *r.Required:
		case !*r.Required && c.key != nil:
			err = fault.Forbidden.Errorf("no API key can lift the rule that binds it: run `writ second-key off` on the data folder")
		default:
			_, err = tx.Append(&events.SecondKeySet{Required: *r.Required, By: c.By})
		}
		return &SecondKey{*r.Required}, err
	})
}

// A Proposal is a ratification or a retirement that waits for a second key.
type Proposal struct {
	ID string `json:"id"`
	events.PolicyProposed
	ProposedAt events.Time `json:"proposed_at"`
	ExpiresAt  events.Time `json:"expires_at"`
}

// Proposals are the open ones, by policy, without their sources.
type Proposals struct {
	SecondKey bool       `json:"second_key" jsonschema:"An API key may ratify or retire only what another has proposed"`
	Proposals []Proposal `json:"proposals"`
}

func proposalOf(s *state.State, p *state.Proposal) Proposal {
	return Proposal{p.ID, p.PolicyProposed, p.Time, p.Deadline - s.Steady(0)}
}

// Proposals lists them.
func (w *Workspace) Proposals(ctx context.Context, c *Caller) (*Proposals, error) {
	return run(ctx, w, c, func(tx *gate.Tx) (*Proposals, error) {
		list := &Proposals{SecondKey: tx.State.SecondKey()}
		for _, p := range tx.State.Proposals(tx.Time) {
			list.Proposals = append(list.Proposals, proposalOf(tx.State, p))
		}
		return list, nil
	})
}

func findProposal(open []*state.Proposal, id string) (*state.Proposal, error) {
	for _, p := range open {
		if strings.EqualFold(p.ID, strings.TrimSpace(id)) {
			return p, nil
		}
	}
	return nil, fault.NotFound.Errorf("there is no open proposal %s: `writ proposals` lists those that have not been taken up, replaced, withdrawn or left to expire", value.Quote(id))
}

// Withdraw closes a proposal. Any admin may.
func (w *Workspace) Withdraw(ctx context.Context, c *Caller, id string) (*Proposal, error) {
	return run(ctx, w, c, func(tx *gate.Tx) (*Proposal, error) {
		p, err := findProposal(tx.State.Proposals(tx.Time), id)
		if err != nil {
			return nil, err
		}
		_, err = tx.Append(&events.ProposalWithdrawn{ProposalID: p.ID, By: c.By})
		return new(proposalOf(tx.State, p)), err
	})
}

// Proposed returns the normal form that an open proposal offers, as it was sealed.
func (w *Workspace) Proposed(ctx context.Context, c *Caller, id string) (*Compilation, error) {
	p, err := run(ctx, w, c, func(tx *gate.Tx) (*state.Proposal, error) { return findProposal(tx.State.Proposals(tx.Time), id) })
	if err != nil {
		return nil, err
	} else if p.Retire {
		return nil, fault.Conflict.Errorf("that proposal is to retire %s, and offers no text: `writ policies show` has the one in force", value.Quote(p.PolicyID))
	}
	sealed, err := bodyAt[*events.PolicyProposed](ctx, w, p.Seq)
	if err != nil {
		return nil, err
	}
	return &Compilation{PolicyID: sealed.PolicyID, Hash: sealed.Hash, Policy: sealed.Source}, nil
}

// proposed compiles what a proposal offers, against the present tools.
func (w *Workspace) proposed(ctx context.Context, o *outlook, id string) (*evaluator.Policy, error) {
	p, err := findProposal(o.proposals, id)
	switch {
	case err != nil:
		return nil, err
	case p.Folder != "":
		return nil, fault.Conflict.Errorf("that proposal is one of a folder's changes: take them up together with `writ apply`")
	case p.Retire:
		return nil, fault.Conflict.Errorf("that proposal is to retire %s: take it up with `writ retire`", value.Quote(p.PolicyID))
	}
	sealed, err := bodyAt[*events.PolicyProposed](ctx, w, p.Seq)
	if err != nil {
		return nil, err
	}
	policy, err := evaluator.Load(sealed.Source, o.tools)
	if err != nil || !slices.Equal(policy.Schemas(), p.Schemas) {
		return nil, fault.Conflict.Errorf("the tools that %s rests on have changed since it was proposed: propose it again", value.Quote(p.PolicyID))
	}
	return policy, nil
}

// standing returns the open proposal for a change's policy, or nil, and whether it is of that very change.
func standing(open []*state.Proposal, change *events.PolicyProposed) (p *state.Proposal, same bool) {
	for _, p := range open {
		if p.PolicyID == change.PolicyID && p.Shadow == change.Shadow {
			return p, p.Retire == change.Retire && p.Version == change.Version && p.Hash == change.Hash && p.Folder == change.Folder && slices.Equal(p.Schemas, change.Schemas)
		}
	}
	return nil, false
}

// propose returns the id of the proposal. A caller may safely send the same again.
func propose(tx *gate.Tx, c *Caller, change events.PolicyProposed) (string, error) {
	change.Proposer, change.By = c.Name, c.By
	switch p, same := standing(tx.State.Proposals(tx.Time), &change); {
	case p != nil && p.By != c.By:
		return "", fault.Conflict.Errorf("%s has an open proposal for %s: take it up without --propose, or first run `writ proposals withdraw %s`", value.Quote(p.Proposer), value.Quote(p.PolicyID), p.ID)
	case same && p.Note == change.Note && slices.Equal(p.Scenarios, change.Scenarios):
		return p.ID, nil
	}
	if err := tx.State.RoomForProposal(change.PolicyID, change.Shadow, tx.Time); err != nil {
		return "", err
	}
	sealed, err := tx.Append(&change)
	if err != nil {
		return "", err
	}
	return sealed.ID, nil
}

// second returns the proposal that a change takes up, if there is one, and refuses a key that needs another's.
func second(tx *gate.Tx, c *Caller, change events.PolicyProposed) (*events.ProposalRef, error) {
	p, same := standing(tx.State.Proposals(tx.Time), &change)
	what := "ratify this version of "
	if change.Retire {
		what = "retire "
	}
	switch what += value.Quote(change.PolicyID); {
	case c.key == nil || !tx.State.SecondKey():
	case p == nil:
		return nil, fault.Forbidden.Errorf("this workspace needs two keys, and none has proposed to %s: send it with --propose, and have another admin take it up", what)
	case p.Folder != "" && change.Folder == "":
		return nil, fault.Forbidden.Errorf("the open proposal for %s is one of a folder's changes: take them up together with `writ apply`", value.Quote(p.PolicyID))
	case !same:
		return nil, fault.Forbidden.Errorf("this workspace needs two keys, and the open proposal for %s is of another text, other schemas or other changes beside it", value.Quote(p.PolicyID))
	case p.By == c.By:
		return nil, fault.Forbidden.Errorf("this key has proposed to %s, so another admin's must take that up", what)
	case tx.State.Founder(p.By) == tx.State.Founder(c.By):
		return nil, fault.Forbidden.Errorf("this key and the one that has proposed to %s both go back to %s, so one person may hold both: use a key that was made on the data folder", what, tx.State.Founder(c.By))
	}
	if !same {
		return nil, nil
	}
	return &events.ProposalRef{ID: p.ID, Proposer: p.Proposer, By: p.By}, nil
}

// retire seals a retirement or, if proposing, only the proposal of one, whose id it then returns.
func retire(tx *gate.Tx, c *Caller, p *state.Policy, folder string, proposing bool) (proposal string, err error) {
	change := events.PolicyProposed{PolicyID: p.ID(), Shadow: p.Shadow(), Retire: true, Version: p.Latest().Version, Hash: p.Hash(), Folder: folder}
	if proposing {
		return propose(tx, c, change)
	}
	taken, err := second(tx, c, change)
	if err == nil {
		_, err = tx.Append(&events.PolicyRetired{PolicyID: p.ID(), Shadow: p.Shadow(), By: c.By, Proposal: taken})
	}
	return "", err
}
