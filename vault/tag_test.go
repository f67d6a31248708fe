package vault_test

import (
	"testing"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/ledgertest"
	"github.com/writ-ledger/writ/vault"
)

func TestATagRestsOnTheKeyTheLogAndTheCall(t *testing.T) {
	seen := map[events.Hash]bool{}
	for range 2 {
		key, err := vault.GenerateKey()
		ledgertest.Must(t, err)
		signer, err := vault.NewSigner(key)
		ledgertest.Must(t, err)
		again, _ := vault.NewSigner(key)
		for _, log := range []string{"one", "two"} {
			for _, fingerprint := range []events.Hash{{1}, {2}} {
				tag := signer.Tags(vault.Head{LogID: log, Key: signer.Key()}, fingerprint)[0]
				if seen[tag] || tag == fingerprint || tag != again.Tags(vault.Head{LogID: log, Key: signer.Key(), Size: 9}, fingerprint)[0] {
					t.Errorf("the tag of %s in the log %s is %s", fingerprint, log, tag)
				}
				seen[tag] = true
			}
		}
	}
}
