package workspace

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/gate"
	"github.com/writ-ledger/writ/internal/source"
	"github.com/writ-ledger/writ/internal/state"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/schemas"
)

// An outlook is a workspace at one committed head, for work that is too slow for the gate's loop.
type outlook struct {
	size     int64
	time     events.Time
	tools    schemas.Registry
	policies []*state.Policy
	agents   map[string][]string // with their departments

	registered map[string]bool // the agents that an admin has set
	unfinished int64           // calls of imports that do not count yet
	proposals  []*state.Proposal
}

func blankOutlook(now time.Time) *outlook {
	return &outlook{time: events.TimeOf(now), tools: schemas.Registry{}, agents: map[string][]string{}, registered: map[string]bool{}}
}

// outlook takes a nil workspace for one that the first write has yet to make. So the checks that
// come before a write can be run without making it.
func (w *Workspace) outlook(ctx context.Context, c *Caller) (*outlook, error) {
	if w == nil {
		return blankOutlook(time.Now()), nil
	}
	var agents []*state.Agent
	o, err := run(ctx, w, c, func(tx *gate.Tx) (*outlook, error) {
		agents = tx.State.Agents()
		return &outlook{tx.State.Size(), tx.Time, tx.State.Registry(), tx.State.Policies(), map[string][]string{}, map[string]bool{}, tx.State.Unfinished(), tx.State.Proposals(tx.Time)}, nil
	})
	if errors.Is(err, ErrMissing) {
		return blankOutlook(w.Clock()), nil
	} else if err != nil {
		return nil, err
	}
	for _, a := range agents {
		o.agents[a.ID], o.registered[a.ID] = a.Departments, a.Registered
	}
	return o, nil
}

// assume takes these tools for registered.
func (o *outlook) assume(tools []*schemas.Tool) (outcomes []RegisteredTool) {
	for _, tool := range tools {
		next := succeed(o.tools.Get(tool.Name), tool)
		o.tools.Put(&schemas.Tool{SchemaRef: next.SchemaRef, Schema: tool.Schema, Contained: tool.Contained})
		outcomes = append(outcomes, next)
	}
	return outcomes
}

// knows refuses an agent that the workspace has not seen.
func (o *outlook) knows(agent string) error {
	if _, known := o.agents[agent]; !known {
		return fault.NotFound.Errorf("the agent %s has not been seen%s", value.Quote(agent), source.Suggest(agent, slices.Sorted(maps.Keys(o.agents))))
	}
	return nil
}

func (o *outlook) policy(id string, shadow bool) *state.Policy {
	if i := slices.IndexFunc(o.policies, func(p *state.Policy) bool { return p.ID() == id && p.Shadow() == shadow }); i >= 0 {
		return o.policies[i]
	}
	return nil
}

// either returns the enforced version of a policy, unless only its shadow is in force.
func (o *outlook) either(id string) *state.Policy {
	p, shadow := o.policy(id, false), o.policy(id, true)
	if p == nil || p.Retired && shadow != nil && !shadow.Retired {
		return shadow
	}
	return p
}

// An audience is what a policy's normal form says of whom it governs and counts.
type audience struct {
	Agents       []string `json:"agents"`
	Departments  []string `json:"departments"`
	UnknownAgent string   `json:"unknown_agent"`
	Rules        []struct {
		Conditions struct {
			Scope      string `json:"scope"`
			Department string `json:"department_id"`
		} `json:"conditions"`
	} `json:"rules"`

	everyDepartment bool // a limit counts by whichever the agent is in
}

func audienceOf(p *evaluator.Policy) (named audience) {
	if p.IsCharter() {
		return named // its agents are as good as set
	}
	_ = json.Unmarshal(p.Source(), &named) // the compiler wrote it
	for _, r := range named.Rules {
		if d := r.Conditions.Department; d != "" {
			named.Departments = append(named.Departments, d)
		} else if r.Conditions.Scope == "department" {
			named.everyDepartment = true
		}
	}
	return named
}

const strangersMaxCount = 10

// strangers warns of each agent and department that a draft names and the workspace does not know.
// That is no error, since agents may come later, but a slip there leaves everyone ungoverned.
func (o *outlook) strangers(draft *evaluator.Policy) (notes []string) {
	if draft.IsCharter() {
		return draft.Doubts()
	}
	named := audienceOf(draft)
	staffed := map[string]bool{}
	for _, departments := range o.agents {
		for _, d := range departments {
			staffed[d] = true
		}
	}
	for _, d := range slices.Compact(slices.Sorted(slices.Values(named.Departments))) {
		if !staffed[d] && len(notes) < strangersMaxCount {
			notes = append(notes, fmt.Sprintf("%s names the department %s, which has no agent (see `writ agents set`)%s", draft.ID(), value.Quote(d), source.Suggest(d, slices.Sorted(maps.Keys(staffed)))))
		}
	}
	for _, a := range named.Agents {
		if _, known := o.agents[a]; !known && len(notes) < strangersMaxCount {
			notes = append(notes, fmt.Sprintf("%s governs the agent %s, which has not been seen%s", draft.ID(), value.Quote(a), source.Suggest(a, slices.Sorted(maps.Keys(o.agents)))))
		}
	}
	return notes
}
