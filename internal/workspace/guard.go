package workspace

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/writ-ledger/writ/evaluator"
	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/limit"
	"github.com/writ-ledger/writ/internal/model"
	"github.com/writ-ledger/writ/internal/value"
)

// Only the gate's loop knows whether a call needs a model: whether its key stands, it is a retry, its
// agent is governed, or a rule blocks it. So a call first takes a turn that seals nothing and names the
// guards that lack an answer. The model is asked outside the loop, and the call takes its turn again.

// An inquiry is one call's business with the model.
type inquiry struct {
	answers []events.GuardAnswer
	rounds  int

	open   map[string]string // the rules still to be asked about, by their hashes
	stored []byte            // the call's payload, without what is redacted
}

// note reports whether d must wait for the model. After the last round it need not, and its guards are unavailable.
func (q *inquiry) note(set *evaluator.Set, stored *events.Call, d *events.DecisionMade) (waits bool) {
	q.open, q.stored = nil, stored.Payload
	for _, a := range d.Guards {
		if a.Cause == events.NotAsked && q.rounds < limit.GuardMaxRounds {
			if q.open == nil {
				q.open = map[string]string{}
			}
			q.open[a.Question] = set.Question(a.Question)
		}
	}
	return q.open != nil
}

// text is the call as the model reads it: without what is redacted, and without the ids that differ between two sends.
func (q *inquiry) text() (string, error) {
	stored := events.Call{Payload: q.stored}
	tree, err := stored.Tree()
	if err != nil {
		return "", err
	}
	for _, key := range []string{"request_id", "session_id", "on_escalate", "redacted"} {
		tree.Delete(key)
	}
	withheld := value.Value{Kind: value.List}
	for _, path := range stored.Redaction().Hidden() {
		withheld.Items = append(withheld.Items, value.Text(path))
	}
	if withheld.Items != nil {
		tree.Set("withheld", withheld)
	}
	return model.Data(tree), nil
}

// inquire gives every open question an answer, if only that the model is unavailable. It fails only if
// the caller has gone: then nothing may be sealed against the model.
func (w *Workspace) inquire(ctx context.Context, inquiries []*inquiry) error {
	var calls errgroup.Group
	var timeOuts atomic.Int32 // in a row
	calls.SetLimit(limit.GuardMaxCalls)
	for _, q := range inquiries {
		calls.Go(func() error {
			wait := w.Model.GuardWait()
			if deadline, ok := ctx.Deadline(); ok {
				wait = min(wait, time.Until(deadline)-limit.GuardSealWait)
			}
			if timeOuts.Load() >= limit.GuardMaxCalls { // a batch would wait for each of its calls in turn
				wait = 0
			}
			if w.consult(ctx, q, wait) {
				timeOuts.Add(1)
			} else {
				timeOuts.Store(0)
			}
			return ctx.Err()
		})
	}
	err := calls.Wait()
	if err == nil {
		w.warnOfUnanswered(inquiries)
	}
	return err
}

// consult asks all of one call's questions at once.
func (w *Workspace) consult(ctx context.Context, q *inquiry, wait time.Duration) (timedOut bool) {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	text, unreadable := q.text()
	answers := make([]events.GuardAnswer, 0, len(q.open))
	var asking sync.WaitGroup
	for question, rule := range q.open {
		answers = append(answers, events.GuardAnswer{Question: question, Answer: events.Unavailable, Cause: string(model.Malformed), Model: w.Model.Name()})
		if a := &answers[len(answers)-1]; unreadable == nil {
			asking.Go(func() {
				switch opinion, err := w.Model.Judge(ctx, rule, text); {
				case err != nil:
					a.Cause = string(model.CauseOf(err))
				case opinion.Violates:
					a.Answer, a.Confidence, a.Cause = events.Violates, &opinion.Confidence, ""
				default:
					a.Answer, a.Confidence, a.Cause = events.Complies, &opinion.Confidence, ""
				}
			})
		}
	}
	asking.Wait()
	q.answers, q.open, q.rounds = append(q.answers, answers...), nil, q.rounds+1
	return slices.ContainsFunc(answers, func(a events.GuardAnswer) bool { return a.Cause == string(model.TimedOut) })
}

// warnOfUnanswered logs causes alone, since an endpoint's own words may quote the call.
func (w *Workspace) warnOfUnanswered(inquiries []*inquiry) {
	causes := map[string]int{}
	for _, q := range inquiries {
		for _, a := range q.answers {
			if a.Cause != "" {
				causes[a.Cause]++
			}
		}
	}
	for cause, n := range causes {
		w.Logger.Warn("semantic guards have no answer from a model", "workspace", w.Name, "cause", cause, "questions", n, "hint", "`writ ask` shows what the endpoint says")
	}
}

// GuardWait returns how much longer than others so many calls may take, for the guards that were last seen in force.
func (w *Workspace) GuardWait(calls int) time.Duration {
	if !w.hint().Guarded() {
		return 0
	}
	return w.Model.GuardWait() * time.Duration((calls+limit.GuardMaxCalls-1)/limit.GuardMaxCalls)
}

// untold is the annex as an agent gets it. A model's confidence would let it reword a call, step by step, until that passes.
func untold(annex events.Annex) events.Annex {
	annex.Guards = nil
	return annex
}
