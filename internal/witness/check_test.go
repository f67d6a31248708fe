package witness

import (
	"net/http"
	"testing"

	"github.com/writ-ledger/writ/internal/client"
	"github.com/writ-ledger/writ/internal/limit"
)

func TestAServerCannotFillTheMemoryOfItsWitness(t *testing.T) {
	for _, status := range []int{http.StatusOK, http.StatusServiceUnavailable} {
		sent := 0
		_, _, err := Check(t.Context(), client.InProcess(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			n, _ := w.Write(make([]byte, 2*limit.DocumentMaxBytes))
			sent += n
		})), "")
		if err == nil || sent > limit.DocumentMaxBytes+1 {
			t.Errorf("with the status %d, it read %d bytes and gave %v", status, sent, err)
		}
	}
}
