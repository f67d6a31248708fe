package simulation

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/writ-ledger/writ/internal/workspace"
)

var operator = workspace.SystemUser("olga")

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
	case n < 50:
		w.resolve(p)
	case n < 56:
		w.ratify(p)
	case n < 60:
		w.switchLimits(p, "policy.paused", p.Pause)
	case n < 76:
		w.switchLimits(p, "policy.resumed", p.Resume)
	case n < 85:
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

func textIf(changed bool, fact string) string {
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
		return textIf(err == nil && s.Changed, event), err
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
		return textIf(err == nil && revoked.Changed, "api_key.revoked "+key.id), err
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
		return textIf(err == nil && reset.Changed, "clock.reset"), err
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
