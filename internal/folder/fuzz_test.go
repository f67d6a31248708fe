package folder

import (
	"bytes"
	"os"
	"testing"

	"github.com/writ-ledger/writ/internal/keyed"
	"github.com/writ-ledger/writ/internal/ledgertest"
)

// Whatever a crash has left of the file, it gives only its own bytes, and the next snapshot is read back.
func FuzzSnapshotFile(f *testing.F) {
	f.Add([]byte{})
	for _, h := range []header{{28, 8, 36}, {28, 9, 36}, {-1, 1 << 62, 1 << 62}} {
		f.Add(append(h.encode(), "pagedocument"...))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		w := Workspace(t.TempDir())
		path, err := w.cache("snapshot")
		ledgertest.Must(t, err)
		ledgertest.Must(t, os.WriteFile(path, data, 0o600))
		if document := snapshotIn(w); !bytes.Contains(data, document) {
			t.Fatalf("it gives %q", document)
		}
		ref, _ := put(t, opened(t, w), false, "page", "next")
		if page := (&keyed.Reader{From: opened(t, w)}).Get(ref); string(page) != "page" || string(snapshotIn(w)) != "next" {
			t.Fatalf("the next has the page %q and the document %q", page, snapshotIn(w))
		}
	})
}
