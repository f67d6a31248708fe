package console

import (
	"net/url"
	"slices"
	"strconv"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/internal/workspace"
)

// A subject is what is replayed: a draft from the form, a proposal, or a policy in force.
type subject struct {
	PolicyID string
	Rules    []evaluator.RuleSummary
	Editable bool       // it came from the form
	Sealed   bool       // its normal form cannot serve as a draft: a charter, or a mandate whose tools have changed
	Fields   url.Values // that name it in the next request

	request  workspace.BacktestRequest
	ratify   *workspace.RatifyRequest // nil for a policy in force, and for one of a folder's changes
	ratified *workspace.Policy
	base     int // the enforced version that a draft began from, or 0
	normal   []byte
}

// about finds a page's subject. A draft that is not valid goes back to the form.
func about(page func(*visit, *subject) error) func(*visit) error {
	return func(v *visit) error {
		s := &subject{Fields: url.Values{}, request: workspace.BacktestRequest{Window: v.window()}}
		var err error
		switch {
		case v.has("policy"):
			err = s.fromPolicy(v)
		case v.has("proposal"):
			err = s.fromProposal(v)
		default:
			var e *editor
			if e, err = v.editor(); err == nil {
				err = e.check()
			}
			if err != nil {
				return err
			} else if e.valid == nil {
				return e.insist()
			}
			s.Editable, s.request.Draft, s.ratify = true, e.draft(), &workspace.RatifyRequest{Draft: e.draft()}
			s.Fields.Set("draft", e.values.Encode())
			if s.take(e.valid); e.values.Get("base") == s.PolicyID {
				s.base, _ = strconv.Atoi(e.values.Get("base-version"))
			}
		}
		if err != nil {
			return err
		}
		return page(v, s)
	}
}

func (s *subject) take(valid *workspace.Validation) {
	s.PolicyID, s.Rules, s.normal = valid.PolicyID, valid.Rules, valid.Compiled().Policy
}

func (s *subject) fromPolicy(v *visit) error {
	p, err := v.workspace.Policy(v.ctx, v.caller, v.get("policy"), workspace.PolicyQuery{Which: v.policyQuery().Which})
	if err != nil {
		return err
	}
	s.PolicyID, s.Rules, s.normal, s.ratified, s.Sealed = p.PolicyID, p.Rules, p.Source, p, p.Charter || len(p.Breaks) > 0
	s.request.PolicyID, s.request.Shadow = p.PolicyID, p.Shadow
	s.Fields = url.Values{"policy": {p.PolicyID}, "shadow": {text(p.Shadow)}}
	return nil
}

func (s *subject) fromProposal(v *visit) error {
	id := v.get("proposal")
	proposed, err := v.workspace.Proposed(v.ctx, v.caller, id)
	if err != nil {
		return err
	}
	open, err := v.workspace.Proposals(v.ctx, v.caller)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(open.Proposals, func(p workspace.Proposal) bool { return p.ID == id && p.Folder != "" }) {
		s.ratify = &workspace.RatifyRequest{Proposal: id}
	}
	s.Fields.Set("proposal", id)
	s.PolicyID, s.request.Policy, s.normal = proposed.PolicyID, proposed.Policy, proposed.Policy
	if normal, _ := value.Parse(proposed.Policy, limit.DocumentMaxLevels); normal.Get("charter_id") != nil {
		s.Sealed = true
		return nil
	}
	valid, err := v.workspace.Validate(v.ctx, v.caller, workspace.ValidateRequest{Draft: s.request.Draft})
	if err == nil {
		s.take(valid)
	}
	return err
}
