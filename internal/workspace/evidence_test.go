package workspace

import (
	"bytes"
	"database/sql"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/sqlfile"
	"github.com/writ-ledger/writ/internal/squeeze"
	"github.com/writ-ledger/writ/vault"
)

// rewrite changes the stored bytes of the batch that begins with event first.
func rewrite(db *sql.DB, first int, old, with string) {
	var batch []byte
	must(0, db.QueryRow(`SELECT batch FROM batches WHERE first = ?`, first).Scan(&batch))
	must(db.Exec(`UPDATE batches SET batch = ? WHERE first = ?`, bytes.Replace(must(squeeze.UnpackQuickly(batch)), []byte(old), []byte(with), 1), first))
}

func TestVerifyNamesTheFirstBadEvent(t *testing.T) {
	// The three calls are the events 2 and 3, 4 and 5, and 6 and 7.
	for name, c := range map[string]struct {
		harm func(*sql.DB)
		bad  int64
	}{
		"a verdict":      {func(db *sql.DB) { rewrite(db, 4, `"allow"`, `"block"`) }, 5},
		"an agent":       {func(db *sql.DB) { rewrite(db, 4, `"till"`, `"tilt"`) }, 4},
		"an argument":    {func(db *sql.DB) { rewrite(db, 4, `4111-private`, `4112-private`) }, 4},
		"two rows":       {func(db *sql.DB) { rewrite(db, 6, `"till"`, `"tilt"`); rewrite(db, 2, `"till"`, `"tilt"`) }, 2},
		"a row of junk":  {func(db *sql.DB) { rewrite(db, 4, `WRIT`, `JUNK`) }, 4},
		"a missing row":  {func(db *sql.DB) { must(db.Exec(`DELETE FROM batches WHERE first = 4`)) }, 4},
		"a missing tail": {func(db *sql.DB) { must(db.Exec(`DELETE FROM batches WHERE first = 6`)) }, 6},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			p := s.start()
			for _, call := range refunds(3) {
				p.one(call)
			}
			same(t, "sound events", must(p.Verify(p.ctx, owner, VerifyRequest{})).Events, 8)
			p.stop()
			db := must(sqlfile.Connect(s.shelf.Ledger()))
			defer db.Close()
			c.harm(db)

			p = s.open()
			err := errOf(p.Verify(p.ctx, owner, VerifyRequest{}))
			refused(t, "verify", err, fault.BrokenEvidence)
			if bad, ok := errors.AsType[*vault.BadEvent](err); !ok || bad.Seq != c.bad {
				t.Errorf("got %v, want event %d", err, c.bad)
			}
			refused(t, "a call", errOf(p.Decide(p.ctx, owner, refunds(1)...)), fault.Stopped)
		})
	}
}

func TestARetryNeverReturnsAChangedAnswer(t *testing.T) {
	s := newSite(t)
	p := s.start()
	p.ratify(capOf(5))
	id := p.one(refund("till", "r1", 10)).DecisionID
	p.one(lookUp())
	p.listed() // the projection is whole before the harm
	db := must(sqlfile.Connect(s.shelf.Ledger()))
	defer db.Close()
	rewrite(db, 3, `"block"`, `"allow"`)
	refused(t, "the retry", errOf(p.Decide(p.ctx, owner, refund("till", "r1", 10))), fault.Stopped)
	refused(t, "the receipt", errOf(p.Receipt(p.ctx, owner, id)), fault.Stopped)
	refused(t, "an export", p.Export(p.ctx, owner, ExportRequest{}, func(string) (io.Writer, error) { return io.Discard, nil }), fault.BrokenEvidence)
}

func TestVerifyTrustsOnlyTheKeyItIsGiven(t *testing.T) {
	p := newSite(t).start()
	same(t, "under its own key", must(p.Verify(p.ctx, owner, VerifyRequest{Key: p.Signer.Key()})).Events, 2)
	refused(t, "under another", errOf(p.Verify(p.ctx, owner, VerifyRequest{Key: must(vault.NewSigner(must(vault.GenerateKey()))).Key()})), fault.BrokenEvidence)
	refused(t, "under no key", errOf(p.Verify(p.ctx, owner, VerifyRequest{Key: "a key"})), fault.Malformed)
}

func TestEverythingComesBackWithoutTheCache(t *testing.T) {
	s := newSite(t)
	p := s.start()
	s.live(p, 7)
	p.imports(pastCalls(0, 20, true))
	must(p.CreateKey(p.ctx, owner, KeyRequest{Role: Auditor}))
	last := p.one(refund("a3", "r1", 3))
	everything := func(p *process) (seen []any) {
		for _, view := range []string{"events", "decisions", "findings", "receipts"} {
			seen = append(seen, must(p.Query(p.ctx, owner, "SELECT * FROM "+view+" ORDER BY seq")))
		}
		return append(seen, p.listed(), must(p.Receipt(p.ctx, owner, last.DecisionID)), p.one(refund("a3", "r1", 3)),
			must(p.Tools(p.ctx, owner)), must(p.Agents(p.ctx, owner)), must(p.Keys(p.ctx, owner)), must(p.Policy(p.ctx, owner, "desk", PolicyQuery{})),
			must(p.Checkpoint(p.ctx, owner)), must(p.Backtest(p.ctx, owner, BacktestRequest{Draft: draftOf(paceOf(9))})))
	}
	// A call past the cap goes nowhere, so it reads the counters and adds to none but that of tries.
	counters := func(p *process) []events.LimitState { return p.one(refund("a1", "", 98)).Limits }
	live := counters(p)
	before := everything(p)
	p.stop()

	cache := filepath.Join(string(s.shelf), "cache")
	must(os.Stat(filepath.Join(cache, "snapshot")))
	must(0, os.RemoveAll(cache))
	p = s.start()
	for i, after := range everything(p) {
		same(t, "what is read", after, before[i])
	}
	live[1].Count++
	rebuilt := counters(p)
	rebuilt[1].Remaining = live[1].Remaining
	same(t, "the counters", rebuilt, live)
}
