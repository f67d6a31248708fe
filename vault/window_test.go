package vault_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/events"
	"github.com/writ-ledger/writ/internal/ledgertest"
	"github.com/writ-ledger/writ/vault"
)

// ticking seals one event a second, so that any run of them is a window. It returns the checkpoint at each size.
func ticking(t *testing.T, size int) (*ledgertest.Writer, []vault.Kept) {
	w := ledgertest.NewWriter(t)
	kept := []vault.Kept{{}, checkpointOf(w)}
	for len(kept) <= size {
		if len(kept)%5 == 0 {
			w.Rotate()
		} else {
			w.Seal(&events.AgentSet{AgentID: "a"})
		}
		kept = append(kept, checkpointOf(w))
	}
	return w, kept
}

// between is the window whose boundary events these are.
func between(w *ledgertest.Writer, first, last int64) vault.Extract {
	sealed := w.Events()
	return vault.Extract{Tree: treeOf(sealed), Window: vault.Window{From: sealed[first].Time + 1, To: sealed[last].Time, First: first, Last: last, Size: w.Head.Size}}
}

func windowOf(t *testing.T, w *ledgertest.Writer, x vault.Extract) folder {
	t.Helper()
	files, _, err := extract(t, w, w.Batches, x)
	ledgertest.Must(t, err)
	return files
}

func TestEveryWindowVerifiesAndLosesNoLine(t *testing.T) {
	t.Parallel()
	w, _ := ticking(t, 11)
	key := w.Head.Keys()[0]
	for last := range w.Head.Size {
		for first := range last {
			files := windowOf(t, w, between(w, first, last))
			if s, err := files.verify(key); err != nil || s.Events != last-first+1 || !s.Closed() {
				t.Fatalf("%d to %d: %+v, %v", first, last, s, err)
			}
			lines := files.lines("events.jsonl")
			for i := range lines {
				if s, err := files.with("events.jsonl", slices.Concat(lines[:i], lines[i+1:])...).verify(key); blamed(s, err) != int(first)+i {
					t.Fatalf("%d to %d, without line %d: %v", first, last, i, err)
				}
			}
		}
	}
}

func TestAWindowIsHeldAgainstAnyKeptCheckpoint(t *testing.T) {
	t.Parallel()
	w, kept := ticking(t, 12)
	key, x := w.Head.Keys()[0], between(w, 4, 7)
	plain := windowOf(t, w, x)
	for size := int64(1); size <= w.Head.Size; size++ {
		if _, err := plain.verify(key, kept[size]); (err == nil) != (4 <= size && size <= 8 || size == 12) || err != nil && !errors.Is(err, vault.ErrNoProof) {
			t.Errorf("since %d, with no proof: %v", size, err)
		}
		x.Since = size
		proven := windowOf(t, w, x)
		if _, err := proven.verify(key, kept[size]); err != nil {
			t.Errorf("since %d: %v", size, err)
		}
		other := w.Fork()
		other.Head = headAt(w, size)
		other.Head.Peaks = []events.Hash{{1}}
		if _, err := proven.verify(key, checkpointOf(other)); !errors.Is(err, vault.ErrFork) {
			t.Errorf("since another root at %d: %v", size, err)
		}
	}
	w.Calls(1)
	if _, err := plain.verify(key, checkpointOf(w)); !errors.Is(err, vault.ErrRollback) {
		t.Errorf("since a longer log: %v", err)
	}
}

func headAt(w *ledgertest.Writer, size int64) vault.Head {
	h := vault.Head{Workspace: ledgertest.Workspace}
	for i := 0; h.Size < size; i++ {
		h, _, _ = h.Extend(w.Batches[i])
	}
	return h
}

func TestEveryHashOfAConsistencyProofMatters(t *testing.T) {
	t.Parallel()
	w := ledgertest.NewWriter(t)
	heads := []vault.Checkpoint{{}, must(vault.PeekCheckpoint(checkpointOf(w).Signed))}
	for range 40 {
		w.Seal(&events.AgentSet{})
		heads = append(heads, must(vault.PeekCheckpoint(checkpointOf(w).Signed)))
	}
	hashes := treeOf(w.Events())
	for to := range w.Head.Size + 1 {
		for from := int64(1); from <= to; from++ {
			proof := must(w.Head.ProveConsistency(from, to, hashes))
			ledgertest.Must(t, heads[to].Extends(heads[from], proof))
			for i := range proof.Proof {
				if proof.Proof[i][0] ^= 1; !errors.Is(heads[to].Extends(heads[from], proof), vault.ErrFork) {
					t.Fatalf("%d to %d: hash %d does not matter", from, to, i)
				}
				proof.Proof[i][0] ^= 1
			}
		}
	}
	fork := ledgertest.NewWriter(t)
	fork.Calls(20)
	if _, err := w.Head.ProveConsistency(3, 9, treeOf(fork.Events())); err == nil {
		t.Error("another log's hashes gave a proof")
	}
}

func TestTheKeysHolderCannotLeaveOutWhatAWindowHolds(t *testing.T) {
	w, _ := ticking(t, 10)
	honest := between(w, 2, 7)
	for seq, x := range map[int]vault.Extract{3: between(w, 3, 7), 6: between(w, 2, 6)} {
		files := windowOf(t, w, x)
		claim := strings.NewReplacer(x.Window.From.String(), honest.Window.From.String(), `"to": "`+x.Window.To.String()+`",
    "first"`, `"to": "`+honest.Window.To.String()+`",
    "first"`)
		files = files.with("manifest.json", claim.Replace(files["manifest.json"]))
		if _, err := files.verify(w.Head.Key); err == nil || !strings.Contains(err.Error(), "not its signature") {
			t.Errorf("unsigned: %v", err)
		}
		if s, err := files.with("manifest.sig", w.SignManifest(files["manifest.json"])).verify(w.Head.Key); blamed(s, err) != seq || !strings.Contains(err.Error(), "may be missing") {
			t.Errorf("signed, and ending at %d: %v", seq, err)
		}
	}
}

func TestEveryFileThatRetellsTheLinesIsHeldToThem(t *testing.T) {
	w := history(t)
	files := windowOf(t, w, vault.Extract{Contents: vault.Contents{CSV: true, OCSF: true}})
	for _, name := range []string{"report.html", "decisions.csv", "ocsf.jsonl"} {
		lines := files.lines(name)
		for what, text := range map[string]string{
			"changed": strings.Replace(files[name], "a1", "a2", 1), "cut": strings.Join(lines[:len(lines)-1], ""), "grown": files[name] + lines[1], "emptied": "",
		} {
			if _, err := files.with(name, text).verify(w.Head.Key); err == nil || !strings.HasPrefix(err.Error(), name+" disagrees") {
				t.Errorf("%s, %s: %v", name, what, err)
			}
		}
	}
}
