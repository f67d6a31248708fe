package simulation

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/writ-ledger/writ/internal/workspace"
	"github.com/writ-ledger/writ/schemas"
)

var operator = workspace.SystemUser("olga")

// The mandate "review" never changes.
const (
	reviewAbove    = 7
	resolveSeconds = 60
	useSeconds     = 20
)

var review = fmt.Sprintf(`{id: review, escalation: {resolve_within_seconds: %d, use_within_seconds: %d},
  rules: [{type: argument, tool: refund, decision: escalate, conditions: {field: amount, operator: ">", value: %d}}]}`, resolveSeconds, useSeconds, reviewAbove)

// terms are a version of the mandate "limits". Its description is their place among the world's.
type terms struct{ count, sum bound }

type bound struct {
	most, seconds int
	scope         string
}

func (w *world) newTerms() string {
	t := terms{
		bound{3 + w.dice.IntN(8), pick(w, 10, 30), pick(w, "agent", "workspace")},
		bound{15 + w.dice.IntN(30), pick(w, 10, 30), pick(w, "agent", "workspace")},
	}
	w.terms = append(w.terms, t)
	w.say("terms %d: %+v", len(w.terms)-1, t)
	return fmt.Sprintf(`{id: limits, description: "%d", rules: [
  {type: sequence, decision: block, conditions: {mode: velocity, match_action_types: [refund], max_count: %d, window_seconds: %d, scope: %s}},
  {type: sequence, decision: block, conditions: {mode: sum, tool: refund, field: amount, max_sum: %d, window_seconds: %d, scope: %s}}]}`,
		len(w.terms)-1, t.count.most, t.count.seconds, t.count.scope, t.sum.most, t.sum.seconds, t.sum.scope)
}

// found makes the workspace, before there are faults.
func (w *world) found() {
	tools, _, err := schemas.Read("refund.json", []byte(`{"type":"object","properties":{"amount":{"type":"number"}}}`), "refund")
	must(0, err)
	w.insist(func(p *process) {
		w.command(p, "begin", func(ctx context.Context) (string, error) {
			must(p.Begin(ctx))
			must(p.Register(ctx, operator, tools))
			_, err := p.Ratify(ctx, operator, draftOf(review))
			return "", err
		})
	}, w.machines[0])
	w.insist(w.ratify, w.machines[0])
	w.insist(w.createKey, w.machines[0])
}

func draftOf(text string) workspace.RatifyRequest {
	return workspace.RatifyRequest{Draft: workspace.Draft{Document: workspace.Document{Source: text, Name: "draft.yaml"}}}
}

func (w *world) operate(m *machine) {
	p := w.available(m)
	if p == nil {
		return
	}
	switch n := w.dice.IntN(100); {
	case len(m.folder.keys) < len(w.keys) && w.chance(700):
		m.folder.keys = slices.Clone(w.keys)
		w.note(m.name, "key file: copied")
	case m.skew != 0 && w.chance(400):
		m.skew = 0
		w.note(m.name, "clock: corrected")
	case p.refusal != nil && w.weather.clocks > 0 && w.chance(400):
		p.refusal = nil
		w.resetClock(p)
	case n < 45:
		w.resolve(p)
	case n < 55:
		w.ratify(p)
	case n < 59:
		w.switchLimits(p, "policy.paused", p.Pause)
	case n < 75:
		w.switchLimits(p, "policy.resumed", p.Resume)
	case n < 87:
		w.createKey(p)
	case n < 94:
		w.revokeKey(p)
	default:
		w.rotate(p)
	}
}

// command runs an operator's request, which returns the fact that it was told is sealed, if there is one.
func (w *world) command(p *process, name string, do func(context.Context) (fact string, err error), then ...func()) {
	w.say("%s is asked to %s", p.name, name)
	w.send(p, func(ctx context.Context) func() {
		fact, err := do(ctx)
		return func() {
			if err != nil {
				w.refused(p, name, err)
				return
			}
			if w.say("%s %s: done", p.name, name); fact != "" {
				w.facts = append(w.facts, fact)
			}
			for _, f := range then {
				f()
			}
		}
	})
}

func factIf(changed bool, fact string) string {
	if changed {
		return fact
	}
	return ""
}

func (w *world) ratify(p *process) {
	draft, fact := draftOf(w.newTerms()), fmt.Sprint("policy.ratified ", len(w.terms)-1)
	w.command(p, "ratify", func(ctx context.Context) (string, error) {
		_, err := p.Ratify(ctx, operator, draft)
		return fact, err
	})
}

func (w *world) switchLimits(p *process, event string, to func(context.Context, *workspace.Caller, string) (*workspace.Switched, error)) {
	w.command(p, "seal "+event, func(ctx context.Context) (string, error) {
		s, err := to(ctx, operator, "limits")
		return factIf(err == nil && s.Changed, event), err
	})
}

func (w *world) resolve(p *process) {
	if len(w.pending) == 0 {
		return
	}
	// Each reason is new, or else a second resolution would pass for a retry of the first.
	id, r := w.pending[len(w.pending)-1], workspace.Resolution{Resolution: pick(w, "approved", "approved", "approved", "rejected"), Reason: fmt.Sprint(len(w.history))}
	if w.chance(700) { // otherwise two approvers may race
		w.pending = w.pending[:len(w.pending)-1]
	}
	w.command(p, "resolve as "+r.Resolution, func(ctx context.Context) (string, error) {
		_, err := p.Resolve(ctx, operator, id, r)
		return "escalation.resolved " + id + r.Resolution, err
	})
}

func (w *world) createKey(p *process) {
	var key apiKey
	w.command(p, "create a key", func(ctx context.Context) (string, error) {
		made, err := p.CreateKey(ctx, operator, workspace.KeyRequest{Role: workspace.Agent})
		if err == nil {
			key = apiKey{made.ID, made.Secret}
		}
		return "api_key.created " + key.id, err
	}, func() { w.apiKeys = append(w.apiKeys, key) })
}

// revokeKey spares the newest, so that the traffic goes on.
func (w *world) revokeKey(p *process) {
	if len(w.apiKeys) < 2 {
		return
	}
	key := pick(w, w.apiKeys[max(len(w.apiKeys)-3, 0):len(w.apiKeys)-1]...)
	w.command(p, "revoke a key", func(ctx context.Context) (string, error) {
		revoked, err := p.RevokeKey(ctx, operator, key.id)
		return factIf(err == nil && revoked.Changed, "api_key.revoked "+key.id), err
	})
}

func (w *world) rotate(p *process) {
	w.command(p, "rotate", func(ctx context.Context) (string, error) {
		rotated, err := p.Rotate(ctx, operator, workspace.RotateRequest{})
		if err != nil {
			return "", err
		}
		return "key.rotated " + rotated.Key, nil
	})
}

func (w *world) resetClock(p *process) {
	w.command(p, "reset the clock", func(ctx context.Context) (string, error) {
		reset, err := p.ResetClock(ctx, operator)
		return factIf(err == nil && reset.Changed, "clock.reset"), err
	})
}

// disturbClock jumps by less than a window, by more, or by more than a gate will bear. All the jumps of
// a run come to far less than the day for which a request id is remembered.
func (w *world) disturbClock(m *machine) {
	if !w.chance(w.weather.clocks) {
		return
	}
	jump := pick(w, 2*time.Second, 9*time.Second, 40*time.Second, 6*time.Minute)
	if w.chance(500) {
		m.skew += jump
		w.note(m.name+" "+jump.String(), "clock: forwards")
	} else {
		m.skew -= jump
		w.note(m.name+" "+jump.String(), "clock: back")
	}
}
