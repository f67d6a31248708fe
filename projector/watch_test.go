package projector_test

import (
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/writ-ledger/writ/internal/ledgertest"
	"github.com/writ-ledger/writ/projector"
)

func TestAWatcherWaitsForAnotherProjectorAndSaysWhenThereIsNone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w, s := ledgertest.NewWriter(t), new(store)
		log := ledgertest.NewLog(w.Batches...)
		watcher := projector.Watch(ledgertest.Workspace, log, s, slog.New(slog.DiscardHandler))
		defer watcher.Close()
		if err := watcher.Reach(t.Context(), w.Head.Size, nil); err == nil || !strings.Contains(err.Error(), "writ project") || watcher.Err() == nil || s.writes > 0 {
			t.Fatalf("alone, it made %d writes: %v", s.writes, err)
		}
		start(t, log, s)
		ledgertest.Must(t, log.Append(t.Context(), w.Calls(1)))
		ledgertest.Must(t, watcher.Reach(t.Context(), w.Head.Size, nil))
		time.Sleep(time.Minute) // a quiet ledger is no failure
		ledgertest.Must(t, watcher.Err())
	})
}
