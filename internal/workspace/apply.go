package workspace

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/writ-ledger/writ/backtest"
	"github.com/writ-ledger/writ/internal/bundle"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/gate"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/trace"
	"github.com/writ-ledger/writ/internal/value"
)

// An ApplyRequest brings a workspace into line with a folder.
type ApplyRequest struct {
	Folder  bundle.Folder `json:"folder"`
	Prune   bool          `json:"prune,omitzero" jsonschema:"Retire the policies that the folder lacks, and empty the departments that its file of departments lacks"`
	Propose bool          `json:"propose,omitzero" jsonschema:"Seal only a proposal for each policy that would be ratified or retired, for another key to take up by applying the same folder"`
	Note    string        `json:"note,omitempty" jsonschema:"Sealed with each ratification"`
	Preview string        `json:"preview,omitempty" jsonschema:"From a preview: seal exactly what that showed, or refuse with 409"`
}

// An Application is what applying a folder changes.
type Application struct {
	Changed   bool                `json:"changed" jsonschema:"False if all that the folder holds is in force already"`
	Applied   bool                `json:"applied" jsonschema:"The changes were sealed"`
	Proposed  []string            `json:"proposed,omitempty" jsonschema:"The ids of the proposals that were sealed in their place"`
	Tools     []RegisteredTool    `json:"tools"`
	Agents    []Move              `json:"agents" jsonschema:"Only those that change"`
	Policies  []Ratification      `json:"policies" jsonschema:"Each with the impact that it would have alone, without samples, and with only the agents whose calls change"`
	Retired   []Stray             `json:"retired"`
	Kept      []Stray             `json:"kept" jsonschema:"Policies that the folder lacks, and that stay in force for want of prune"`
	Breaks    []Break             `json:"breaks" jsonschema:"How the tools no longer fit those that are kept"`
	Scenarios []string            `json:"scenarios" jsonschema:"Files that were taken for scenarios, and so not applied"`
	Impact    *backtest.Report    `json:"impact,omitzero" jsonschema:"Of all the changes together, over the last 30 days"`
	Preview   string              `json:"preview,omitempty"`
	Warnings  []source.Diagnostic `json:"warnings"`
}

// A Move changes an agent's departments.
type Move struct {
	AgentID string   `json:"agent_id"`
	New     bool     `json:"new" jsonschema:"No admin had set it"`
	Before  []string `json:"before"`
	After   []string `json:"after"`
}

// A Stray is a policy in force that the folder lacks.
type Stray struct {
	PolicyID string `json:"policy_id"`
	Shadow   bool   `json:"shadow"`
	Version  int    `json:"version"`
	Paused   bool   `json:"paused" jsonschema:"Retiring it ends the pause"`
}

var errFolderStale = fault.Conflict.Errorf("the folder, or the workspace's tools, departments or policies, changed after the preview: look at it again before you apply")

// PreviewApply shows what Apply would seal, and writes nothing. The workspace may be nil.
func (w *Workspace) PreviewApply(ctx context.Context, c *Caller, r ApplyRequest) (*Application, error) {
	p, _, err := w.prepare(ctx, c, &r)
	if err != nil {
		return nil, err
	}
	return &p.Application, nil
}

// prepare returns a plan that is ready to be sealed, and its footing.
func (w *Workspace) prepare(ctx context.Context, c *Caller, r *ApplyRequest) (p *folderPlan, footing string, err error) {
	if len(r.Note) > limit.NoteMaxBytes {
		return nil, "", fault.TooLarge.Errorf("the note is longer than the limit of %d bytes", limit.NoteMaxBytes)
	}
	o, err := w.outlook(ctx, c)
	if err != nil {
		return nil, "", err
	}
	tools, agents := maps.Clone(o.tools), maps.Clone(o.agents)
	maps.DeleteFunc(agents, func(id string, _ []string) bool { return !o.registered[id] })
	if p, err = o.plan(&r.Folder, r.Prune); err != nil {
		return nil, "", err
	}
	for _, next := range p.previews {
		if err := next.policy.Ratifiable(); err != nil {
			return nil, "", err
		}
	}
	from, err := o.rewind(r.Preview)
	if err != nil {
		return nil, "", err
	}
	footing = p.footing(tools, o.policies, agents)
	shown, bytes := []any{footing, p.Tools, p.Agents, p.Retired}, 0
	for i, tool := range p.tools {
		if p.Tools[i].Changed {
			bytes += len(tool.Schema)
		}
	}
	for _, next := range p.previews {
		if next.Changed && bytes <= limit.BatchMaxBytes {
			next.From = from
			if err := w.assess(ctx, o, next); err != nil {
				return nil, "", err
			}
			if len(p.drafts) == 1 && p.drafts[0] == next.policy {
				p.Impact = next.Impact
			}
			shown, bytes = append(shown, next.Preview), bytes+len(next.event.Source)+len(next.event.Diff)+len(next.event.Impact)+len(next.event.Tests)+len(next.event.Probes)
			next.abridge()
		}
		p.Policies = append(p.Policies, next.Ratification)
	}
	p.changes = p.digest()
	for _, next := range p.previews {
		next.folder = p.changes
	}
	if bytes > limit.BatchMaxBytes { // the gate has the last word, but a pull request should hear of it
		return nil, "", fault.TooLarge.Errorf("the changes pass the limit of %d MiB for one batch in the ledger: apply some of them first", limit.BatchMaxBytes/limit.MiB)
	}
	if !p.Changed {
		return p, footing, nil
	}
	if p.Preview, err = tokenOf(o.size, from, shown); err == nil && r.Preview != "" && r.Preview != p.Preview {
		err = errFolderStale
	}
	if err == nil && p.Impact == nil {
		p.Impact, err = w.replay(ctx, o, backtest.Options{Drafts: p.drafts, From: from}, w.meter(ctx, 1))
	}
	return p, footing, err
}

// digest identifies all that the plan changes.
func (p *folderPlan) digest() string {
	text := fmt.Appendf(nil, "%#v", p.Agents)
	for _, tool := range p.Tools {
		if tool.Changed {
			text = fmt.Appendf(text, " %q %s", tool.Name, tool.Hash)
		}
	}
	for _, next := range p.previews {
		if next.Changed {
			text = fmt.Appendf(text, " %s", next.Hash)
		}
	}
	for _, stray := range p.Retired {
		text = fmt.Appendf(text, " %q %t", stray.PolicyID, stray.Shadow)
	}
	return value.Hash(text)
}

// abridge keeps a folder's reply from growing with its policies times the workspace's agents.
func (p *preview) abridge() {
	short := *p.Impact
	changed := slices.DeleteFunc(slices.Clone(short.Impact), func(row backtest.Impact) bool { return row.Stricter+row.Looser == 0 })
	short.Impact, short.Samples = slices.Clone(changed[:min(len(changed), limit.SealedImpactMaxAgents)]), nil
	p.Impact, p.Preview = &short, ""
}

// Apply seals a folder's tools, departments, policies and retirements in one command, so that no call
// is decided between them and a failure leaves none.
func (w *Workspace) Apply(ctx context.Context, c *Caller, r ApplyRequest) (*Application, error) {
	spans := w.watch(trace.ParentOf(ctx))
	p, footing, err := w.prepare(ctx, c, &r)
	if err != nil {
		return nil, err
	} else if !p.Changed {
		return &p.Application, nil
	}
	if _, err := run(ctx, w, c, func(tx *gate.Tx) (struct{}, error) {
		agents := map[string][]string{}
		for _, a := range tx.State.Agents() {
			if a.Registered {
				agents[a.ID] = a.Departments
			}
		}
		if p.footing(tx.State.Registry(), tx.State.Policies(), agents) != footing {
			return struct{}{}, errFolderStale
		}
		if r.Propose {
			return struct{}{}, p.propose(tx, c, r.Note)
		}
		err := p.seal(tx, c, r.Note)
		spans.ratified(tx, p.previews...)
		return struct{}{}, err
	}); err != nil {
		return nil, err
	} else if p.Preview = ""; r.Propose {
		return &p.Application, nil
	}
	w.fillEarly(ctx)
	for i := range p.Policies {
		p.Policies[i].Ratified = p.Policies[i].Changed
	}
	p.Applied = true
	return &p.Application, nil
}

// seal retires last, so that a limit that moves to another policy keeps its counter.
func (p *folderPlan) seal(tx *gate.Tx, c *Caller, note string) error {
	for _, tool := range p.tools {
		if _, err := register(tx, c, tool); err != nil {
			return err
		}
	}
	for _, m := range p.Agents {
		if err := setAgent(tx, c, m.AgentID, m.After); err != nil {
			return err
		}
	}
	for _, next := range p.previews {
		if !next.Changed {
			continue
		}
		if err := next.seal(tx, c, note); err != nil {
			return err
		}
	}
	for _, stray := range p.Retired {
		if _, err := retire(tx, c, tx.State.Policy(stray.PolicyID, stray.Shadow), p.changes, false); err != nil {
			return err
		}
	}
	return nil
}

func (p *folderPlan) propose(tx *gate.Tx, c *Caller, note string) (err error) {
	p.Proposed = nil // the command may run again
	keep := func(id string, failure error) { p.Proposed, err = append(p.Proposed, id), cmp.Or(err, failure) }
	for _, next := range p.previews {
		if next.Changed {
			keep(propose(tx, c, next.change(note)))
		}
	}
	for _, stray := range p.Retired {
		keep(retire(tx, c, tx.State.Policy(stray.PolicyID, stray.Shadow), p.changes, true))
	}
	if p.Proposed == nil {
		return fault.Conflict.Errorf("the folder changes only tools and departments, which need no proposal: apply it")
	}
	return err
}
