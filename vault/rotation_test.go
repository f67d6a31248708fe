package vault_test

import (
	"bytes"
	"errors"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/ledgertest"
	"github.com/writ-ledger/writ/vault"
)

func receiptOf(w *ledgertest.Writer, seq int) []byte {
	sealed := w.Events()
	proof := must(w.Signer.Prove(w.Head, &sealed[seq], treeOf(sealed)))
	return must(json.Marshal(must(vault.NewReceipt(&sealed[seq-1], &sealed[seq], proof, w.Head.Rotations...))))
}

func TestAnyOfALogsKeysVerifiesWhatComesAfterIt(t *testing.T) {
	w := history(t)
	old, kept := receiptOf(w, 2), []vault.Kept{checkpointOf(w)}
	for range 2 {
		w.Rotate()
		kept = append(kept, checkpointOf(w))
		w.Calls(1)
	}
	files, _, err := export(t, w, w.Batches)
	ledgertest.Must(t, err)
	keys := w.Head.Keys()
	for _, key := range keys {
		s, exported := files.verify(key, kept...)
		_, logged := vault.VerifyLog(ledgertest.Workspace, ledgertest.NewLog(w.Batches...).Read(t.Context(), 0), func(k string) bool { return k == key }, kept...)
		_, _, received := vault.VerifyReceipt(receiptOf(w, 2), key)
		if err := errors.Join(exported, logged, received); err != nil || s.KeyRotations != 2 || s.Key != keys[2] {
			t.Errorf("under %s: %+v, %v", key, s, err)
		}
	}
	if _, _, err := vault.VerifyReceipt(old, keys[0]); err != nil {
		t.Errorf("a receipt from before the rotations: %v", err)
	}
	for _, b := range w.Batches {
		if _, err := w.Head.OpenApart(b); err != nil {
			t.Errorf("the batch at %d, apart: %v", b.First, err)
		}
	}
}

func TestARetiredKeySignsNothingMore(t *testing.T) {
	w := history(t)
	thief := w.Fork()
	w.Rotate()
	rotated := w.Head
	b := w.Calls(1)
	thief.Sign(&b)
	if _, _, err := rotated.Extend(b); !errors.Is(err, vault.ErrSignature) {
		t.Errorf("a batch: %v", err)
	}
	files, _, err := export(t, w, w.Batches)
	ledgertest.Must(t, err)
	usurped := w.Head
	usurped.Key = thief.Signer.Key()
	files = files.with("checkpoint", string(must(thief.Signer.Checkpoint(usurped))))
	listing, _, _ := strings.Cut(files["manifest.json"], `,
  "rotations"`)
	for name, forged := range map[string]folder{"with": files, "without": files.with("manifest.json", listing, "}")} {
		if _, err := forged.verify(usurped.Key); err == nil || !strings.Contains(err.Error(), "signed with") {
			t.Errorf("a checkpoint, %s the rotation in the manifest: %v", name, err)
		}
	}

	// A history that leaves the rotation out is sound by itself, and only a kept checkpoint gives it away.
	thief.Calls(3)
	if _, err := verifyLog(t, thief, thief.Batches, checkpointOf(w)); !errors.Is(err, vault.ErrFork) {
		t.Errorf("a log without the rotation: %v", err)
	}
}

func TestARotationTakesBothKeys(t *testing.T) {
	w := history(t)
	honest := w.Fork()
	honest.Rotate()
	sound := honest.Head.Rotations[0].Handover

	// The usurper signs in both places, as if the log had been theirs.
	claimed, own := w.Head, must(vault.GenerateKey())
	claimed.Key = must(vault.NewSigner(own)).Key()
	both := must(vault.NewSigner(own + "\n" + must(vault.GenerateKey())))
	selfMade := must(vault.NewDraft(claimed).HandOver(both, both.Key()))

	for want, handover := range map[string]events.Handover{
		"the old key did not sign": selfMade,
		"the new key did not sign": {Key: sound.Key, Signature: sound.Signature, Countersignature: sound.Signature},
		"has had that key":         {Key: w.Head.Key},
	} {
		e := must(events.New(ledgertest.Workspace, w.Head.Size, w.Head.Hash, w.Now, &events.KeyRotated{Handover: handover}))
		b := events.Batch{Version: events.Version, First: e.Seq, Entries: []events.Entry{e.Entry}}
		w.Sign(&b)
		_, _, extended := w.Head.Extend(b)
		s, logged := verifyLog(t, w, append(ledgertest.Clone(w.Batches), b))
		if extended == nil || !strings.Contains(extended.Error(), want) || blamed(s, logged) != 10 {
			t.Errorf("%s: %v; %v", want, extended, logged)
		}
	}

	// Evidence under the usurper's key, with their rotation as its only link to the auditor's.
	w.Head.Rotations = []vault.Rotation{{Seq: 5, Prev: w.Events()[5].Prev, From: w.Head.Key, Handover: selfMade}}
	first := w.Head.Key
	w.Head.Key, w.Signer = selfMade.Key, both
	if _, _, err := vault.VerifyReceipt(receiptOf(w, 2), first); err == nil || !strings.Contains(err.Error(), "the old key did not sign") {
		t.Errorf("a receipt: %v", err)
	}
}

func TestARotationHoldsOnlyInItsPlace(t *testing.T) {
	w := history(t)
	moved := w.Fork()
	w.Rotate()
	moved.Calls(1)
	draft := vault.NewDraft(moved.Head)
	must(draft.Add(moved.Now, &events.KeyRotated{Handover: w.Head.Rotations[0].Handover}))
	if _, _, err := draft.Sign(w.Signer, ""); err == nil {
		t.Error("it was sealed later in the log")
	}
}

func TestASignerReadsItsFileAgainForAKeyThatItLacks(t *testing.T) {
	text, next := "# the first\r\n"+must(vault.GenerateKey())+"\r\n\r\n", must(vault.GenerateKey())
	signer, key := must(vault.OpenSigner(func() (string, error) { return text, nil })), must(vault.NewSigner(next)).Key()
	cache := signer.SignCache([]byte("state"))
	if signer.Holds(key) {
		t.Error("it holds a key that is not in its file")
	}
	if text += next; !signer.Holds(key) || signer.Key() != key || !bytes.Equal(must(signer.OpenCache(cache)), []byte("state")) {
		t.Error("it has missed the new key, or lost the old")
	}
}
