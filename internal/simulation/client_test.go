package simulation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/workspace"
)

// A call is a refund under one request id, however often it is sent.
type call struct {
	id, agent  string
	amount     int
	waitsAt    *process // where its latest try has not returned
	answeredBy *machine // first
}

// An answer is what a client heard, with the size of the log when it asked and when it heard.
type answer struct {
	requestID, decisionID, verdict string
	keyID                          string
	repeated                       bool
	asked, heard                   int64
}

type apiKey struct{ id, secret string }

// There are so few different calls that a new one often finds an escalation of its like.
func (w *world) newCall() *call {
	c := &call{id: fmt.Sprint("r", len(w.calls)), agent: pick(w, "ada", "bo"), amount: pick(w, 1, 2, reviewAbove, reviewAbove+1, reviewAbove+1)}
	w.calls = append(w.calls, c)
	return c
}

func (w *world) sendCalls(m *machine) {
	p := w.available(m)
	if p == nil {
		return
	}
	var calls []*call
	for range pick(w, 1, 1, 1, 2, 3) {
		calls = append(calls, w.nextCall())
	}
	w.decide(p, new(pick(w, w.apiKeys[max(len(w.apiKeys)-3, 0):]...)), calls...)
}

// nextCall is a new one, or a retry: mostly of one that has had no answer.
func (w *world) nextCall() *call {
	if len(w.calls) == 0 || w.chance(600) {
		return w.newCall()
	}
	c := pick(w, w.calls...)
	for i := 0; i < 4 && c.answeredBy != nil; i++ {
		c = pick(w, w.calls...)
	}
	if c.waitsAt != nil && !c.waitsAt.dead {
		w.count("retry: while the first try waits")
	}
	return c
}

// decide sends calls under a key or, if that is nil, as the system user.
func (w *world) decide(p *process, key *apiKey, calls ...*call) {
	var parsed []*events.Call
	for _, c := range calls {
		w.say("%s is asked %s: %s refunds %d", p.name, c.id, c.agent, c.amount)
		c.waitsAt = p
		parsed = append(parsed, must(events.ParseCall(fmt.Appendf(nil, `{"agent":%q,"tool":"refund","request_id":%q,"arguments":{"amount":%d}}`, c.agent, c.id, c.amount))))
	}
	asked := answer{asked: w.size}
	w.send(p, func(ctx context.Context) func() {
		var outcomes []workspace.Outcome
		var err error
		caller := operator
		if key != nil {
			asked.keyID = key.id
			caller, err = p.Recall(ctx, key.secret)
		}
		if err == nil {
			outcomes, err = p.Decide(ctx, caller, parsed...)
		}
		return func() {
			for i, c := range calls {
				if c.waitsAt = nil; err != nil {
					w.refused(p, c.id, err)
				} else if outcomes[i].Err != nil {
					w.refused(p, c.id, outcomes[i].Err)
				} else {
					w.heard(p, c, asked, outcomes[i].Answer)
				}
			}
		}
	})
}

func (w *world) heard(p *process, c *call, a answer, said workspace.Answer) {
	a.requestID, a.decisionID, a.verdict, a.repeated, a.heard = c.id, said.DecisionID, said.Decision.String(), said.Replayed, w.size
	w.answers = append(w.answers, a)
	kind := "answer: repeated by another gate"
	switch {
	case !a.repeated:
		kind = "answer: fresh"
	case c.answeredBy == nil:
		kind = "answer: first heard on a retry"
	case c.answeredBy == p.machine:
		kind = "answer: repeated"
	}
	if w.note(p.name+" "+c.id+" "+a.verdict, kind); c.answeredBy == nil {
		c.answeredBy = p.machine
	}
	if id := said.EscalationID; id != "" && !a.repeated && !slices.Contains(w.pending, id) {
		w.pending = append(w.pending, id)
	}
}

// refused lets pass only what the faults explain. None of them may stop a gate for good.
func (w *world) refused(p *process, what string, err error) {
	p.refusal = err
	why, says := "", func(text string) bool { return strings.Contains(err.Error(), text) }
	switch {
	case errors.Is(err, errStorage) && says("did not confirm"):
		why = "unconfirmed"
	case errors.Is(err, errStorage):
		why = "storage"
	case errors.Is(err, workspace.ErrBadKey):
		why = "API key"
	case errors.Is(err, fault.Stopped) && says("writ clock reset"):
		why = "clock"
	case errors.Is(err, fault.Stopped) && says("no restart is needed"):
		why = "signing key"
	case errors.Is(err, fault.Conflict) && !says("request_id"):
		why = "conflict"
	default:
		w.violate("%s refuses %s: %v", p.name, what, err)
	}
	w.note(p.name+" "+what, "refusal: "+why)
}
