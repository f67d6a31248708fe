package workspace

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/writ-ledger/writ/internal/fault"
	"github.com/writ-ledger/writ/internal/folder"
	"github.com/writ-ledger/writ/internal/replay"
	"github.com/writ-ledger/writ/vault"
)

func TestRotationsInMidTrafficLoseNothing(t *testing.T) {
	s := newSite(t)
	p, other := s.start(), s.start()
	first := p.Signer.Key()
	p.ratify(paceOf(50))
	early := p.one(refund("till", "r1", 1))
	receipts := []*vault.Receipt{must(p.Receipt(p.ctx, owner, early.DecisionID))}
	var busy sync.WaitGroup
	for _, q := range []*process{p, other} {
		busy.Go(func() {
			for range 40 {
				q.one(refund("till", "", 1))
			}
		})
		busy.Go(func() {
			for range 3 {
				must(q.Rotate(q.ctx, owner, RotateRequest{}))
			}
		})
	}
	busy.Wait()
	v := must(other.Verify(p.ctx, owner, VerifyRequest{Key: first, Replay: true}))
	allowed := must(p.Query(p.ctx, owner, "SELECT count(*) FROM decisions WHERE went_ahead")).Rows[0][0]
	same(t, "rotations, calls and those allowed", []any{v.KeyRotations, v.Replayed, allowed}, []int{6, 81, 50})
	same(t, "a retry", other.one(refund("till", "r1", 1)).DecisionID, early.DecisionID)
	for _, r := range append(receipts, must(other.Receipt(p.ctx, owner, early.DecisionID))) {
		if _, _, err := vault.VerifyReceipt(must(json.Marshal(r)), first); err != nil {
			t.Errorf("a receipt with %d rotations: %v", len(r.Provenance.Rotations), err)
		}
	}
}

// ownKeyFile gives a process a copy of the key file and a shelf of its own, as a node on another machine has.
func (s *site) ownKeyFile() (folder.Folder, func(*Config)) {
	own := folder.Folder{Path: s.t.TempDir()}
	must(0, os.WriteFile(own.KeyPath(), must(os.ReadFile(s.folder.KeyPath())), 0o600))
	must(own.Create("shop"))
	return own, func(c *Config) { c.Signer, c.AddKey, c.Shelf = must(own.Signer()), own.AddKey, own.Workspace("shop") }
}

func TestANodeWaitsForTheKeyThatItLacks(t *testing.T) {
	s := newSite(t)
	p := s.start()
	own, apart := s.ownKeyFile()
	node := s.start(apart)
	next := must(s.folder.AddKey())
	refused(t, "a key that it does not hold", errOf(node.Rotate(p.ctx, owner, RotateRequest{next})), fault.NotFound)
	same(t, "changed", []bool{must(p.Rotate(p.ctx, owner, RotateRequest{next})).Changed, must(p.Rotate(p.ctx, owner, RotateRequest{next})).Changed}, []bool{true, false})
	refused(t, "back to the first", errOf(p.Rotate(p.ctx, owner, RotateRequest{node.Signer.Key()})), fault.Conflict)

	size := p.size()
	refused(t, "a call", errOf(node.Decide(p.ctx, owner, lookUp())), fault.Stopped)
	refused(t, "a read", errOf(node.Keys(p.ctx, owner)), fault.Stopped)
	same(t, "the ledger's size", p.size(), size)
	must(0, os.WriteFile(own.KeyPath(), must(os.ReadFile(s.folder.KeyPath())), 0o600))
	same(t, "once it has the key", node.one(lookUp()).Decision, "allow")
}

func TestOnlyTheKeyInForceIsNeeded(t *testing.T) {
	s := newSite(t)
	p := s.start()
	p.ratify(paceOf(20))
	p.all(refunds(19)...)
	p.stop()
	stale := must(os.ReadFile(s.shelf.CheckpointName()))
	p = s.start()
	must(p.Rotate(p.ctx, owner, RotateRequest{}))
	p.stop()
	keys := strings.Fields(string(must(os.ReadFile(s.folder.KeyPath()))))
	must(0, os.WriteFile(s.folder.KeyPath(), []byte(keys[len(keys)-1]), 0o600))

	for _, harm := range []func() error{
		func() error { return nil },
		func() error { return os.WriteFile(s.shelf.CheckpointName(), stale, 0o600) },
		func() error { return os.Remove(s.shelf.CheckpointName()) },
		func() error { return os.RemoveAll(filepath.Join(string(s.shelf), "cache")) },
	} {
		must(0, harm())
		p = s.start()
		same(t, "the limit's count", p.one(refund("till", "", 1)).Limits[0].Count >= 20, true)
		must(p.Verify(p.ctx, owner, VerifyRequest{}))
		p.stop()
	}

	must(0, os.WriteFile(s.folder.KeyPath(), []byte(keys[0]), 0o600))
	err := errOf(s.open().Decide(p.ctx, owner, lookUp()))
	if refused(t, "the retired key alone", err, fault.Stopped); !strings.Contains(err.Error(), "has been rotated") {
		t.Error(err)
	}
}

func TestRedactedCallsAreToldApartAcrossARotation(t *testing.T) {
	p := newSite(t).start()
	p.ratify(`{id: ask, redact: [amount], rules: [{type: argument, tool: refund, decision: escalate, conditions: {field: amount, operator: ">", value: 5}}]}`)
	first := p.one(refund("till", "r1", 10))
	must(p.Resolve(p.ctx, SystemUser("rana"), first.EscalationID, Resolution{Resolution: "approved", Reason: "Fine."}))
	must(p.Rotate(p.ctx, owner, RotateRequest{}))

	same(t, "a retry", p.one(refund("till", "r1", 10)).DecisionID, first.DecisionID)
	refused(t, "another amount under that id", p.all(refund("till", "r1", 11))[0].Err, fault.Conflict)
	same(t, "another amount, the approved one, and that again", []any{p.one(refund("till", "", 11)).Decision, p.one(refund("till", "", 10)).Decision, p.one(refund("till", "", 10)).Decision},
		[]any{"escalate", "allow", "escalate"})
	p.one(lookUp())
	same(t, "the replay", must(p.Verify(p.ctx, owner, VerifyRequest{Replay: true})).Result, replay.Result{Replayed: 1, NotReplayable: 4, Redacted: 4})
}
