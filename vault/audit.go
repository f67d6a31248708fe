package vault

import (
	"bytes"
	"cmp"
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

var errChanged = errors.New("it was changed after it was sealed: the next event states another hash for it")

// An audit checks a log from event 0 on, in memory that does not grow with it.
//
// A changed line shows only in the next event's prev, and a changed prev looks the same. So on a
// broken link the audit mends that prev and asks what follows, be it an event, a signature or a
// root. If that vouches for the mended line, only the prev was changed. Otherwise nothing vouches
// for the earlier line, and it is the first bad one.
type audit struct {
	head    Head
	summary Summary
	mended  *events.Hash // of the line after head, had its prev been right; nil while the chain holds
}

func (a *audit) add(entry events.Entry) error {
	e, err := events.Parse(entry)
	if a.mended != nil {
		return a.blame(err == nil && e.Prev == *a.mended)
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
		const member = `,"prev":"`
		a.mended = new(events.LineHash(bytes.Replace(e.Line, []byte(member+e.Prev.String()), []byte(member+a.head.Hash.String()), 1)))
		return nil
	}
	if err == nil && a.head.Key != a.summary.Key {
		err = errors.New("it names another key than the one given")
	}
	if err != nil {
		return &BadEvent{a.summary.Events, err}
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

// blame names one side of the broken link.
func (a *audit) blame(earlierIsSound bool) error {
	if earlierIsSound {
		return &BadEvent{a.head.Size, errPrev}
	}
	return &BadEvent{a.head.Size - 1, errChanged}
}

// finish checks that the events so far are exactly the log that c describes.
func (a *audit) finish(c Checkpoint) error {
	switch {
	case a.mended != nil:
		mended := a.head
		mended.Peaks = slices.Clone(mended.Peaks)
		mended.push(&events.Event{Hash: *a.mended}, nil)
		return a.blame(mended.Root() == c.Root)
	case a.head.Size < c.Size:
		return &BadEvent{a.head.Size, fmt.Errorf("it is missing: the checkpoint covers %d events", c.Size)}
	case a.head.Size > c.Size:
		return beyond(c)
	case a.head.Origin() != c.Origin:
		return &BadEvent{0, fmt.Errorf("it begins another log than the checkpoint's, which is %q", c.Origin)}
	case a.head.Root() != c.Root:
		return &BadEvent{c.Size - 1, errors.New("the signed root does not match: it was changed, or the chain before it was rewritten")}
	}
	return nil
}

func beyond(c Checkpoint) error {
	return &BadEvent{c.Size, fmt.Errorf("the checkpoint covers only the %d events before it", c.Size)}
}

// VerifyLog checks every batch of a workspace's ledger under key, and that the log holds the
// given checkpoint, if there is one. Errors from batches are returned as they are.
func VerifyLog(workspace string, batches iter.Seq2[events.Batch, error], key string, kept *Checkpoint) (Summary, error) {
	a := logAudit{audit: audit{head: Head{Workspace: workspace}, summary: Summary{Key: key}}, kept: kept}
	for b, err := range batches {
		if err != nil {
			return a.summary, cmp.Or(a.unsigned, err)
		}
		if err := a.addBatch(&b); err != nil {
			return a.summary, err
		}
	}
	if a.unsigned != nil {
		return a.summary, a.unsigned
	}
	if kept != nil && a.head.Size < kept.Size {
		return a.summary, &BadEvent{a.head.Size, fmt.Errorf("it is missing: a checkpoint of %d events was kept, and the log ends before it", kept.Size)}
	}
	return a.summary, nil
}

// A logAudit also has the batches' signatures to go by.
type logAudit struct {
	audit
	kept *Checkpoint

	// The last batch failed its signature. The event after it tells whether its last line was changed.
	unsigned error
}

func (a *logAudit) addBatch(b *events.Batch) error {
	first, hashes := a.head.Size, make([]events.Hash, len(b.Entries))
	for i, entry := range b.Entries {
		err := a.add(entry)
		switch {
		case a.unsigned != nil && a.mended == nil:
			return a.unsigned
		case err != nil:
			return err
		case a.mended != nil && i == 0:
			return a.blame(a.unsigned == nil)
		case a.mended != nil:
			hashes[i] = *a.mended
		case a.summary.PayloadsLeftOut > 0:
			return &BadEvent{a.head.Size - 1, errNoPayload}
		default:
			hashes[i] = a.head.Hash
		}
	}
	signed := verify(a.summary.Key, batchMessage(b, hashes), b.Signature)
	switch {
	case a.mended != nil:
		return a.blame(signed)
	case a.kept != nil && first < a.kept.Size && a.kept.Size <= a.head.Size && !a.kept.Matches(a.head):
		return &BadEvent{a.kept.Size - 1, errors.New("the log up to it is not the one in the checkpoint that was kept")}
	case !signed:
		a.unsigned = &BadEvent{first, fmt.Errorf("the signature of its batch, which ends with event %d, fails: the batch was changed or forged", a.head.Size-1)}
	case b.Version != events.Version:
		return fmt.Errorf("the batch at event %d has format %d, which is %w", b.First, b.Version, events.ErrUnknown)
	}
	return nil
}
