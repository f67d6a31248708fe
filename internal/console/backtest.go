package console

import (
	"errors"

	"github.com/writ-ledger/writ/backtest"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/threshold"
	"github.com/writ-ledger/writ/internal/workspace"
)

func backtestPage(v *visit, s *subject) error {
	r, err := s.study(v)
	if err != nil {
		return err
	}
	window, sealed := v.windowField("Replay"), r.Impact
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
	sweep, err := sweepCard(v, s, r.Impact.Replayed > 0 && r.Impact.Replayed <= limit.UnaskedReplayMaxCalls, likeliest(threshold.Of(s.normal, s.Rules), r.Impact))
	if err != nil {
		return err
	}
	impact := impactOf(r.Impact, r.Impact.Impact)
	impact.Listable = true
	d := data{
		"Title": "Backtest of " + s.PolicyID, "Subject": s, "Study": r, "Impact": impact, "Window": window, "Sweep": sweep,
		"ToSeal": sealed, "InForce": s.ratified != nil, "Propose": proposals.SecondKey && s.Editable,
	}
	if s.ratified == nil {
		if d["Rival"], err = s.rival(v, r.Impact.Replayed); err != nil {
			return err
		}
	}
	if !s.Editable {
		d["Section"] = "charter"
	}
	return v.show("backtest", d)
}

// A rival is the enforced version that a draft would replace.
type rival struct {
	*workspace.Policy
	Base  int             // the older version that the draft began from, or 0
	After *backtest.Split // its own verdicts on the same calls, unless there are too many to replay unasked
}

func (s *subject) rival(v *visit, calls int64) (*rival, error) {
	p, err := v.workspace.Policy(v.ctx, v.caller, s.PolicyID, workspace.PolicyQuery{})
	if errors.Is(err, fault.NotFound) || err == nil && (p.Shadow || p.Status == workspace.Retired) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	r := &rival{Policy: p}
	if s.base != p.Version {
		r.Base = s.base
	}
	if 0 < calls && calls <= limit.UnaskedReplayMaxCalls {
		if b, err := v.workspace.Backtest(v.ctx, v.caller, workspace.BacktestRequest{PolicyID: p.PolicyID, Window: s.request.Window}); err == nil {
			r.After = &b.After
		}
	}
	return r, v.ctx.Err()
}

// study returns the difference, the tests and the probes. For a ratifier it is the preview that would be sealed.
func (s *subject) study(v *visit) (*workspace.Ratification, error) {
	if s.ratified != nil {
		was, err := sealedWith(s.ratified)
		return &workspace.Ratification{Tests: was.Tests, Probes: was.Probes}, err
	}
	if s.ratify != nil && v.may("ratify") {
		preview, err := v.workspace.Preview(v.ctx, v.caller, *s.ratify)
		if err != nil {
			return nil, err
		} else if preview.Changed {
			shown := *preview // the workspace keeps it, to seal it
			return &shown, nil
		}
	}
	if s.Sealed {
		return new(workspace.Ratification), nil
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
	case !done.Changed:
		return v.goTo(link("policy", "id", done.PolicyID, "shadow", done.Shadow, "done", "standing"))
	case done.Proposed != "":
		return v.goTo(link("charter", "done", "proposed"))
	}
	return v.goTo(link("policy", "id", done.PolicyID, "shadow", done.Shadow, "done", "ratified"))
}
