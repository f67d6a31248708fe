// Package ledgertest makes ledgers for tests: a Writer that seals batches, and a Log in memory that
// can be damaged at will. Only tests import it.
package ledgertest

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"testing"
	"time"

	"golang.org/x/mod/sumdb/note"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/vault"
)

// Workspace is the workspace of every log made here.
const Workspace = "default"

// Start is the time of event 0.
var Start = events.TimeOf(time.Date(2026, time.May, 27, 9, 0, 0, 0, time.UTC))

// A Writer seals the batches of one log. A copy of it forks the log.
type Writer struct {
	Signer  *vault.Signer
	Head    vault.Head
	Now     events.Time // of the next batch; each moves it on by a second
	Batches []events.Batch

	t       testing.TB
	private string
	retired string // the earlier keys, a line each
}

// NewWriter returns a writer with a key of its own, which has sealed event 0 as a batch.
func NewWriter(t testing.TB) *Writer {
	t.Helper()
	private, err := vault.GenerateKey()
	Must(t, err)
	signer, err := vault.NewSigner(private)
	Must(t, err)
	return (&Writer{Signer: signer, t: t, private: private}).Again()
}

// Again begins another log under the same key.
func (w *Writer) Again() *Writer {
	w.t.Helper()
	again := &Writer{Signer: w.Signer, Head: vault.Head{Workspace: Workspace}, Now: Start, t: w.t, private: w.private}
	again.Seal(&events.LogCreated{LogID: rand.Text(), Key: w.Signer.Key()})
	return again
}

// Fork returns a writer that goes on from the same head.
func (w *Writer) Fork() *Writer {
	fork := *w
	fork.Batches = Clone(w.Batches)
	return &fork
}

// Seal adds one batch.
func (w *Writer) Seal(bodies ...events.Body) events.Batch {
	w.t.Helper()
	draft := vault.NewDraft(w.Head)
	for _, body := range bodies {
		_, err := draft.Add(w.Now, body)
		Must(w.t, err)
	}
	b, head, err := draft.Sign(w.Signer, "")
	Must(w.t, err)
	w.Head, w.Now, w.Batches = head, w.Now.Add(time.Second), append(w.Batches, b)
	return b
}

// Rotate adds a batch that hands the log over to a new key.
func (w *Writer) Rotate() events.Batch {
	w.t.Helper()
	next, err := vault.GenerateKey()
	Must(w.t, err)
	w.retired, w.private = w.retired+w.private+"\n", next
	w.Signer, err = vault.NewSigner(w.retired + next)
	Must(w.t, err)
	handover, err := vault.NewDraft(w.Head).HandOver(w.Signer, w.Signer.Key())
	Must(w.t, err)
	return w.Seal(&events.KeyRotated{Handover: handover, By: "user:test"})
}

// Calls adds a batch of n calls, and returns it.
func (w *Writer) Calls(n int) events.Batch {
	w.t.Helper()
	var bodies []events.Body
	for i := range n {
		bodies = append(bodies, Call(w.t, fmt.Sprintf(`{"agent":"a%d","tool":"pay","arguments":{"amount":%d}}`, i, w.Head.Size), events.Allow)...)
	}
	return w.Seal(bodies...)
}

// Events returns all that has been sealed.
func (w *Writer) Events() []events.Event {
	w.t.Helper()
	var all []events.Event
	for _, b := range w.Batches {
		for _, entry := range b.Entries {
			e, err := events.Parse(entry)
			Must(w.t, err)
			all = append(all, e)
		}
	}
	return all
}

// Sign signs b whatever it holds, as a later or a faulty build might. It follows
// docs/sealed-format.md, and shares no code with the vault.
func (w *Writer) Sign(b *events.Batch) {
	w.t.Helper()
	var hashes []byte
	for _, entry := range b.Entries {
		hash := sha256.Sum256(append([]byte{0}, entry.Line...))
		hashes = append(hashes, hash[:]...)
	}
	message, err := binary.Append([]byte("writ batch\x00"), binary.BigEndian, []int64{int64(b.Version), b.First, int64(len(b.Writer))})
	Must(w.t, err)
	sum := sha256.Sum256(hashes)
	signer, err := note.NewSigner(w.private)
	Must(w.t, err)
	b.Signature, err = signer.Sign(append(append(message, b.Writer...), sum[:]...))
	Must(w.t, err)
}

// SignManifest returns the manifest.sig for any text, likewise.
func (w *Writer) SignManifest(text string) string {
	w.t.Helper()
	sum := sha256.Sum256([]byte(text))
	signer, err := note.NewSigner(w.private)
	Must(w.t, err)
	signature, err := signer.Sign(append([]byte("writ manifest\x00"), sum[:]...))
	Must(w.t, err)
	return base64.StdEncoding.EncodeToString(signature) + "\n"
}

// Call returns the two events of a call, with the verdict and the findings given.
func Call(t testing.TB, text string, verdict events.Verdict, findings ...events.Finding) []events.Body {
	t.Helper()
	call, err := events.ParseCall([]byte(text))
	Must(t, err)
	decision := &events.DecisionMade{Decision: verdict, WentAhead: verdict == events.Allow, Reasoning: "As the test says.", Semantics: 1}
	decision.Findings = findings
	return []events.Body{&events.ActionProposed{Call: *call, By: "user:test"}, decision}
}

// Future is an event of a type that only a later build knows.
type Future struct{}

// EventType implements events.Body.
func (*Future) EventType() string { return "future.event" }

// Must ends the test if err is not nil.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
