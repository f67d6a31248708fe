package console

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/writ-ledger/writ/backtest"
	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/internal/api"
	"github.com/writ-ledger/writ/internal/workspace"
	"github.com/writ-ledger/writ/vault"
)

func charter(v *visit) error {
	policies, err := v.workspace.Policies(v.ctx, v.caller, workspace.PoliciesQuery{All: true})
	if err != nil {
		return err
	}
	proposals, err := v.workspace.Proposals(v.ctx, v.caller)
	if err != nil {
		return err
	}
	tools, err := v.toolCard()
	if err != nil {
		return err
	}
	var inForce, retired []workspace.PolicySummary
	for _, p := range policies.Policies {
		if p.Status == workspace.Retired {
			retired = append(retired, p)
		} else {
			inForce = append(inForce, p)
		}
	}
	return v.show("charter", data{"Title": "Charter", "Policies": inForce, "Retired": retired, "Proposals": proposals.Proposals, "Tools": tools, "Ask": v.askCard()})
}

func (v *visit) policyQuery() workspace.PolicyQuery {
	return workspace.PolicyQuery{Which: workspace.Which{Shadow: v.has("shadow")}, Version: v.number("version")}
}

// sealed is what a ratifier was shown.
type sealed struct {
	Diff   []evaluator.Difference
	Tests  *workspace.Tests
	Probes *workspace.Probes
	Impact struct {
		backtest.Report
		LeftOut int `json:"agents_left_out"`
	}
}

func sealedWith(p *workspace.Policy) (s sealed, err error) {
	for into, raw := range map[any]json.RawMessage{&s.Diff: p.Diff, &s.Tests: p.Tests, &s.Probes: p.Probes, &s.Impact: p.Impact} {
		if len(raw) > 0 {
			err = errors.Join(err, json.Unmarshal(raw, into))
		}
	}
	return s, err
}

func policy(v *visit) error {
	p, err := v.workspace.Policy(v.ctx, v.caller, v.get("id"), v.policyQuery())
	if err != nil {
		return err
	}
	s, err := sealedWith(p)
	if err != nil {
		return err
	}
	rows := s.Impact.Impact
	impact := impactOf(&s.Impact.Report, rows[:min(changedIn(rows), pageRows)])
	impact.LeftOut, impact.AtLeast = impact.LeftOut+s.Impact.LeftOut, s.Impact.LeftOut > 0 && impact.Changed == len(rows)
	d := data{"Title": p.PolicyID, "Policy": p, "Sealed": s, "Impact": impact}

	// A proof needs the projection. Pausing and retiring do not.
	receipt, err := v.workspace.Ratification(v.ctx, v.caller, p.PolicyID, workspace.PolicyQuery{Which: workspace.Which{Shadow: p.Shadow}, Version: p.Version})
	if err == nil {
		d["Note"] = receipt.Note
		d["Proof"], err = check(v, receipt, vault.VerifyRatification)
	}
	if err != nil {
		d["Unproved"] = err.Error()
	}
	return v.show("policy", d)
}

func ratificationFile(v *visit) error {
	r, err := v.workspace.Ratification(v.ctx, v.caller, v.get("id"), v.policyQuery())
	if err != nil {
		return err
	}
	return v.downloadJSON(fmt.Sprintf("%s-v%d.json", r.PolicyID, r.Version), r)
}

func (v *visit) downloadJSON(name string, result any) error {
	content, err := api.Encode(result)
	if err != nil {
		return err
	}
	return v.download(name, "application/json", append(content, '\n'))
}

func pause(v *visit) error {
	_, err := v.workspace.Pause(v.ctx, v.caller, v.get("id"))
	return v.backToCharter("paused", err)
}

func resume(v *visit) error {
	_, err := v.workspace.Resume(v.ctx, v.caller, v.get("id"))
	return v.backToCharter("resumed", err)
}

func withdraw(v *visit) error {
	_, err := v.workspace.Withdraw(v.ctx, v.caller, v.get("id"))
	return v.backToCharter("withdrawn", err)
}

// retire only proposes where a second key is needed, unless it takes up another's proposal.
func retire(v *visit) error {
	proposals, err := v.workspace.Proposals(v.ctx, v.caller)
	if err != nil {
		return err
	}
	r := workspace.RetireRequest{Which: v.policyQuery().Which, Propose: proposals.SecondKey && !v.has("proposal")}
	if _, err = v.workspace.Retire(v.ctx, v.caller, v.get("id"), r); r.Propose {
		return v.backToCharter("proposed", err)
	}
	return v.backToCharter("retired", err)
}

func (v *visit) backToCharter(deed string, err error) error {
	if err != nil {
		return v.refuse(noField, err, charter)
	}
	return v.goTo(link("charter", "done", deed))
}

func shadowReport(v *visit) error {
	report, err := v.workspace.ShadowReport(v.ctx, v.caller, v.get("id"), workspace.Window{})
	if err != nil {
		return err
	}
	return v.show("shadow", data{"Title": "Shadow report", "PolicyID": v.get("id"), "Impact": impactOf(&report.Report, report.Impact)})
}
