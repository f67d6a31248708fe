// Package suggest drafts a mandate from recorded calls, with no model. It reads history twice: first to find
// the agent sessions that ran away, then to measure all the rest. Its memory is bounded by named limits.
package suggest

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/schemas"
)

// DefaultMargin is in per cent.
const DefaultMargin = 25

// Options say what to draft.
type Options struct {
	ID                  string
	Agents, Departments []string // who is governed, and so learnt from; with neither, everyone
	Verdict             events.Verdict
	Margin              int64 // per cent above what was used
	KeepOutliers        bool

	Tools  schemas.Registry
	Roster map[string][]string // each agent's departments
}

func (o *Options) everyone() bool { return len(o.Agents)+len(o.Departments) == 0 }

// governsAll reports whether every member of a department is governed.
func (o *Options) governsAll(department string) bool {
	return o.everyone() || slices.Contains(o.Departments, department)
}

func (o *Options) governs(agent string) bool {
	return o.everyone() || slices.Contains(o.Agents, agent) || slices.ContainsFunc(o.Roster[agent], o.governsAll)
}

// A Warning is a part of history that the draft does not take for normal.
type Warning struct {
	Kind       string      `json:"kind" jsonschema:"loop, session, burst or value"`
	Time       events.Time `json:"time"`
	AgentID    string      `json:"agent_id,omitempty"`
	SessionID  string      `json:"session_id,omitempty"`
	ActionType string      `json:"action_type,omitempty"`
	Message    string      `json:"message"`
}

// A call is a record that went ahead, with its tool and its arguments.
type call struct {
	*events.Record
	tool      *tool
	arguments *value.Value // nil if they cannot be read
	redacted  bool
}

// Learn drafts a mandate. calls yields the same records each time, in order of time.
func Learn(o Options, calls iter.Seq2[*events.Record, error]) (*Draft, error) {
	d, tools := &Draft{options: o}, &catalogue{registry: o.Tools, byName: map[string]*tool{}}
	runaways := newRunaways()
	if !o.KeepOutliers {
		if _, err := read(&o, tools, calls, runaways.add); err != nil {
			return nil, err
		}
		runaways.judge(d, tools.sorted())
	}

	rates := newRates(&o)
	stopped, err := read(&o, tools, calls, func(c call) error {
		if runaways.covers(c) {
			d.LeftOut++
			return nil
		}
		d.Learnt, d.first, d.last = d.Learnt+1, cmp.Or(d.first, c.Time), c.Time
		tools.add(c, o.Roster[c.AgentID])
		return rates.add(c)
	})
	if err != nil {
		return nil, err
	} else if d.Learnt == 0 {
		return nil, fault.NotFound.Errorf("no call of these agents went ahead in this window, so there is nothing to learn from: import past calls with `writ import`, or widen the window")
	}

	d.allow(tools.sorted())
	for _, t := range tools.sorted() {
		d.bound(t)
	}
	d.pace(rates)
	d.note(stopped > 0, "%s that did not go ahead set no limit.", count(stopped, "call"))
	d.note(tools.quantities > limit.SuggestMaxQuantities, "Only the first %d arguments were measured.", limit.SuggestMaxQuantities)
	d.finish()
	return d, nil
}

// Passes returns how often Learn reads the calls.
func (o *Options) Passes() int64 {
	if o.KeepOutliers {
		return 1
	}
	return 2
}

// read hands over the governed calls that went ahead, and counts those that did not.
func read(o *Options, tools *catalogue, calls iter.Seq2[*events.Record, error], use func(call) error) (stopped int64, err error) {
	var quick value.Scanner
	for r, err := range calls {
		switch {
		case err != nil:
			return 0, err
		case !o.governs(r.AgentID):
			continue
		case !r.WentAhead:
			stopped++
			continue
		}
		c, tree := call{Record: r}, quick.Scan(r.Payload)
		if tree == nil {
			if parsed, err := value.Parse(r.Payload, limit.CallMaxLevels); err == nil {
				tree = &parsed
			}
		}
		if tree != nil {
			c.arguments, c.redacted = value.Arguments(tree), tree.Get("redacted") != nil
		}
		if c.tool, err = tools.find(r.ActionType); err == nil {
			err = use(c)
		}
		if err != nil {
			return 0, err
		}
	}
	return stopped, nil
}

// due reports whether to sweep a table, which takes a step for each entry and some more. Sweeps lie
// so far apart that each new entry pays for a few steps.
func due(held, swept, more int) bool {
	return held > swept+min(swept+more, limit.SuggestMaxGroups/8)
}

var errTooManyGroups = fault.TooLarge.Errorf("within one day, history has more than the limit of %d agent sessions and rates: draft for some agents or one department at a time", limit.SuggestMaxGroups)

func count(n int64, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
