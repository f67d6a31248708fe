package console

import (
	"errors"
	"net/url"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/workspace"
)

// A subject is what is replayed: a draft from the form, a proposal, or a policy in force.
type subject struct {
	PolicyID string
	Rules    []evaluator.RuleSummary
	Editable bool       // it came from the form
	Sealed   bool       // a charter in its compiled form, which cannot serve as a draft
	Fields   url.Values // that name it in the next request

	request  workspace.BacktestRequest
	ratify   *workspace.RatifyRequest // nil for a policy in force
	ratified *workspace.Policy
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
			s.take(e.valid)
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
	s.PolicyID, s.Rules, s.normal, s.ratified, s.Sealed = p.PolicyID, p.Rules, p.Source, p, p.Charter
	if s.Fields.Set("policy", p.PolicyID); p.Shadow {
		s.Fields.Set("shadow", "true")
		s.request.Policy = p.Source // by its id alone, the enforced version would be meant
	} else {
		s.request.PolicyID = p.PolicyID
	}
	return nil
}

func (s *subject) fromProposal(v *visit) error {
	id := v.get("proposal")
	proposed, err := v.workspace.Proposed(v.ctx, v.caller, id)
	if err != nil {
		return err
	}
	s.request.Source, s.ratify = string(proposed.Policy), &workspace.RatifyRequest{Proposal: id}
	s.Fields.Set("proposal", id)
	valid, err := v.workspace.Validate(v.ctx, v.caller, workspace.ValidateRequest{Draft: s.request.Draft})
	if err == nil {
		s.take(valid)
	} else if v.may("ratify") && errors.Is(err, fault.Invalid) { // its preview says if anything else is wrong
		s.PolicyID, s.Sealed, err = proposed.PolicyID, true, nil
	}
	return err
}

// Replayable is false for a proposed charter, of which there is only the preview.
func (s *subject) Replayable() bool { return !s.Sealed || s.ratified != nil }

func backtestPage(v *visit, s *subject) error {
	r, err := s.study(v)
	if err != nil {
		return err
	}
	window := v.windowField("Replay")
	if r.Impact == nil || window.Value != windows[0].Value {
		b, err := v.workspace.Backtest(v.ctx, v.caller, s.request)
		if err != nil {
			return err
		}
		r.Impact = &b.Report
	}
	proposals, err := v.workspace.Proposals(v.ctx, v.caller)
	if err != nil {
		return err
	}
	sweep, err := sweepCard(v, s, r.Impact.Replayed > 0 && r.Impact.Replayed <= limit.UnaskedSweepMaxCalls, likeliest(s.thresholds(), r.Impact))
	if err != nil {
		return err
	}
	impact := impactOf(r.Impact, r.Impact.Impact)
	impact.Listable = s.Replayable()
	d := data{
		"Title": "Backtest of " + s.PolicyID, "Subject": s, "Study": r, "Impact": impact, "Window": window, "Sweep": sweep,
		"InForce": s.ratified != nil, "Propose": proposals.SecondKey && s.Editable,
	}
	if !s.Editable {
		d["Section"] = "charter"
	}
	return v.show("backtest", d)
}

// study returns the difference, the tests and the probes. For a ratifier it is the preview that would be sealed.
func (s *subject) study(v *visit) (*workspace.Ratification, error) {
	if s.ratified != nil {
		was, err := sealedWith(s.ratified)
		return &workspace.Ratification{Tests: was.Tests, Probes: was.Probes}, err
	}
	if v.may("ratify") {
		preview, err := v.workspace.Preview(v.ctx, v.caller, *s.ratify)
		if err != nil {
			return nil, err
		} else if preview.Changed {
			shown := *preview // the workspace keeps it, to seal it
			return &shown, nil
		}
	}
	draft := workspace.ValidateRequest{Draft: s.request.Draft}
	compared, err := v.workspace.Diff(v.ctx, v.caller, workspace.DiffRequest{ValidateRequest: draft})
	if err != nil {
		return nil, err
	}
	generated, err := v.workspace.Generate(v.ctx, v.caller, workspace.GenerateRequest{ValidateRequest: draft})
	if err != nil {
		return nil, err
	}
	probed, err := v.workspace.Probe(v.ctx, v.caller, workspace.ProbeRequest{ValidateRequest: draft})
	if err != nil {
		return nil, err
	}
	return &workspace.Ratification{Diff: compared.Diff, Tests: &generated.Tests, Probes: &probed.Probes}, nil
}

func testsFile(v *visit, s *subject) error {
	draft := s.request.Draft
	if s.ratified != nil {
		draft = workspace.Draft{Policy: s.normal}
	}
	generated, err := v.workspace.Generate(v.ctx, v.caller, workspace.GenerateRequest{ValidateRequest: workspace.ValidateRequest{Draft: draft}, Path: s.PolicyID + ".yaml"})
	if err != nil {
		return err
	}
	return v.download(s.PolicyID+".test.yaml", "application/yaml", []byte(generated.Scenario))
}

// ratify seals only what a preview has shown.
func ratify(v *visit, s *subject) error {
	if s.ratify == nil || !v.has("preview") {
		return backtestPage(v, s)
	}
	r := *s.ratify
	r.Preview, r.Propose = v.get("preview"), v.has("propose")
	done, err := v.workspace.Ratify(v.ctx, v.caller, r)
	switch {
	case err != nil:
		return v.refuse(noField, err, func(v *visit) error { return backtestPage(v, s) })
	case done.Proposed != "":
		return v.goTo(link("charter", "done", "proposed"))
	}
	return v.goTo(link("policy", "id", done.PolicyID, "shadow", done.Shadow, "done", "ratified"))
}
