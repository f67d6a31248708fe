package ledger_test

import (
	"testing"

	"github.com/writ-ledger/writ/internal/ledgertest"
	"github.com/writ-ledger/writ/ledger"
	"github.com/writ-ledger/writ/ledger/internal/conformance"
)

// Other packages test against the log in memory, so it must behave as a real one does.
func TestTheLogInMemoryConforms(t *testing.T) {
	conformance.Run(t, func(*testing.T) conformance.Storage {
		log := ledgertest.NewLog()
		return conformance.Storage{Open: func() (ledger.Log, error) { return log, nil }}
	})
}
