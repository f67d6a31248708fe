package workspace

import (
	"cmp"
	"context"
	"time"

	"github.com/writ-ledger/writ/backtest"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/value"
	"github.com/writ-ledger/writ/projector"
)

// An ActivityQuery picks how far back to count.
type ActivityQuery struct {
	Last string `json:"last,omitempty" jsonschema:"24h, the default; 7d or 30d"`
}

// Activity is the recent calls, counted. Every part of it covers [From, To).
type Activity struct {
	From        events.Time    `json:"from"`
	To          events.Time    `json:"to" jsonschema:"The end of the step that is under way"`
	StepSeconds int            `json:"step_seconds"`
	Total       backtest.Split `json:"total"`
	Steps       []ActivityStep `json:"steps" jsonschema:"Oldest first, with the empty ones"`
	Agents      []ActiveAgent  `json:"agents" jsonschema:"The 10 with the most calls"`
	Rules       []ActiveRule   `json:"rules" jsonschema:"The 10 that fired most, without shadow versions"`
}

// An ActivityStep is the calls of one step.
type ActivityStep struct {
	From events.Time `json:"from"`
	backtest.Split
}

// An ActiveAgent is the calls of one agent.
type ActiveAgent struct {
	AgentID string `json:"agent_id"`
	backtest.Split
}

// An ActiveRule is a rule that has fired.
type ActiveRule struct {
	PolicyID string `json:"policy_id"`
	RuleID   string `json:"rule_id"`
	Fired    int64  `json:"fired" jsonschema:"In how many calls"`
}

// span ends with the step that holds now.
func (q ActivityQuery) span(now events.Time) (s projector.Span, err error) {
	switch cmp.Or(value.Fold(q.Last), "24h") {
	case "24h":
		s.Step, s.Steps = time.Hour, 24
	case "7d":
		s.Step, s.Steps = 6*time.Hour, 28
	case "30d":
		s.Step, s.Steps = 24*time.Hour, 30
	default:
		return s, fault.Malformed.Errorf("last is 24h, 7d or 30d, not %s", value.Quote(q.Last))
	}
	s.From = events.TimeOf(now.UTC().Truncate(s.Step).Add(-time.Duration(s.Steps-1) * s.Step))
	return s, nil
}

// Activity counts the recent calls by step, by agent and by rule. An imported call counts at its own time.
func (w *Workspace) Activity(ctx context.Context, c *Caller, q ActivityQuery) (*Activity, error) {
	span, err := q.span(events.TimeOf(w.Clock()))
	if err != nil {
		return nil, err
	}
	_, store, err := w.projected(ctx, c)
	if err != nil {
		return nil, err
	}
	counted, err := countActivity(ctx, store, span)
	if err != nil {
		return nil, err
	}
	a := &Activity{From: span.From, To: span.To(), StepSeconds: int(span.Step.Seconds())}
	for i, step := range counted.Steps {
		s := splitOf(step)
		a.Steps = append(a.Steps, ActivityStep{span.From.Add(time.Duration(i) * span.Step), s})
		a.Total = backtest.Split{Allow: a.Total.Allow + s.Allow, Escalate: a.Total.Escalate + s.Escalate, Block: a.Total.Block + s.Block}
	}
	for _, agent := range counted.Agents {
		a.Agents = append(a.Agents, ActiveAgent{agent.AgentID, splitOf(agent.Verdicts)})
	}
	for _, rule := range counted.Rules {
		a.Rules = append(a.Rules, ActiveRule{rule.PolicyID, rule.RuleID, rule.Calls})
	}
	return a, nil
}

func splitOf(v projector.Verdicts) backtest.Split {
	return backtest.Split{Allow: v[events.Allow], Escalate: v[events.Escalate], Block: v[events.Block]}
}
