package workspace

import (
	"cmp"
	"context"
	stdjson "encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/author"
	"github.com/writ-ledger/writ/internal/model"
)

// An AuthorRequest asks a model for a draft.
type AuthorRequest struct {
	From     *Document `json:"from,omitzero" jsonschema:"A policy document in plain text or Markdown, which each rule must quote"`
	Describe string    `json:"describe,omitempty" jsonschema:"In its place: the outcome, in words"`
	Action   string    `json:"action,omitempty" jsonschema:"The only tool to govern"`
	Contract bool      `json:"contract,omitzero" jsonschema:"Draft a contract, even if a registered tool is named"`
	Fixtures *Document `json:"fixtures,omitzero" jsonschema:"A scenario without tools and policies, which the draft must pass"`
	Tools    *Document `json:"tools,omitzero" jsonschema:"A file of tools, taken for registered"`
}

func (d *Document) file(unnamed string) *author.File {
	if d == nil {
		return nil
	}
	return &author.File{Name: cmp.Or(d.Name, unnamed), Text: d.Source}
}

// Author drafts with m, and seals nothing. The workspace may be nil.
func (w *Workspace) Author(ctx context.Context, c *Caller, m *model.Client, r AuthorRequest) (*author.Drafted, error) {
	o, err := w.outlook(ctx, c)
	if err != nil {
		return nil, err
	}
	if err := o.assumeFile(r.Tools); err != nil {
		return nil, err
	}
	return author.Write(ctx, m, author.Brief{
		From: r.From.file("document"), Describe: r.Describe, Action: r.Action, Contract: r.Contract, Fixtures: r.Fixtures.file("fixtures"), Tools: o.tools,
		Taken: func(id string) bool { return o.policy(id, false) != nil || o.policy(id, true) != nil },
	})
}

// An AskRequest is a question in words.
type AskRequest struct {
	Question string `json:"question" jsonschema:"Such as: may treasury-bot pay 70,000 SAR?"`
	AgentID  string `json:"agent_id,omitempty" jsonschema:"The agent, if the question does not name it"`
	Action   string `json:"action,omitempty" jsonschema:"The tool, in place of the model's choice"`
}

// An Asked is the call that a model read in a question, and what pre-flight says of that call.
type Asked struct {
	Call   stdjson.RawMessage `json:"call"`
	Answer PlannedStep        `json:"answer"`
	Model  string             `json:"model"`
	Notes  []string           `json:"notes" jsonschema:"Where the call may not be what was meant"`
}

// Ask writes nothing.
func (w *Workspace) Ask(ctx context.Context, c *Caller, r AskRequest) (*Asked, error) {
	o, err := w.outlook(ctx, c)
	if err != nil {
		return nil, err
	}
	call, notes, err := author.Call(ctx, w.Model, author.Question{
		Text: r.Question, Agent: r.AgentID, Action: r.Action, Agents: o.knownAgents(), Actions: o.namedActions(), Tools: o.tools,
	})
	if err != nil {
		return nil, err
	}
	plan, err := w.Preflight(ctx, c, []*events.Call{call})
	if err != nil {
		return nil, err
	}
	return &Asked{call.Payload, plan.Steps[0], w.Model.Name(), notes}, nil
}

// knownAgents takes in those that only a policy names.
func (o *outlook) knownAgents() []string {
	agents := slices.Collect(maps.Keys(o.agents))
	for _, p := range o.policies {
		if !p.Retired {
			named, _ := evaluator.NewSet(p.Policy).Governed(nil)
			agents = append(agents, named...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(agents)))
}

// namedActions returns those that a rule in force names without a wildcard.
func (o *outlook) namedActions() (names []string) {
	for _, p := range o.policies {
		if p.Retired {
			continue
		}
		judged, counted := evaluator.NewSet(p.Policy).Footprint()
		for _, parts := range slices.Concat(judged, counted) {
			if len(parts) == 1 {
				names = append(names, strings.ToLower(parts[0]))
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}
