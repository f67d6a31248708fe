package sqlite

import (
	"encoding/hex"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/internal/ledgertest"
	"github.com/writ-ledger/writ/projector"
)

func TestLinesReadTheSameWhetherTheirBlockIsPackedOrNot(t *testing.T) {
	s, w := open(t), ledgertest.NewWriter(t)
	log := ledgertest.NewLog(w.Batches...)
	p, err := projector.Start(ledgertest.Workspace, log, s, slog.New(slog.DiscardHandler))
	ledgertest.Must(t, err)
	for _, calls := range []int{3, 28, 1, 100, 20, 9} { // runs that end before, after and far beyond a block's end
		ledgertest.Must(t, log.Append(t.Context(), w.Calls(calls)))
		ledgertest.Must(t, p.Reach(t.Context(), w.Head.Size, nil))
	}
	ledgertest.Must(t, p.Close())

	table, err := s.Query(t.Context(), "SELECT seq, hash, line FROM events ORDER BY seq")
	ledgertest.Must(t, err)
	leaves, err := s.Tree(t.Context()).Leaves(0, int(w.Head.Size))
	ledgertest.Must(t, err)
	for i, e := range w.Events() {
		if !slices.Equal(table.Rows[i], []any{e.Seq, hex.EncodeToString(e.Hash[:]), string(e.Line)}) || leaves[i] != e.Hash {
			t.Fatalf("event %d reads %v, with the leaf %x", i, table.Rows[i], leaves[i])
		}
	}
	var plain int64
	if ledgertest.Must(t, s.db.QueryRow("SELECT count(line) FROM event_rows").Scan(&plain)); plain != w.Head.Size%blockEvents {
		t.Errorf("%d of %d lines are not packed", plain, w.Head.Size)
	}

	differences := func() int64 {
		c, err := Compare(t.Context(), s.path, ledgertest.Workspace, log, nil)
		ledgertest.Must(t, err)
		return c.Total
	}
	if differences() != 0 {
		t.Error("a sound projection differs from its ledger")
	}
	_, err = s.db.Exec("UPDATE event_blocks SET lines = substr(lines, 1, length(lines) - 9) WHERE block = 2")
	ledgertest.Must(t, err)
	if _, err := s.Query(t.Context(), "SELECT line FROM events WHERE seq = 63"); err != nil {
		t.Errorf("a lookup read another block: %v", err)
	}
	if _, err := s.Query(t.Context(), "SELECT line FROM events"); err == nil || !strings.Contains(err.Error(), "damaged") || differences() == 0 {
		t.Errorf("a block that is cut short gives %v", err)
	}
}
