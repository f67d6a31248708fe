package vault

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/writ-ledger/writ/events"
)

// A Summary is what a successful verification vouches for. The counts of decisions and payloads leave
// out a window's boundary events.
type Summary struct {
	Workspace       string      `json:"workspace"`
	Origin          string      `json:"origin"`
	Key             string      `json:"key"` // the log's latest
	Events          int64       `json:"events"`
	Decisions       int64       `json:"decisions"`
	Payloads        int64       `json:"payloads"`
	PayloadsLeftOut int64       `json:"payloads_left_out"`
	From            events.Time `json:"from"` // the times of the first line and the last
	To              events.Time `json:"to"`
	KeyRotations    int         `json:"key_rotations,omitzero"`
	ClockResets     int64       `json:"clock_resets,omitzero"`
	Window          Window      `json:"window,omitzero"`
	Contents
}

// A BadEvent names the first event that fails verification.
type BadEvent struct {
	Seq   int64
	Cause error
}

func (e *BadEvent) Error() string { return fmt.Sprintf("event %d is bad: %s", e.Seq, e.Cause) }
func (e *BadEvent) Unwrap() error { return e.Cause }

var (
	errChanged   = errors.New("it was changed after it was sealed: the next event states another hash for it")
	errOtherLog  = errors.New("it names another key than the one given")
	errRewritten = errors.New("the signed root does not match: it was changed, or the chain before it was rewritten")
)

// An audit checks a run of a log's events, in memory that does not grow with it.
//
// A changed line shows only in the next event's prev, and a changed prev looks the same. So on a
// broken link the audit mends that prev and asks what follows, be it an event, a signature or a
// root. If that vouches for the mended line, only the prev was changed. Otherwise nothing vouches
// for the earlier line, and it is the first bad one.
type audit struct {
	head    Head
	summary Summary
	mended  *events.Hash // of the line after head, had its prev been right; nil while the chain holds

	roots map[int64]*events.Hash // at the sizes of kept checkpoints, once the audit has passed them
}

func (a *audit) add(l *line) error {
	e, err := &l.Event, l.flaw
	if a.mended != nil {
		return a.blame(err == nil && e.Prev == *a.mended)
	}
	if a.summary.Events == 0 && a.head.Size > 0 {
		a.head.Hash = e.Prev // the lines after it vouch for this
	}
	if err == nil {
		err = a.head.accept(e)
	}
	if errors.Is(err, errPrev) && a.head.Size > 0 {
		const member = `,"prev":"`
		a.mended = new(events.LineHash(bytes.Replace(e.Line, []byte(member+e.Prev.String()), []byte(member+a.head.Hash.String()), 1)))
		return nil
	}
	if err != nil {
		return &BadEvent{a.head.Size, err}
	}
	a.count(e)
	a.noteRoot()
	return nil
}

func (a *audit) count(e *events.Event) {
	s := &a.summary
	if s.Events++; s.Events == 1 {
		s.Workspace, s.Origin, s.From = e.Workspace, a.head.Origin(), e.Time
	}
	if s.To = e.Time; s.Window.bounds(e) {
		return
	}
	switch e.Type {
	case (*events.DecisionMade)(nil).EventType():
		s.Decisions++
	case (*events.ClockReset)(nil).EventType():
		s.ClockResets++
	}
	if e.Payload != nil {
		s.Payloads++
	} else if _, stated := e.StatedPayloadHash(); stated {
		s.PayloadsLeftOut++
	}
}

// blame names one side of the broken link.
func (a *audit) blame(earlierIsSound bool) error {
	if earlierIsSound {
		return &BadEvent{a.head.Size, errPrev}
	}
	return &BadEvent{a.head.Size - 1, errChanged}
}

// finish checks that the events so far end at size, with a head that signed vouches for.
func (a *audit) finish(size int64, signed func(Head) bool) error {
	switch {
	case a.mended != nil:
		mended := a.head
		mended.Peaks = slices.Clone(mended.Peaks)
		mended.push(&events.Event{Hash: *a.mended}, nil)
		return a.blame(signed(mended))
	case a.head.Size < size:
		return &BadEvent{a.head.Size, fmt.Errorf("it is missing: the lines must go on to event %d", size-1)}
	case !signed(a.head):
		return &BadEvent{size - 1, errRewritten}
	}
	return nil
}
