package workspace

import (
	"context"
	"crypto/sha256"
	stdjson "encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/writ-ledger/writ/backtest"
	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/limit"
)

const impactWindow = 30 * 24 * time.Hour

// sealedImpact quotes no argument, and has a bounded size.
type sealedImpact struct {
	From          events.Time       `json:"from"`
	Events        int64             `json:"events"` // the size of the ledger that was replayed
	Replayed      int64             `json:"replayed"`
	Stricter      int64             `json:"stricter"`
	Looser        int64             `json:"looser"`
	NotReplayable int64             `json:"not_replayable"`
	Before        backtest.Split    `json:"before"`
	After         backtest.Split    `json:"after"`
	Rules         []backtest.Rule   `json:"rules"`
	Impact        []backtest.Impact `json:"impact"` // of the agents that made calls, the most changed first
	AgentsLeftOut int               `json:"agents_left_out"`
}

// rewind returns where the replay for an impact begins. Given a token, it also cuts the outlook's
// history back to what that preview saw.
func (o *outlook) rewind(token string) (from events.Time, err error) {
	if token == "" {
		return max(o.time.Add(-impactWindow), 0), nil
	}
	var size int64
	if _, err := fmt.Sscanf(token, "%d.%d.", &size, (*int64)(&from)); err != nil || size < 0 || size > o.size || from < 0 {
		return 0, fault.Malformed.Errorf("preview is not one that a dry run in this workspace gave")
	}
	o.size = size
	return from, nil
}

// tokenOf is what rewind reads, with a digest of what was shown.
func tokenOf(size int64, from events.Time, shown any) (string, error) {
	whole, err := json.Marshal(shown)
	digest := sha256.Sum256(whole)
	return fmt.Sprintf("%d.%d.%x", size, int64(from), digest[:16]), err
}

// assess replays history under a new version, studies it, and prepares its event.
func (w *Workspace) assess(ctx context.Context, o *outlook, p *preview) error {
	r, err := w.replay(ctx, o, backtest.Options{Drafts: []*evaluator.Policy{p.policy}, From: p.From}, w.meter(ctx, 1))
	if err != nil {
		return err
	}
	if p.Impact = r; w != nil && w.Model == nil && p.policy.Guards() != nil {
		r.Notes = append(r.Notes, p.PolicyID+" has a semantic guard, and this process has no --model-url. Wherever that is so, each call that the guard selects gets its on_unavailable.")
	}
	agents := slices.DeleteFunc(slices.Clone(r.Impact), func(row backtest.Impact) bool { return row.Decisions == 0 })
	kept := min(len(agents), limit.SealedImpactMaxAgents)
	impact := sealedImpact{p.From, o.size, r.Replayed, r.Stricter, r.Looser, r.NotReplayable, r.Before, r.After, r.Rules, agents[:kept], len(agents) - kept}

	p.Diff, p.Tests, p.Probes = evaluator.Explain(p.before, p.policy, o.tools), testsOf(p.policy, p.policy.Tests(o.tools)), new(Probes)
	p.Probes.Gaps, p.Probes.Complete = p.policy.Probe(o.tools)
	p.Tests.Scenarios = p.scenarios

	e := &p.event
	*e = events.PolicyRatified{PolicyID: p.PolicyID, Version: p.Version, Hash: p.Hash, Source: p.policy.Source(), Schemas: p.policy.Schemas()}
	for into, shown := range map[*stdjson.RawMessage]any{&e.Impact: impact, &e.Diff: p.Diff, &e.Tests: p.Tests, &e.Probes: p.Probes} {
		if *into, err = json.Marshal(shown); err != nil {
			return err
		}
	}
	p.Preview, err = tokenOf(o.size, p.From, &p.event)
	return err
}
