package vault_test

import (
	"bytes"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/ledgertest"
	"github.com/writ-ledger/writ/vault"
)

func TestReadersReachTheWritersHead(t *testing.T) {
	w := ledgertest.NewWriter(t)
	head := vault.Head{Workspace: ledgertest.Workspace}
	for n := 1; n < 6; n++ {
		b := w.Batches[len(w.Batches)-1]
		before := head
		before.Peaks = append(before.Peaks[:0:0], head.Peaks...)
		next, sealed, err := head.Extend(b)
		if err != nil || len(sealed) != len(b.Entries) || !reflect.DeepEqual(next, w.Head) {
			t.Fatalf("batch %d: %v\n%+v\nwant %+v", n, err, next, w.Head)
		}
		if !reflect.DeepEqual(head, before) {
			t.Fatalf("batch %d changed the head that it extends", n)
		}
		head = next
		w.Calls(n)
	}
}

func TestBatchSignatureIsAsDocumented(t *testing.T) {
	w := ledgertest.NewWriter(t)
	draft := vault.NewDraft(w.Head)
	must(draft.Add(w.Now, &events.AgentSet{}))
	b, _, err := draft.Sign(w.Signer, "node-1:7433")
	signature := b.Signature
	if w.Sign(&b); err != nil || !bytes.Equal(signature, b.Signature) {
		t.Errorf("signed %x, want %x: %v", signature, b.Signature, err)
	}
}

func TestEveryByteOfABatchMatters(t *testing.T) {
	t.Parallel()
	w := ledgertest.NewWriter(t)
	head := w.Head
	b := w.Calls(1)
	for i := range b.Encode() {
		data := b.Encode()
		data[i] ^= 1
		changed, err := events.DecodeBatch(data)
		if err == nil {
			_, _, err = head.Extend(changed)
		}
		if err == nil || errors.Is(err, events.ErrUnknown) { // junk must never pass for a later build's work
			t.Errorf("byte %d: %v", i, err)
		}
	}
}

func TestExtendRefusesEvenASignedBatch(t *testing.T) {
	w := ledgertest.NewWriter(t)
	head := w.Head
	sound := w.Calls(1)
	last := func(old, instead string) func(*events.Batch) {
		return func(b *events.Batch) {
			b.Entries[1].Line = bytes.Replace(b.Entries[1].Line, []byte(old), []byte(instead), 1)
		}
	}
	for _, c := range []struct {
		want    string
		unknown bool
		change  func(*events.Batch)
	}{
		{"where event 1 is due", false, func(b *events.Batch) { b.First++ }},
		{"no events", false, func(b *events.Batch) { b.Entries = nil }},
		{"event 1: its payload is missing", false, func(b *events.Batch) { b.Entries[0].Salt, b.Entries[0].Payload = nil, nil }},
		{"event 1: its payload is not the one", false, func(b *events.Batch) {
			e := &b.Entries[0]
			e.Salt, e.Payload = append(e.Salt, e.Payload[0]), e.Payload[1:]
		}},
		{"event 2: its payload is not the one", false, func(b *events.Batch) { b.Entries[1].Payload = []byte("{}") }},
		{"event 2: it is missing or out of place", false, last(`"seq":2`, `"seq":3`)},
		{"event 2: its prev", false, last(events.LineHash(sound.Entries[0].Line).String(), head.Hash.String())},
		{`event 2: it belongs to the workspace "other"`, false, last("default", "other")},
		{"event 2: its time", false, last("2026", "2025")},
		{"only one", false, last("decision.made", "log.created")},
		{"has format 2", true, func(b *events.Batch) { b.Version = 2 }},
		{"event 2: sealed format 2", true, last(`"v":1`, `"v":2`)},
	} {
		b := ledgertest.Clone([]events.Batch{sound})[0]
		c.change(&b)
		w.Sign(&b)
		next, _, err := head.Extend(b)
		if err == nil || !strings.Contains(err.Error(), c.want) || errors.Is(err, events.ErrUnknown) != c.unknown || !reflect.DeepEqual(next, head) {
			t.Errorf("%v, want %q", err, c.want)
		}
	}
}

func TestAnotherKeyExtendsNothing(t *testing.T) {
	w, stranger := ledgertest.NewWriter(t), ledgertest.NewWriter(t)
	heads := []vault.Head{{Workspace: ledgertest.Workspace}, w.Head}
	w.Calls(1)
	for i, b := range w.Batches {
		stranger.Sign(&b)
		if _, _, err := heads[i].Extend(b); !errors.Is(err, vault.ErrSignature) {
			t.Errorf("batch %d: %v", i, err)
		}
	}
	draft := vault.NewDraft(w.Head)
	must(draft.Add(w.Now, &events.AgentSet{}))
	if _, _, err := draft.Sign(stranger.Signer, ""); !errors.Is(err, vault.ErrSignature) {
		t.Errorf("signing: %v", err)
	}
}

func TestDraftRefusesWhatReadersWould(t *testing.T) {
	w := ledgertest.NewWriter(t)
	for name, c := range map[string]struct {
		head vault.Head
		at   events.Time
		body events.Body
	}{
		"no beginning":       {vault.Head{Workspace: "w"}, w.Now, &events.AgentSet{}},
		"a second beginning": {w.Head, w.Now, &events.LogCreated{Key: w.Signer.Key()}},
		"an earlier time":    {w.Head, w.Head.Time - 1, &events.AgentSet{}},
		"no payload":         {w.Head, w.Now, &events.ActionProposed{}},
	} {
		draft := vault.NewDraft(c.head)
		if _, err := draft.Add(c.at, c.body); err == nil || draft.Len() != 0 {
			t.Errorf("%s was added", name)
		}
	}
	if _, _, err := vault.NewDraft(w.Head).Sign(w.Signer, ""); err == nil {
		t.Error("an empty batch was signed")
	}
	head := w.Head
	w.Now = head.Time - 1
	if next, _, err := head.Extend(w.Seal(&events.ClockReset{})); err != nil || next.Time != head.Time-1 {
		t.Errorf("a clock reset: %v", err)
	}
}
