package gate

import (
	"testing"

	"github.com/writ-ledger/writ/internal/ledgertest"
)

func TestTheLoserOfARaceLeavesTheWorkspaceToTheWinner(t *testing.T) {
	r := newRig(t, 1)
	claim := func(g *Gate) error {
		return g.Do(t.Context(), func(tx *Tx) error { tx.Claim(); return set(g.Address)(tx) })
	}
	var overtake *Gate
	a := r.openAt(r.log, "a")
	b := r.openAt(&tap{Log: r.log, onAppend: func(store func() error) error {
		if rival := overtake; rival != nil {
			overtake = nil
			if err := claim(rival); err != nil {
				return err
			}
		}
		return store()
	}}, "b")
	expect := func(want string) {
		t.Helper()
		for _, g := range []*Gate{a, b} {
			if err := g.Do(t.Context(), read); err != nil || g.Writer() != want {
				t.Fatalf("%s takes %q for the writer, want %q: %v", g.Address, g.Writer(), want, err)
			}
		}
	}
	ledgertest.Must(t, claim(b))
	expect("b")

	overtake = a
	ledgertest.Must(t, claim(b))
	expect("a")

	ledgertest.Must(t, claim(b)) // knowing of a, so this is a takeover
	expect("b")
}
