package keyed

import (
	"bytes"
	"encoding/binary"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
)

// A stamp is dead once the clock has passed it.
type stamp uint64

func (s stamp) Append(to []byte) []byte { return binary.AppendUvarint(to, uint64(s)) }
func (stamp) Bytes() int                { return 3 }
func (stamp) Decode(data []byte) stamp {
	n, _ := binary.Uvarint(data)
	return stamp(n)
}

func key(i int) Key { return KeyOf("", strconv.Itoa(i)) }

func alive(stamp) bool { return false }

func restored(root []byte, w *Writer) (*Table[stamp], *Reader) {
	t, r := new(Table[stamp]), &Reader{From: bytes.NewReader(w.Pages)}
	t.Restore(slices.Clone(root), r.Get)
	return t, r
}

func TestATableIsAMap(t *testing.T) {
	random, table, model, pages := rand.New(rand.NewPCG(3, 4)), new(Table[stamp]), map[Key]stamp{}, new(Writer)
	var now stamp
	dead := func(s stamp) bool { return s <= now }
	for ; now < 20_000; now++ {
		k, v := key(random.IntN(3000)), now+stamp(random.IntN(4000))
		if got, found := table.Get(k); found && got != model[k] || !found && !dead(model[k]) {
			t.Fatalf("at %d: got %d, %t, want %d", now, got, found, model[k])
		}
		if undo := table.Put(k, v); random.IntN(5) == 0 {
			undo()
		} else {
			model[k] = v
		}
		if table.Sweep(dead); random.IntN(300) > 0 {
			continue
		}
		whole := random.IntN(8) == 0
		if whole {
			pages = new(Writer)
		}
		if root := table.Save(whole, dead, pages.Put); random.IntN(2) == 0 {
			table, _ = restored(root, pages)
		}
	}
	maps.DeleteFunc(model, func(_ Key, s stamp) bool { return dead(s) })
	fresh := new(Table[stamp])
	for k, v := range model {
		fresh.Put(k, v)
	}
	if !bytes.Equal(table.Save(true, dead, new(Writer).Put), fresh.Save(true, dead, new(Writer).Put)) {
		t.Error("equal tables are saved differently")
	}
	if got := maps.Collect(table.All()); !maps.Equal(got, model) || table.Len() != len(model) || table.Bytes() != 3*len(model) {
		t.Errorf("%d entries, counted as %d with %d bytes; want %d", len(got), table.Len(), table.Bytes(), len(model))
	}
}

func filled(entries int) ([]byte, *Writer) {
	table, w := new(Table[stamp]), new(Writer)
	for i := range entries {
		table.Put(key(i), stamp(i))
	}
	return table.Save(true, alive, w.Put), w
}

func TestOneEntryCostsTwoPages(t *testing.T) {
	root, w := filled(50_000)
	table, r, reads, writes := new(Table[stamp]), &Reader{From: bytes.NewReader(w.Pages)}, 0, 0
	table.Restore(root, func(ref []byte) []byte { reads++; return r.Get(ref) })
	got, _ := table.Get(key(7))
	table.Put(key(7), 1)
	if table.Save(false, alive, func(page []byte) []byte { writes++; return w.Put(page) }); got != 7 || reads != 2 || writes != 2 {
		t.Errorf("got %d, with %d reads and %d writes", got, reads, writes)
	}
}

func TestSweepsKeepUpWithPuts(t *testing.T) {
	const lifetime = 40_000
	table := new(Table[stamp])
	for now := range stamp(8 * lifetime) {
		table.Put(key(int(now)), now+lifetime)
		table.Sweep(func(s stamp) bool { return s <= now })
	}
	if table.Len() > lifetime*3/2 {
		t.Errorf("%d entries are held for %d that are alive", table.Len(), lifetime)
	}
}

func TestEveryChangedByteIsNoticed(t *testing.T) {
	root, w := filled(2)
	for i := range w.Pages {
		w.Pages[i] ^= 1
		table, r := restored(root, w)
		table.Get(key(0))
		if table.Get(key(1)); r.Err == nil {
			t.Fatalf("byte %d", i)
		}
		w.Pages[i] ^= 1
	}
}
