package vault_test

import (
	"strings"
	"testing"

	"github.com/writ-ledger/writ/vault"
)

func FuzzCheckpoint(f *testing.F) {
	s := readSpecimen()
	sound := must(vault.OpenCheckpoint(s.kept.Signed, s.key))
	f.Add(s.kept.Signed, s.key)
	f.Fuzz(func(t *testing.T, signed []byte, key string) {
		claimed, err := vault.PeekCheckpoint(signed)
		if err == nil && claimed.Size < 1 {
			t.Fatalf("it claims %+v", claimed)
		}
		if got, err := vault.OpenCheckpoint(signed, key); err == nil && (got != sound || got != claimed) {
			t.Fatalf("it passes as %+v", got)
		}
	})
}

func FuzzKeyFile(f *testing.F) {
	const key = "PRIVATE+KEY+writ+6474a2ab+AWEgc2VlZCB0aGF0IG9ubHkgdGhlIHRlc3RzIHVzZS4u"
	for _, seed := range []string{key, "# before the rotation\r\n" + key + "\r\n\r\n" + key + "\n", key + "\n" + key[:40]} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		signer, err := vault.NewSigner(text)
		if err != nil {
			if strings.Contains(err.Error(), key[30:38]) {
				t.Fatalf("the error quotes the key: %v", err)
			}
			return
		}
		if got, err := signer.OpenCache(signer.SignCache([]byte(text))); err != nil || string(got) != text || !signer.Holds(signer.Key()) {
			t.Fatalf("what it signs opens as %q, %v", got, err)
		}
		if _, err := signer.OpenCache([]byte(text)); err == nil {
			t.Fatal("it opens as a cache, which nobody signed")
		}
	})
}
