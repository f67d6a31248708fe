package workspace

import (
	"cmp"
	"context"
	"slices"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/scenario"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
)

// Tests are how the calls that were generated for a policy went.
type Tests struct {
	Steps    int                 `json:"steps"`
	Allow    int                 `json:"allow"`
	Escalate int                 `json:"escalate"`
	Block    int                 `json:"block"`
	Rules    int                 `json:"rules"`
	Unfired  []evaluator.Unfired `json:"unfired"`
	Complete bool                `json:"complete" jsonschema:"No test was left out for a limit"`

	Scenarios []events.ScenarioRun `json:"scenarios,omitempty" jsonschema:"The files that were given with the draft, all of which it has passed"`
}

func testsOf(p *evaluator.Policy, suite *evaluator.Suite) *Tests {
	t := &Tests{Rules: len(p.Rules()), Unfired: suite.Unfired, Complete: suite.Complete}
	counts := map[events.Verdict]*int{events.Allow: &t.Allow, events.Escalate: &t.Escalate, events.Block: &t.Block}
	for _, step := range slices.Concat(suite.Plays...) {
		t.Steps++
		*counts[step.Decision]++
	}
	return t
}

// A GenerateRequest asks for a draft's tests.
type GenerateRequest struct {
	ValidateRequest
	Path string `json:"path,omitempty" jsonschema:"By which the scenario is to name the policy's file. The default is its name"`
}

// Generated is a scenario that a draft passes.
type Generated struct {
	PolicyID string `json:"policy_id"`
	Scenario string `json:"scenario" jsonschema:"The file, in YAML"`
	Tests
	Warnings []source.Diagnostic `json:"warnings"`
}

// Generate writes a draft's tests. The workspace may be nil.
func (w *Workspace) Generate(ctx context.Context, c *Caller, r GenerateRequest) (*Generated, error) {
	o, policy, warnings, err := w.compile(ctx, c, r.ValidateRequest)
	if err != nil {
		return nil, err
	}
	suite := policy.Tests(o.tools)
	return &Generated{policy.ID(), scenario.Write(policy, cmp.Or(r.Path, r.Name, "policy"), suite), *testsOf(policy, suite), warnings}, nil
}

// Probes are the ways round a policy that were found.
type Probes struct {
	Gaps     []evaluator.Gap `json:"gaps"`
	Complete bool            `json:"complete" jsonschema:"No probe was left out for a limit"`
}

// A ProbeRequest asks for a draft's gaps.
type ProbeRequest struct {
	ValidateRequest
	Accept []string `json:"accept,omitempty" jsonschema:"The ids, or the kinds, of gaps that are known and meant"`
}

// Probed has the gaps that were not accepted.
type Probed struct {
	PolicyID string `json:"policy_id"`
	Probes
	Accepted []string            `json:"accepted" jsonschema:"The ids of the others"`
	Unused   []string            `json:"unused" jsonschema:"What was to be accepted, and was not found"`
	Warnings []source.Diagnostic `json:"warnings"`
}

// Probe tries the ways round a draft. The workspace may be nil.
func (w *Workspace) Probe(ctx context.Context, c *Caller, r ProbeRequest) (*Probed, error) {
	o, policy, warnings, err := w.compile(ctx, c, r.ValidateRequest)
	if err != nil {
		return nil, err
	}
	p := &Probed{PolicyID: policy.ID(), Warnings: warnings, Unused: slices.Clone(r.Accept)}
	p.Gaps, p.Complete = policy.Probe(o.tools)
	p.Gaps = slices.DeleteFunc(p.Gaps, func(g evaluator.Gap) bool {
		names := func(word string) bool { return word == g.ID || word == g.Kind }
		if p.Unused = slices.DeleteFunc(p.Unused, names); !slices.ContainsFunc(r.Accept, names) {
			return false
		}
		p.Accepted = append(p.Accepted, g.ID)
		return true
	})
	return p, nil
}

// A DiffRequest asks how a draft differs from the version in force, or from another.
type DiffRequest struct {
	ValidateRequest
	Before *Draft `json:"before,omitzero" jsonschema:"In place of the version in force"`
}

// Compared is what a draft changes.
type Compared struct {
	PolicyID string                 `json:"policy_id"`
	Against  int                    `json:"against,omitzero" jsonschema:"The version in force that it was compared with"`
	Diff     []evaluator.Difference `json:"diff"`
	Warnings []source.Diagnostic    `json:"warnings"`
}

// Diff explains a draft. The workspace may be nil.
func (w *Workspace) Diff(ctx context.Context, c *Caller, r DiffRequest) (*Compared, error) {
	if r.Tools != nil && r.Before == nil {
		return nil, fault.Malformed.Errorf("a file of tools stands in for the workspace, which then has no version in force: give both versions")
	}
	o, policy, warnings, err := w.compile(ctx, c, r.ValidateRequest)
	if err != nil {
		return nil, err
	}
	compared := &Compared{PolicyID: policy.ID(), Warnings: warnings}
	var before *evaluator.Policy
	if r.Before != nil {
		if before, _, err = r.Before.compile(o.tools); err != nil {
			return nil, err
		}
	} else if active := o.predecessor(policy); active != nil {
		before, compared.Against = active.Policy, active.Latest().Version
	}
	compared.Diff = evaluator.Explain(before, policy, o.tools)
	return compared, nil
}

// A Scenario is a scenario file, with the files that it names.
type Scenario struct {
	Document
	Files map[string]string `json:"files,omitempty" jsonschema:"The text of each policy or file of tools, by its path as the scenario writes it, and of each contract, as packs/NAME/FILE beside its mandate"`
}

// Run plays it.
func (s *Scenario) Run() (*scenario.Result, error) {
	return scenario.Run(cmp.Or(s.Name, "scenario"), []byte(s.Source), s.Files)
}

// vouch refuses a scenario that does not test this very policy, on these schemas, or that it fails.
func (s *Scenario) vouch(p *evaluator.Policy) (events.ScenarioRun, error) {
	run := events.ScenarioRun{Name: cmp.Or(s.Name, "scenario"), Hash: value.Hash([]byte(s.Source))}
	if err := limit.CheckName("a scenario's name", run.Name); err != nil {
		return run, err
	}
	result, err := s.Run()
	if err != nil {
		return run, err
	}
	if !slices.ContainsFunc(result.Policies, func(tested *evaluator.Policy) bool {
		return tested.Hash() == p.Hash() && slices.EqualFunc(tested.Schemas(), p.Schemas(), func(a, b events.SchemaRef) bool { return a.Hash == b.Hash })
	}) {
		return run, fault.Invalid.Errorf("%s does not test this version of %s with the workspace's schemas, so it says nothing of it", run.Name, value.Quote(p.ID()))
	}
	for _, step := range result.Steps {
		if step.Failure != "" {
			return run, fault.Invalid.Errorf("%s:%d: step %d: %s; `writ test` shows every step that fails", run.Name, step.Line, step.Step, step.Failure)
		}
	}
	run.Passed = result.Passed
	return run, nil
}
