package vault_test

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/ledgertest"
	"github.com/writ-ledger/writ/vault"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// modelRoot and modelPath are MTH and PATH of RFC 6962, section 2.1, over leaf hashes.
func modelRoot(leaves []events.Hash) events.Hash {
	if len(leaves) == 1 {
		return leaves[0]
	}
	k := split(len(leaves))
	left, right := modelRoot(leaves[:k]), modelRoot(leaves[k:])
	return sha256.Sum256(append(append([]byte{1}, left[:]...), right[:]...))
}

func modelPath(m int, leaves []events.Hash) []events.Hash {
	if len(leaves) == 1 {
		return nil
	}
	k := split(len(leaves))
	if m < k {
		return append(modelPath(m, leaves[:k]), modelRoot(leaves[k:]))
	}
	return append(modelPath(m-k, leaves[k:]), modelRoot(leaves[:k]))
}

func split(n int) int {
	k := 1
	for 2*k < n {
		k *= 2
	}
	return k
}

func base64Of(hash events.Hash) string { return base64.StdEncoding.EncodeToString(hash[:]) }

// A tree keeps what a projection keeps.
type tree struct {
	leaves []events.Hash
	nodes  map[string]events.Hash
}

func treeOf(sealed []events.Event) *tree {
	t := &tree{nodes: map[string]events.Hash{}}
	for _, e := range sealed {
		t.leaves = append(t.leaves, sha256.Sum256(append([]byte{0}, e.Line...)))
	}
	for _, n := range new(vault.Head).Nodes(sealed) {
		t.nodes[fmt.Sprint(n.Level, n.Index)] = n.Hash
	}
	return t
}

func (t *tree) Leaves(seq int64, count int) ([]events.Hash, error) {
	return append([]events.Hash(nil), t.leaves[seq:min(int(seq)+count, len(t.leaves))]...), nil
}

func (t *tree) Node(level int, index int64) (events.Hash, error) {
	if hash, ok := t.nodes[fmt.Sprint(level, index)]; ok {
		return hash, nil
	}
	return events.Hash{}, errors.New("no such node")
}

func TestRootsAndProofsMatchTheModel(t *testing.T) {
	t.Parallel()
	w := ledgertest.NewWriter(t)
	for size := 1; size <= 70; size++ { // past the second level of kept nodes
		sealed := w.Events()
		tree := treeOf(sealed)
		if got, want := w.Head.Root(), modelRoot(tree.leaves); got != want {
			t.Fatalf("size %d: the root is %s, want %s", size, got, want)
		}
		for seq := range sealed {
			want := fmt.Sprintf("c2sp.org/tlog-proof@v1\nindex %d\n", seq)
			for _, hash := range modelPath(seq, tree.leaves) {
				want += base64Of(hash) + "\n"
			}
			want += fmt.Sprintf("\nwrit/default/%s\n%d\n%s\n\n— writ ", w.Head.LogID, size, base64Of(w.Head.Root()))
			proof, err := w.Signer.Prove(w.Head, &sealed[seq], tree)
			if err != nil || !strings.HasPrefix(proof, want) {
				t.Fatalf("event %d of %d: %v\n%s\nwant\n%s", seq, size, err, proof, want)
			}
		}
		w.Seal(&events.AgentSet{})
	}
}

func TestEveryHashOfEveryProofMatters(t *testing.T) {
	t.Parallel()
	w := ledgertest.NewWriter(t)
	for size := 1; size <= 12; size++ {
		sealed := w.Events()
		for seq := range sealed {
			proof := must(w.Signer.Prove(w.Head, &sealed[seq], treeOf(sealed)))
			if c, err := vault.CheckProof(proof, &sealed[seq], w.Signer.Key()); err != nil || !c.Matches(w.Head) {
				t.Fatalf("event %d of %d: %v", seq, size, err)
			}
			for _, hash := range modelPath(seq, treeOf(sealed).leaves) {
				line := base64Of(hash) + "\n"
				hash[0] ^= 1
				for _, instead := range []string{base64Of(hash) + "\n", "", line + line} {
					if _, err := vault.CheckProof(strings.Replace(proof, line, instead, 1), &sealed[seq], w.Signer.Key()); err == nil {
						t.Fatalf("event %d of %d passed with %q for %q", seq, size, instead, line)
					}
				}
			}
			if _, err := vault.CheckProof(proof, &sealed[(seq+1)%size], w.Signer.Key()); err == nil && size > 1 {
				t.Fatalf("the proof of event %d of %d passed for its neighbour", seq, size)
			}
		}
		w.Seal(&events.AgentSet{})
	}
}

func TestEveryByteOfAProofMatters(t *testing.T) {
	t.Parallel()
	w := ledgertest.NewWriter(t)
	w.Calls(1)
	sealed := w.Events()
	proof := must(w.Signer.Prove(w.Head, &sealed[1], treeOf(sealed)))
	for i := range len(proof) {
		changed := []byte(proof)
		changed[i]++ // in base64, this may touch only the bits that pad
		if _, err := vault.CheckProof(string(changed), &sealed[1], w.Signer.Key()); err == nil {
			t.Errorf("it passed with byte %d changed:\n%s", i, changed)
		}
	}
}

func TestProveDistrustsItsTree(t *testing.T) {
	w := ledgertest.NewWriter(t)
	w.Calls(20)
	sealed := w.Events()
	for name, damage := range map[string]func(*tree){
		"a wrong leaf":   func(t *tree) { t.leaves[33][0]++ },
		"a missing leaf": func(t *tree) { t.leaves = t.leaves[:38] },
		"a wrong node":   func(t *tree) { t.nodes["5 0"] = events.Hash{} },
		"a missing node": func(t *tree) { clear(t.nodes) },
	} {
		tree := treeOf(sealed)
		damage(tree)
		if proof, err := w.Signer.Prove(w.Head, &sealed[40], tree); err == nil {
			t.Errorf("%s gave\n%s", name, proof)
		}
	}
}
