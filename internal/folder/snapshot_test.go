package folder

import (
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/writ-ledger/writ/internal/keyed"
	"github.com/writ-ledger/writ/internal/ledgertest"
)

func snapshotIn(w Workspace) []byte {
	s := w.Snapshots()
	defer s.Close()
	return s.Open()
}

func opened(t *testing.T, w Workspace) keyed.Store {
	s := w.Snapshots()
	t.Cleanup(s.Close)
	s.Open()
	return s
}

// put returns no reference if it was not asked to save.
func put(t *testing.T, s keyed.Store, yield bool, page, document string) (ref []byte, whole bool) {
	t.Helper()
	ledgertest.Must(t, s.Put(yield, func(w *keyed.Writer) ([]byte, error) {
		ref, whole = w.Put([]byte(page)), w.Whole
		return []byte(document), nil
	}))
	return ref, whole
}

func TestProcessesShareASnapshot(t *testing.T) {
	w := create(t, fresh(t), "default")
	first := opened(t, w)
	base, whole := put(t, first, true, "base", "1")
	second, third := opened(t, w), opened(t, w)
	mine, again := put(t, first, true, "mine", "2")
	theirs, more := put(t, second, true, "theirs", "3")
	if !whole || again || more || string(snapshotIn(w)) != "3" {
		t.Fatalf("whole: %t, %t, %t; the document is %q", whole, again, more, snapshotIn(w))
	}

	put(t, first, true, strings.Repeat("x", 2*wasteMinBytes), "4")
	if _, whole := put(t, first, true, "anew", "5"); !whole {
		t.Error("a file full of waste was added to")
	}
	for want, ref := range map[string][]byte{"base": base, "mine": mine, "theirs": theirs} {
		if r := (keyed.Reader{From: third}); string(r.Get(ref)) != want {
			t.Errorf("a reader of the replaced file lost the page %s: %v", want, r.Err)
		}
	}
	if ref, _ := put(t, second, true, "late", "6"); ref != nil || string(snapshotIn(w)) != "5" {
		t.Error("a process that yields replaced another's file")
	}
	if second.Drop(); string(snapshotIn(w)) != "5" {
		t.Error("a process dropped a file that it had not opened")
	}
	if _, whole := put(t, third, false, "own", "7"); !whole || string(snapshotIn(w)) != "7" {
		t.Error("a process that does not yield added to another's file")
	}
	if third.Drop(); snapshotIn(w) != nil {
		t.Error("the snapshot outlived its drop")
	}
}

func TestAfterAFailedSaveOnlyAWholeOneWillDo(t *testing.T) {
	w := create(t, fresh(t), "default")
	s := opened(t, w)
	put(t, s, true, "base", "1")
	if s.Put(true, func(*keyed.Writer) ([]byte, error) { return nil, errors.New("no") }) == nil || string(snapshotIn(w)) != "1" {
		t.Fatal("the failure went unnoticed, or cost the snapshot")
	}
	if _, whole := put(t, s, true, "next", "2"); !whole {
		t.Error("pages were added that may refer to those that were never written")
	}
}

func TestATornSnapshotIsNone(t *testing.T) {
	w := create(t, fresh(t), "default")
	put(t, opened(t, w), true, "page", "document")
	path := (&snapshots{Workspace: w}).path()
	sound, err := os.ReadFile(path)
	ledgertest.Must(t, err)
	for _, torn := range [][]byte{nil, sound[:headerBytes-1], sound[:len(sound)-1], []byte(strings.Repeat("\x7f", 99)), []byte(strings.Repeat("\xff", 99))} {
		if ledgertest.Must(t, os.WriteFile(path, torn, 0o600)); snapshotIn(w) != nil {
			t.Errorf("%q was opened", torn)
		}
		if _, whole := put(t, opened(t, w), true, "page", "mended"); !whole || string(snapshotIn(w)) != "mended" {
			t.Errorf("%q was not replaced", torn)
		}
	}
}
