package vault

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"slices"

	"github.com/writ-ledger/writ/events"
)

// Tags returns what stands for a call's fingerprint where its arguments are redacted: one tag for each
// key of the log that s holds, the newest first. The first is sealed, and any of them matches.
//
// A tag is HMAC-SHA-256(secret, fingerprint), where the secret is HMAC-SHA-256(the key's seed,
// "writ tag\x00" ‖ the log's id). So without the private key, no guess at a value can be tested.
func (s *Signer) Tags(h Head, fingerprint events.Hash) []events.Hash {
	// Without the key in force nothing can be sealed, so then any tag will do.
	tags := []events.Hash{tagOf(cmp.Or(s.find(named(h.Key)), (*s.ring.Load())[0]).seed, h.LogID, fingerprint)}
	for _, r := range slices.Backward(h.Rotations) {
		if key := s.findLoaded(named(r.From)); key != nil {
			tags = append(tags, tagOf(key.seed, h.LogID, fingerprint))
		}
	}
	return tags
}

func tagOf(seed []byte, logID string, fingerprint events.Hash) events.Hash {
	return events.Hash(authenticate(authenticate(seed, []byte("writ tag\x00"+logID)), fingerprint[:]))
}

func authenticate(secret, message []byte) []byte {
	mac := hmac.New(sha256.New, secret)
	mac.Write(message)
	return mac.Sum(nil)
}
