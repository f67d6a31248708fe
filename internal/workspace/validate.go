package workspace

import (
	"cmp"
	"context"
	stdjson "encoding/json"
	"slices"
	"time"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/internal/bundle"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/state"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/schemas"
)

// A Document is a file that a person wrote.
type Document struct {
	Source string `json:"source,omitempty" jsonschema:"The file's text, in YAML or JSON"`
	Name   string `json:"name,omitempty" jsonschema:"The file's name, for diagnostics. It also names a mandate that is a bare rule or a list of rules"`
}

// assumeFile takes the tools in a file, which may be nil, for registered.
func (o *outlook) assumeFile(d *Document) error {
	if d == nil {
		return nil
	}
	name, text := cmp.Or(d.Name, "tools"), []byte(d.Source)
	tools, _, err := schemas.Read(name, text, bundle.ToolName(name, source.Parse(name, text, new(source.Report))))
	if err == nil {
		o.assume(tools)
	}
	return err
}

// A Draft is a policy that is not ratified.
type Draft struct {
	Document
	Policy stdjson.RawMessage `json:"policy,omitzero" jsonschema:"The policy as JSON, in place of source"`
	Packs  evaluator.Packs    `json:"packs,omitempty" jsonschema:"The folders of contracts that it names: the text of each file, by its pack's name and its own"`
}

// Refused is an invalid draft. It carries the warnings, so that its author sees everything at once.
type Refused struct {
	error
	Warnings []source.Diagnostic
}

// Refuse joins a draft's warnings to its errors.
func Refuse(err error, warnings []source.Diagnostic) error { return &Refused{err, warnings} }

func (r *Refused) Unwrap() error { return r.error }

func (d *Draft) compile(tools schemas.Registry) (*evaluator.Policy, []source.Diagnostic, error) {
	if d.Source != "" && d.Policy != nil || d.Source == "" && d.Policy == nil && d.Name == "" {
		return nil, nil, fault.Malformed.Errorf("give the policy once: as text in source, or as JSON in policy")
	}
	policy, warnings, err := d.Packs.Compile(cmp.Or(d.Name, "policy"), []byte(d.Source+string(d.Policy)), tools)
	if err != nil {
		return nil, nil, &Refused{err, warnings}
	}
	return policy, warnings, nil
}

// A ValidateRequest asks whether a draft would compile.
type ValidateRequest struct {
	Draft
	Tools *Document `json:"tools,omitzero" jsonschema:"A file of tools that stands in for the workspace's registry"`
}

// A Validation is what the compiler says of a draft that it accepts.
type Validation struct {
	PolicyID string                  `json:"policy_id"`
	Hash     string                  `json:"hash"`
	Charter  bool                    `json:"charter,omitzero" jsonschema:"It is a charter, and no mandate"`
	Rules    []evaluator.RuleSummary `json:"rules"`
	Redact   []string                `json:"redact,omitempty" jsonschema:"The paths that it keeps out of the ledger"`
	Errors   []source.Diagnostic     `json:"errors"`
	Warnings []source.Diagnostic     `json:"warnings"`
	Notes    []string                `json:"notes" jsonschema:"Agents and departments that the draft names and the workspace does not know; what in a charter may stop less than is meant"`

	normal []byte
}

// HasTools reports whether r needs no workspace.
func (r ValidateRequest) HasTools() bool { return r.Tools != nil }

// compile takes a workspace that may be nil.
func (w *Workspace) compile(ctx context.Context, c *Caller, r ValidateRequest) (o *outlook, p *evaluator.Policy, warnings []source.Diagnostic, err error) {
	if r.Tools == nil {
		o, err = w.outlook(ctx, c)
	} else {
		o = &outlook{tools: schemas.Registry{}}
		err = o.assumeFile(r.Tools)
	}
	if err == nil {
		p, warnings, err = r.compile(o.tools)
	}
	return o, p, warnings, err
}

// Validate compiles a draft. The workspace may be nil.
func (w *Workspace) Validate(ctx context.Context, c *Caller, r ValidateRequest) (*Validation, error) {
	o, policy, warnings, err := w.compile(ctx, c, r)
	if err != nil {
		return nil, err
	}
	// A charter may be meant to follow another, which can be retired before it is ratified.
	beside := slices.DeleteFunc(slices.Clone(o.policies), func(p *state.Policy) bool { return p.IsCharter() && policy.IsCharter() })
	if err := clash(beside, policy); err != nil {
		return nil, &Refused{err, warnings}
	}
	v := &Validation{PolicyID: policy.ID(), Hash: policy.Hash(), Charter: policy.IsCharter(), Rules: policy.Rules(), Redact: policy.Redacts(), Warnings: warnings, normal: normalOf(policy)}
	if o.size > 0 || policy.IsCharter() {
		v.Notes = o.strangers(policy)
	}
	return v, nil
}

// normalOf gives a charter's normal form the one member that its hash does not cover.
func normalOf(p *evaluator.Policy) []byte {
	if !p.IsCharter() {
		return p.Source()
	}
	normal, _ := value.Parse(p.Source(), limit.DocumentMaxLevels) // the compiler wrote it
	normal.Set("ratification_hash", value.Text(p.Hash()))
	return normal.Canonical()
}

// A Compilation is a valid draft in its normal form.
type Compilation struct {
	PolicyID string              `json:"policy_id"`
	Hash     string              `json:"hash"`
	Policy   stdjson.RawMessage  `json:"policy" jsonschema:"With its contracts written in. A mandate's can be ratified as it is"`
	Warnings []source.Diagnostic `json:"warnings"`
}

// Compiled returns what would be ratified.
func (v *Validation) Compiled() *Compilation {
	return &Compilation{v.PolicyID, v.Hash, v.normal, v.Warnings}
}

// A FolderValidation is what is said of a folder in which nothing is wrong.
type FolderValidation struct {
	Tools    int                 `json:"tools"`
	Agents   int                 `json:"agents"`
	Policies []Validation        `json:"policies"`
	Errors   []source.Diagnostic `json:"errors"`
	Warnings []source.Diagnostic `json:"warnings"`
	Notes    []string            `json:"notes"`
}

// ValidateFolder checks a folder as if for a workspace that has nothing but tools, which may be nil.
func ValidateFolder(folder *bundle.Folder, tools *Document) (*FolderValidation, error) {
	o := blankOutlook(time.Time{})
	if err := o.assumeFile(tools); err != nil {
		return nil, err
	}
	p, err := o.plan(folder, false)
	if err != nil {
		return nil, err
	}
	v := &FolderValidation{Tools: len(p.Tools), Agents: len(p.Agents), Warnings: p.Warnings}
	for _, next := range p.previews {
		v.Policies = append(v.Policies, Validation{PolicyID: next.PolicyID, Hash: next.Hash, Charter: next.policy.IsCharter(), Rules: next.policy.Rules(), Redact: next.policy.Redacts()})
		if err := next.policy.Ratifiable(); err != nil {
			v.Notes = append(v.Notes, "The folder cannot be applied yet: "+err.Error()+".")
		}
		if len(p.Agents) > 0 || next.policy.IsCharter() {
			v.Notes = append(v.Notes, o.strangers(next.policy)...)
		}
	}
	return v, nil
}
