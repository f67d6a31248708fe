// Package evaluator compiles policies and decides calls by them.
//
// It is pure: it reads no clock, network or disk, and its output has a fixed order. Live decisions,
// scenarios and backtests all go through it, so they cannot disagree. A call takes three steps:
//
//	input := set.Prepare(call)                 // the rules that need no state; on any goroutine
//	decision := set.Decide(&input, at, memory) // who is governed, and the limits; in order
//	memory.Observe(record)                     // once the decision stands
package evaluator

import (
	"fmt"
	"maps"
	"slices"

	"github.com/writ-ledger/writ/evaluator/internal/charter"
	"github.com/writ-ledger/writ/evaluator/internal/contract"
	"github.com/writ-ledger/writ/evaluator/internal/mandate"
	"github.com/writ-ledger/writ/evaluator/internal/rule"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/schemas"
)

// A Diagnostic is an error or a warning, with its line.
type Diagnostic = source.Diagnostic

// A Policy is a compiled mandate or charter. It never changes.
type Policy struct {
	compiled *rule.Policy
	charter  *charter.Charter // nil for a mandate
	status   string           // of a charter that was read from its file
	normal   []byte
	hash     string
	trees    contract.Trees
	tools    schemas.Registry // the versions that its rules are bound to
}

// Compile reads a mandate or a charter in YAML or JSON and checks it against the tools' schemas. file names the
// source in diagnostics, and names the mandate if the source is a bare rule or a list of rules.
// If there is an error, it wraps every one that was found; Diagnose lists them.
func Compile(file string, text []byte, tools schemas.Registry) (p *Policy, warnings []Diagnostic, err error) {
	return Packs(nil).Compile(file, text, tools)
}

// Packs are the folders of contracts that stand beside a mandate: the text of each file, by its pack's
// name and its own. Only those that the mandate names are read.
type Packs map[string]map[string]string

// Compile is the package's Compile, for a mandate that may name these packs as well as the built-in ones.
func (packs Packs) Compile(file string, text []byte, tools schemas.Registry) (p *Policy, warnings []Diagnostic, err error) {
	if len(text) > limit.PolicyMaxBytes {
		return nil, nil, errPolicyTooLarge
	}
	return compile(file, text, mandate.Given{Tools: tools, Packs: packs, Trees: contract.Trees{}})
}

var errPolicyTooLarge = fault.TooLarge.Errorf("the policy is larger than the limit of %d MiB: split it", limit.PolicyMaxBytes/limit.MiB)

// Load compiles the Source of a policy that was ratified against these tools.
func Load(normal []byte, tools schemas.Registry) (*Policy, error) {
	return load(normal, tools, contract.Trees{})
}

func load(normal []byte, tools schemas.Registry, trees contract.Trees) (*Policy, error) {
	p, _, err := compile("", normal, mandate.Given{Tools: tools, Trees: trees, Ratified: true})
	return p, err
}

func compile(file string, text []byte, given mandate.Given) (*Policy, []Diagnostic, error) {
	report := &source.Report{File: file}
	p := &Policy{tools: schemas.Registry{}, trees: given.Trees}
	document := source.Parse(file, text, report)
	if given.Ratified && document.Get("charter_dsl") != nil || !given.Ratified && charter.Is(document, text) {
		return compileCharter(text, given, false, &source.Report{File: file})
	}
	if document != nil {
		p.compiled = mandate.Compile(document, given, report)
	}
	if err := report.Err(fault.Invalid); err != nil {
		return nil, report.Warnings, err
	}
	if p.normal = document.Canonical(); len(p.normal) > limit.PolicyMaxBytes {
		return nil, nil, errPolicyTooLarge
	}
	p.hash = value.Hash(p.normal)
	for _, ref := range p.compiled.Schemas {
		p.tools.Put(given.Tools.Get(ref.Name))
	}
	return p, report.Warnings, nil
}

// Diagnose returns the diagnostics in an error from Compile.
func Diagnose(err error) []Diagnostic { return source.ErrorsIn(err) }

// ID returns the policy's id.
func (p *Policy) ID() string { return p.compiled.ID }

// Description returns what its author says it is for.
func (p *Policy) Description() string { return p.compiled.Description }

// Source returns its normal form, as canonical JSON, with its packs written in. Comments,
// layout, key order and keys that state a default make no difference to it. The caller must not
// change it.
func (p *Policy) Source() []byte { return p.normal }

// Hash identifies the normal form.
func (p *Policy) Hash() string { return p.hash }

// Active reports whether its status is active. If not, it blocks every call that it governs.
func (p *Policy) Active() bool { return p.compiled.Status == "" }

// Schemas returns the versions of the tools that its rules are bound to, by name.
func (p *Policy) Schemas() []events.SchemaRef { return slices.Clone(p.compiled.Schemas) }

// Tools returns those versions whole, as Load needs them. The caller must not change them.
func (p *Policy) Tools() schemas.Registry { return p.tools }

// A RuleSummary says what one rule does.
type RuleSummary struct {
	RuleID  string `json:"rule_id"`
	Summary string `json:"summary"`
}

// Rules describes the rules, in their order.
func (p *Policy) Rules() []RuleSummary {
	rules := make([]RuleSummary, len(p.compiled.Rules))
	for i, r := range p.compiled.Rules {
		rules[i] = RuleSummary{r.ID, r.Describe()}
	}
	if p.charter != nil {
		p.charter.Summaries(func(id, summary string) { rules = append(rules, RuleSummary{id, summary}) })
	}
	return rules
}

// Drift says how the current schemas break the policy's rules, which stay bound to the versions
// that they were compiled against. It is empty if every rule would read the new schemas as it reads
// the old.
func (p *Policy) Drift(current schemas.Registry) (breaks []string) {
	if !slices.ContainsFunc(p.compiled.Schemas, func(ref events.SchemaRef) bool {
		tool := current.Get(ref.Name)
		return tool == nil || tool.Hash != ref.Hash
	}) {
		return nil
	}
	again, err := load(p.normal, current, maps.Clone(p.trees))
	if err != nil {
		for _, d := range Diagnose(err) {
			if !slices.Contains(breaks, d.Message) {
				breaks = append(breaks, d.Message)
			}
		}
		return breaks
	}
	for i, r := range p.compiled.Rules {
		var now []*rule.Field
		again.compiled.Rules[i].Fields(func(f *rule.Field) { now = append(now, f) })
		r.Fields(func(f *rule.Field) {
			if f.Signature() != now[0].Signature() {
				breaks = append(breaks, fmt.Sprintf("the type of %s in the tool %s has changed, and the rule %s still expects the old one", f.Path, value.Quote(f.Tool), value.Quote(r.ID)))
			}
			now = now[1:]
		})
	}
	return slices.Compact(breaks)
}
