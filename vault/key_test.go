package vault_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/mod/sumdb/note"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/ledgertest"
	"github.com/writ-ledger/writ/vault"
)

func TestSignerKnowsItsVerifierKey(t *testing.T) {
	for seed := range byte(20) { // some of these keys have a plus in their base64
		private, public, err := note.GenerateKey(bytes.NewReader(bytes.Repeat([]byte{seed * 13, 0xfb}, 16)), "writ")
		ledgertest.Must(t, err)
		if key := must(vault.NewSigner(private)).Key(); key != public || vault.CheckKey(key) != nil {
			t.Errorf("the key is %s, want %s", key, public)
		}
	}
}

func TestErrorsNeverQuoteAPrivateKey(t *testing.T) {
	private := must(vault.GenerateKey())
	secret := private[len(private)-30 : len(private)-5]
	_, cut := vault.NewSigner(private[:len(private)-4])
	for _, err := range []error{cut, vault.CheckKey(private)} {
		if err == nil || strings.Contains(err.Error(), secret) {
			t.Errorf("the error is %v", err)
		}
	}
}

func TestCheckpoints(t *testing.T) {
	w := ledgertest.NewWriter(t)
	earlier, fork := w.Head, w.Fork()
	w.Calls(1)
	fork.Calls(1)
	signed := must(w.Signer.Checkpoint(w.Head))
	c := must(vault.OpenCheckpoint(signed, w.Signer.Key()))
	if !c.Matches(w.Head) || c.Matches(earlier) || c.Matches(fork.Head) || c.Matches(vault.Head{}) {
		t.Errorf("%+v does not match its own head alone", c)
	}
	if _, err := vault.OpenCheckpoint(signed, ledgertest.NewWriter(t).Signer.Key()); err == nil || !strings.Contains(err.Error(), "another key") {
		t.Errorf("under another key: %v", err)
	}

	private := must(vault.GenerateKey())
	root := base64Of(c.Root)
	for _, text := range []string{"a note\n", "origin\n0\n" + root + "\n", "origin\nthree\n" + root + "\n", "origin\n3\nroot\n"} {
		signed := must(note.Sign(&note.Note{Text: text}, must(note.NewSigner(private))))
		if _, err := vault.OpenCheckpoint(signed, must(vault.NewSigner(private)).Key()); err == nil {
			t.Errorf("%q passed for a checkpoint", text)
		}
	}
}

// A batch that lost its race is signed too, so its signature must prove nothing.
func TestNoSignaturePassesForAnother(t *testing.T) {
	w := ledgertest.NewWriter(t)
	head := w.Head
	b := w.Calls(1)
	text, line, _ := strings.Cut(string(must(w.Signer.Checkpoint(w.Head))), "\n— writ ")
	keyed := must(base64.StdEncoding.DecodeString(strings.TrimSpace(line)))
	signatures := map[string][]byte{"checkpoint": keyed[4:], "batch": b.Signature, "cache": w.Signer.SignCache([]byte(text))[len(text):]}

	for kind, signature := range signatures {
		_, asCheckpoint := vault.OpenCheckpoint(fmt.Appendf(nil, "%s\n— writ %s\n", text, base64.StdEncoding.EncodeToString(append(keyed[:4:4], signature...))), w.Signer.Key())
		_, _, asBatch := head.Extend(events.Batch{Version: b.Version, First: b.First, Signature: signature, Entries: b.Entries})
		_, asCache := w.Signer.OpenCache(append([]byte(text), signature...))
		for use, err := range map[string]error{"checkpoint": asCheckpoint, "batch": asBatch, "cache": asCache} {
			if (err == nil) != (use == kind) {
				t.Errorf("the signature of a %s, on a %s: %v", kind, use, err)
			}
		}
	}
}

func TestCachesAreSigned(t *testing.T) {
	signer := ledgertest.NewWriter(t).Signer
	signed := signer.SignCache([]byte("state"))
	if data, err := signer.OpenCache(signed); err != nil || string(data) != "state" {
		t.Errorf("opened as %q: %v", data, err)
	}
	for i := range signed {
		changed := bytes.Clone(signed)
		changed[i] ^= 1
		for _, bad := range [][]byte{changed, signed[:i]} {
			if _, err := signer.OpenCache(bad); err == nil {
				t.Errorf("%x was opened", bad)
			}
		}
	}
	if _, err := ledgertest.NewWriter(t).Signer.OpenCache(signed); err == nil {
		t.Error("another key opened it")
	}
}
