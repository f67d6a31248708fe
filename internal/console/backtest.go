package console

import (
	"github.com/writ-ledger/writ/internal/limit"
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
	sweep, err := sweepCard(v, s, r.Impact.Replayed > 0 && r.Impact.Replayed <= limit.UnaskedSweepMaxCalls, likeliest(s.thresholds(), r.Impact))
	if err != nil {
		return err
	}
	impact := impactOf(r.Impact, r.Impact.Impact)
	impact.Listable = s.Replayable()
	d := data{
		"Title": "Backtest of " + s.PolicyID, "Subject": s, "Study": r, "Impact": impact, "Window": window, "Sweep": sweep,
		"ToSeal": sealed, "InForce": s.ratified != nil, "Propose": proposals.SecondKey && s.Editable,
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
	if s.previewed(v) {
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
	case !done.Changed:
		return v.goTo(link("policy", "id", done.PolicyID, "shadow", done.Shadow, "done", "standing"))
	case done.Proposed != "":
		return v.goTo(link("charter", "done", "proposed"))
	}
	return v.goTo(link("policy", "id", done.PolicyID, "shadow", done.Shadow, "done", "ratified"))
}
