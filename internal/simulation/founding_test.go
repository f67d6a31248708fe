package simulation

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/writ-ledger/writ/internal/ledgertest"
	"github.com/writ-ledger/writ/internal/workspace"
	"github.com/writ-ledger/writ/schemas"
	"github.com/writ-ledger/writ/vault"
)

// The mandate "review" never changes.
const (
	reviewAbove    = 3
	resolveSeconds = 30
	useSeconds     = 15
)

var review = fmt.Sprintf(`{id: review, escalation: {resolve_within_seconds: %d, use_within_seconds: %d},
  rules: [{type: argument, tool: refund, decision: escalate, conditions: {field: amount, operator: ">", value: %d}}]}`, resolveSeconds, useSeconds, reviewAbove)

// terms are a version of the mandate "limits". Its description is their place among the world's.
type terms struct{ count, sum bound }

type bound struct {
	most, seconds int
	scope         string
}

func (w *world) newBound(least, most int) bound {
	return bound{least + w.dice.IntN(most-least+1), pick(w, 5, 15), pick(w, "agent", "workspace")}
}

// newTerms changes one limit. A new maximum keeps its counter; a new window or scope needs one filled from the ledger.
func (w *world) newTerms() string {
	t := terms{w.newBound(2, 5), w.newBound(6, 12)}
	if n := len(w.terms); n > 0 && w.chance(500) {
		t.count = w.terms[n-1].count
	} else if n > 0 {
		t.sum = w.terms[n-1].sum
	}
	w.terms = append(w.terms, t)
	w.say("terms %d: %+v", len(w.terms)-1, t)
	return fmt.Sprintf(`{id: limits, description: "%d", rules: [
  {type: sequence, decision: block, conditions: {mode: velocity, match_action_types: [refund], max_count: %d, window_seconds: %d, scope: %s}},
  {type: sequence, decision: block, conditions: {mode: sum, tool: refund, field: amount, max_sum: %d, window_seconds: %d, scope: %s}}]}`,
		len(w.terms)-1, t.count.most, t.count.seconds, t.count.scope, t.sum.most, t.sum.seconds, t.sum.scope)
}

func draftOf(text string) workspace.RatifyRequest {
	return workspace.RatifyRequest{Draft: workspace.Draft{Document: workspace.Document{Source: text, Name: "draft.yaml"}}}
}

// Runs begin from one of a few foundings, since those take longer than all the rest of a run.
var foundings [16]*world

// founding returns a world in which a workspace has been made without faults, with a tool, both mandates and two API keys.
func founding(t *testing.T, seed uint64) *world {
	seed %= uint64(len(foundings))
	if foundings[seed] != nil {
		return foundings[seed]
	}
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(seed, &world{log: ledgertest.NewLog(), keys: []string{must(vault.GenerateKey())}})
		tools, _, err := schemas.Read("refund.json", []byte(`{"type":"object","properties":{"amount":{"type":"number"}}}`), "refund")
		must(0, err)
		begin := func(p *process) {
			w.command(p, "begin", func(ctx context.Context) (string, error) {
				must(p.Begin(ctx))
				must(p.Register(ctx, operator, tools))
				_, err := p.Ratify(ctx, operator, draftOf(review))
				return "", err
			})
		}
		for _, send := range []func(*process){begin, w.ratify, w.createKey, w.createKey} {
			w.insist(send, w.machines[0])
		}
		if w.kill(w.machines[0]); w.violation != "" {
			t.Fatal(w.violation)
		}
		w.inOneBatch()
		foundings[seed] = w
	})
	return foundings[seed]
}

// inOneBatch seals the log's events again, so that each start has one signature to check for them.
func (w *world) inOneBatch() {
	head := vault.Head{Workspace: workspaceName}
	draft := vault.NewDraft(head)
	for _, b := range w.log.Batches() {
		next, sealed, err := head.Extend(b)
		head = must(next, err)
		for i := range sealed {
			must(draft.Add(sealed[i].Time, must(sealed[i].Body())))
		}
	}
	b, _, err := draft.Sign(must(vault.NewSigner(w.keys[0])), "")
	w.log = ledgertest.NewLog(must(b, err))
}

// inherit takes over what a founding has made.
func (w *world) inherit(from *world) {
	w.log, w.size = ledgertest.NewLog(from.log.Batches()...), from.size
	w.keys, w.apiKeys, w.terms = slices.Clone(from.keys), slices.Clone(from.apiKeys), slices.Clone(from.terms)
}
