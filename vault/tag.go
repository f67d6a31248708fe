package vault

import (
	"crypto/hmac"
	"crypto/sha256"

	"github.com/writ-ledger/writ/events"
)

// Tags returns what stands for a call's fingerprint where its arguments are redacted: one tag for each
// key of the log that s holds, the newest first. The first is sealed, and any of them matches.
//
// A tag is HMAC-SHA-256(secret, fingerprint), where the secret is HMAC-SHA-256(the key's seed,
// "writ tag\x00" ‖ the log's id). So without the private key, no guess at a value can be tested.
func (s *Signer) Tags(h Head, fingerprint events.Hash) []events.Hash {
	return []events.Hash{tagOf(s.seed, h.LogID, fingerprint)}
}

func tagOf(seed []byte, logID string, fingerprint events.Hash) events.Hash {
	return events.Hash(authenticate(authenticate(seed, []byte("writ tag\x00"+logID)), fingerprint[:]))
}

func authenticate(secret, message []byte) []byte {
	mac := hmac.New(sha256.New, secret)
	mac.Write(message)
	return mac.Sum(nil)
}
