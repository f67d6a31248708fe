package vault

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/writ-ledger/writ/events"
)

// A Summary is what a successful verification vouches for.
type Summary struct {
	Workspace       string      `json:"workspace"`
	Origin          string      `json:"origin"`
	Key             string      `json:"key"`
	Events          int64       `json:"events"`
	Decisions       int64       `json:"decisions"`
	Payloads        int64       `json:"payloads"`
	PayloadsLeftOut int64       `json:"payloads_left_out"`
	From            events.Time `json:"from"`
	To              events.Time `json:"to"`
}

// A BadEvent names the first event that fails verification.
type BadEvent struct {
	Seq   int64
	Cause error
}

func (e *BadEvent) Error() string { return fmt.Sprintf("event %d is bad: %s", e.Seq, e.Cause) }
func (e *BadEvent) Unwrap() error { return e.Cause }

var errChanged = errors.New("it was changed after it was sealed")

// An audit checks a log from event 0 on, in memory that does not grow with it.
//
// A changed line shows only in the next event's prev, and a changed prev looks the same. So on a
// broken link the audit reads one more event: if that one links up, the earlier line was changed.
type audit struct {
	head    Head
	summary Summary
	suspect *events.Event // the event whose prev did not match
}

func (a *audit) add(entry events.Entry) error {
	e, err := events.Parse(entry)
	if a.suspect != nil {
		return a.blame(err == nil && e.Prev == a.suspect.Hash)
	}
	switch {
	case bytes.HasSuffix(entry.Line, []byte("\r")):
		err = errors.New("its line end was changed to CR LF, as a copy in text mode does")
	case err == nil && !jsontext.Value(entry.Line).IsValid():
		err = errors.New("its line is not valid JSON")
	case err == nil:
		if e.Seq == 0 && a.head.Workspace == "" {
			a.head.Workspace = e.Workspace
		}
		err = a.head.accept(&e)
	}
	if errors.Is(err, errPrev) && a.head.Size > 0 {
		a.suspect = &e
		return nil
	}
	if err == nil && a.head.Key != a.summary.Key {
		err = errors.New("it names another key than the one given")
	}
	if err != nil {
		return &BadEvent{min(a.head.Size, a.summary.Events), err}
	}
	a.count(&e)
	return nil
}

func (a *audit) count(e *events.Event) {
	s := &a.summary
	if s.Events++; e.Seq == 0 {
		s.Workspace, s.Origin, s.From = e.Workspace, a.head.Origin(), e.Time
	}
	s.To = e.Time
	if e.Type == (*events.DecisionMade)(nil).EventType() {
		s.Decisions++
	}
	if e.Payload != nil {
		s.Payloads++
	} else if _, stated := e.StatedPayloadHash(); stated {
		s.PayloadsLeftOut++
	}
}

func (a *audit) blame(earlier bool) error {
	if earlier {
		return &BadEvent{a.suspect.Seq - 1, errChanged}
	}
	return &BadEvent{a.suspect.Seq, errPrev}
}

// VerifyLog checks every batch of a workspace's ledger under key, and that the log holds the
// given checkpoint, if there is one. Errors from batches are returned as they are.
func VerifyLog(workspace string, batches iter.Seq2[events.Batch, error], key string, kept *Checkpoint) (Summary, error) {
	a := audit{head: Head{Workspace: workspace}, summary: Summary{Key: key}}
	var unsigned *BadEvent
	for b, err := range batches {
		if err != nil {
			return a.summary, err
		}
		hashes := make([]events.Hash, len(b.Entries))
		for i, entry := range b.Entries {
			if err := a.add(entry); err != nil {
				return a.summary, err
			}
			if a.suspect == nil && unsigned != nil {
				return a.summary, unsigned // the chain holds across the batch, so it is the signature that is wrong
			}
			if a.summary.PayloadsLeftOut > 0 {
				return a.summary, &BadEvent{a.head.Size - 1, errors.New("its payload is missing")}
			}
			hashes[i] = a.head.Hash
		}
		switch {
		case a.suspect != nil:
		case !verify(key, batchMessage(&b, hashes), b.Signature):
			unsigned = &BadEvent{a.head.Size - 1, fmt.Errorf("the signature of the batch that it ends fails: it was changed, or the batch of events from %d on was forged", b.First)}
		case b.Version != events.Version:
			return a.summary, fmt.Errorf("the batch at event %d has format %d, which is %w", b.First, b.Version, events.ErrUnknown)
		case kept != nil && b.First < kept.Size && kept.Size <= b.End() && !kept.Matches(a.head):
			return a.summary, &BadEvent{kept.Size - 1, errors.New("the log up to it is not the one in the checkpoint that was kept")}
		}
	}
	switch {
	case a.suspect != nil:
		return a.summary, a.blame(true)
	case unsigned != nil:
		return a.summary, unsigned
	case kept != nil && a.head.Size < kept.Size:
		return a.summary, &BadEvent{a.head.Size, fmt.Errorf("it is missing: a checkpoint of %d events was kept, and the log ends before it", kept.Size)}
	}
	return a.summary, nil
}

// finish checks that the events so far are exactly the log that c describes.
func (a *audit) finish(c Checkpoint, beforeLast Head) error {
	switch {
	case a.suspect != nil:
		// The suspect is the last line. It is sound if the root comes out right with the hash that it states.
		beforeLast.Peaks = slices.Clone(beforeLast.Peaks)
		beforeLast.push(&events.Event{Hash: a.suspect.Prev}, nil)
		beforeLast.push(a.suspect, nil)
		return a.blame(beforeLast.Root() == c.Root)
	case a.head.Size < c.Size:
		return &BadEvent{a.head.Size, fmt.Errorf("it is missing: the checkpoint covers %d events", c.Size)}
	case a.head.Size > c.Size:
		return &BadEvent{c.Size, fmt.Errorf("the checkpoint covers only the %d events before it", c.Size)}
	case a.head.Origin() != c.Origin:
		return &BadEvent{0, fmt.Errorf("it begins another log than the checkpoint's, which is %q", c.Origin)}
	case a.head.Root() != c.Root:
		return &BadEvent{c.Size - 1, errors.New("the signed root does not match: it was changed, or the chain before it was rewritten")}
	}
	return nil
}
