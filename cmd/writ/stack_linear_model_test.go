//go:build stack

package main

import "github.com/anishathalye/porcupine"

// This is Writ as one process that does one thing at a time, under the mandates of newTrial.
//
// An operation of unknown outcome is open until the history ends, and n of those would give the checker 2^n
// orders to try. So the model refuses those orders that another one stands for:
//
//   - Such an operation either changes the state, or comes after the mark that ends the history.
//   - Of several sends of one request, it is the first that takes effect, unless an answer says otherwise.
//     It gives the answer that a later send was told.
//   - Such pauses take effect in the order of their sending, as do resumes, and each is seen before the next.
//
// A refusal can only fail a sound history. It cannot pass a flawed one.

type verb string

const (
	verbDecide    verb = "decide"
	verbPreflight verb = "preflight"
	verbBudgets   verb = "budgets"
	verbPause     verb = "pause"
	verbResume    verb = "resume"
	verbApprove   verb = "approve"
	verbEnd       verb = "end" // the mark after the last answer
)

const trialClients = 8

// A deed is what a client sent.
type deed struct {
	Verb       verb
	Tool       string // refund is counted, pay is summed, and wire escalates
	Amount     int
	Escalation string // to approve

	// A client sends a call until it is answered, and only then takes the next number.
	Client, Request int
	Resent          bool

	Rank int // of a pause or a resume of unknown outcome, among those of its verb
}

// A result is what it was told.
type result struct {
	Unknown, Replayed bool
	ruling
	Changed       bool   // by a pause or a resume
	Status        string // of an escalation
	Refunds, Paid int    // in the budgets
}

// A ruling is the part of an answer that a retry must repeat.
type ruling struct {
	ID, Decision   string
	Attempts, Used int // all calls, and the tool's own counter, each with this call
	Paused, Joined bool
	Escalation     string // that it opened or joined, or whose approval it had
}

type limits struct{ refunds, paid int }

type world struct {
	attempts, refunds, paid int
	paused                  bool
	escalation              string // the open one, which all clients' wires share
	approved                bool
	latest                  [trialClients]struct {
		request int
		ruling
	}

	lostPauses, lostResumes int  // of unknown outcome, that have taken effect
	unseen, ended           bool // no answer has shown the last of those; the mark has passed
}

func (most limits) model() porcupine.Model {
	return porcupine.Model{
		Init: func() any { return world{} },
		Step: func(state, input, output any) (bool, any) {
			w := state.(world)
			if !w.step(most, input.(deed), output.(result)) {
				return false, state
			}
			return true, w
		},
	}
}

func (w *world) step(most limits, d deed, r result) bool {
	switch {
	case w.ended:
		return r.Unknown
	case d.Verb == verbEnd:
		w.ended = true
		return true
	}
	switch d.Verb {
	case verbDecide:
		return w.decide(most, d, r)
	case verbPreflight:
		w.unseen = false
		scratch := *w
		want := scratch.judge(most, d, "")
		return r.Decision == want.Decision && r.Attempts == want.Attempts && r.Used == want.Used && r.Paused == want.Paused
	case verbBudgets:
		return r.Attempts == w.attempts && r.Refunds == w.refunds && r.Paid == w.paid
	case verbPause:
		return w.setPaused(true, &w.lostPauses, d, r)
	case verbResume:
		return w.setPaused(false, &w.lostResumes, d, r)
	default:
		return w.approve(d, r)
	}
}

func (w *world) decide(most limits, d deed, r result) bool {
	latest := &w.latest[d.Client]
	if d.Request <= latest.request {
		return !r.Unknown && r.Replayed && d.Request == latest.request && r.ruling == latest.ruling
	}
	// A first send may be told that it was replayed: a follower sends it to the writer, and then decides it too.
	if r.Replayed && d.Resent {
		return false
	}
	want := w.judge(most, d, r.Escalation)
	want.ID = r.ID
	latest.request, latest.ruling, w.unseen = d.Request, want, false
	return r.ruling == want
}

// judge decides and counts a call. An escalation that it opens gets the given id.
func (w *world) judge(most limits, d deed, id string) ruling {
	w.attempts++
	r := ruling{Decision: "allow", Attempts: w.attempts, Paused: w.paused}
	spend := func(used *int, amount, limit int) {
		if r.Used = *used + amount; w.paused || r.Used > limit {
			r.Decision = "block"
		} else {
			*used = r.Used
		}
	}
	switch {
	case d.Tool == "refund":
		spend(&w.refunds, 1, most.refunds)
	case d.Tool == "pay":
		spend(&w.paid, d.Amount, most.paid)
	case w.paused && w.approved: // the approval is named, and left unused
		r.Decision, r.Escalation = "block", w.escalation
	case w.paused:
		r.Decision = "block"
	case w.approved:
		r.Escalation, w.escalation, w.approved = w.escalation, "", false
	case w.escalation != "":
		r.Decision, r.Escalation, r.Joined = "escalate", w.escalation, true
	default:
		r.Decision, r.Escalation, w.escalation = "escalate", id, id
	}
	return r
}

func (w *world) setPaused(paused bool, lost *int, d deed, r result) bool {
	changed, unseen := w.paused != paused, w.unseen
	if w.paused, w.unseen = paused, r.Unknown; !r.Unknown {
		return r.Changed == changed
	}
	*lost++
	return changed && !unseen && d.Rank == *lost
}

func (w *world) approve(d deed, r result) bool {
	switch {
	case d.Escalation != w.escalation:
		return r.Status == "used"
	case w.approved:
		return r.Status == "approved"
	}
	w.approved = true
	return r.Unknown || r.Status == "approved" && !d.Resent
}
