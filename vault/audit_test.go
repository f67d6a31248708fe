package vault_test

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/ledgertest"
	"github.com/writ-ledger/writ/vault"
)

func checkpointOf(w *ledgertest.Writer) vault.Kept {
	return vault.Kept{Name: "the copy", Signed: must(w.Signer.Checkpoint(w.Head))}
}

func verifyLog(t *testing.T, w *ledgertest.Writer, batches []events.Batch, kept ...vault.Kept) (vault.Summary, error) {
	return vault.VerifyLog(ledgertest.Workspace, ledgertest.NewLog(batches...).Read(t.Context(), 0), w.Signer.Holds, kept...)
}

func TestASoundLogVerifies(t *testing.T) {
	w := history(t)
	earlier := checkpointOf(w)
	w.Seal(&ledgertest.Future{}) // evidence stays evidence, whatever it says
	for _, kept := range [][]vault.Kept{nil, {earlier}, {checkpointOf(w), earlier}} {
		if s, err := verifyLog(t, w, w.Batches, kept...); err != nil || s.Events != 11 || s.Decisions != 4 || s.Payloads != 4 {
			t.Errorf("with %+v: %+v, %v", kept, s, err)
		}
	}
}

func TestDamageToALogNamesItsEvent(t *testing.T) {
	w := history(t)
	for name, damage := range map[string]func(e *events.Entry){
		"id": func(e *events.Entry) { e.Line = bytes.Replace(e.Line, []byte(`"id":"0`), []byte(`"id":"7`), 1) },
		"prev": func(e *events.Entry) {
			e.Line = bytes.Replace(e.Line, []byte(must(events.Parse(*e)).Prev.String()), []byte(events.Hash{1}.String()), 1)
		},
		"line":    func(e *events.Entry) { e.Line = e.Line[:20] },
		"payload": func(e *events.Entry) { e.Payload = append(e.Payload, ' ') },
		"salt":    func(e *events.Entry) { e.Salt = make([]byte, 16) },
	} {
		for i, b := range w.Batches {
			for j := range b.Entries {
				batches := ledgertest.Clone(w.Batches)
				damage(&batches[i].Entries[j])
				if s, err := verifyLog(t, w, batches, checkpointOf(w)); blamed(s, err) != int(b.First)+j {
					t.Errorf("the %s of event %d: %v", name, int(b.First)+j, err)
				}
			}
		}
	}
}

func TestDamageToABatchNamesItsFirstEvent(t *testing.T) {
	w, stranger := history(t), ledgertest.NewWriter(t)
	for name, damage := range map[string]func(batches []events.Batch, i int) []events.Batch{
		"signature": func(b []events.Batch, i int) []events.Batch { b[i].Signature[0] ^= 1; return b },
		"writer":    func(b []events.Batch, i int) []events.Batch { b[i].Writer = "x"; return b },
		"version":   func(b []events.Batch, i int) []events.Batch { b[i].Version = 2; return b },
		"forged":    func(b []events.Batch, i int) []events.Batch { stranger.Sign(&b[i]); return b },
		"dropped":   func(b []events.Batch, i int) []events.Batch { return slices.Delete(b, i, i+1) },
		"cut off":   func(b []events.Batch, i int) []events.Batch { return b[:i] },
	} {
		for i, b := range w.Batches {
			if s, err := verifyLog(t, w, damage(ledgertest.Clone(w.Batches), i), checkpointOf(w)); blamed(s, err) != int(b.First) {
				t.Errorf("%s, at event %d: %v", name, b.First, err)
			}
		}
	}
}

func TestOtherFlawsOfALog(t *testing.T) {
	w := history(t)
	fork := w.Fork()
	w.Calls(1)
	fork.Calls(1)
	if _, err := verifyLog(t, w, fork.Batches, checkpointOf(w)); !errors.Is(err, vault.ErrFork) {
		t.Errorf("a fork: %v", err)
	}
	if s, err := verifyLog(t, ledgertest.NewWriter(t), w.Batches); blamed(s, err) != 0 {
		t.Errorf("another key: %v", err)
	}

	stripped := ledgertest.Clone(w.Batches)
	stripped[1].Entries[2].Salt, stripped[1].Entries[2].Payload = nil, nil
	if s, err := verifyLog(t, w, stripped); blamed(s, err) != 3 {
		t.Errorf("a missing payload: %v", err)
	}

	later := ledgertest.Clone(w.Batches)
	later[2].Version = 2
	w.Sign(&later[2])
	if _, err := verifyLog(t, w, later); !errors.Is(err, events.ErrUnknown) {
		t.Errorf("a later format: %v", err)
	}

	unreadable := errors.New("the disk is gone")
	failing := func(yield func(events.Batch, error) bool) { yield(events.Batch{}, unreadable) }
	if _, err := vault.VerifyLog(ledgertest.Workspace, failing, w.Signer.Holds); !errors.Is(err, unreadable) {
		t.Errorf("a failed read: %v", err)
	}
}
